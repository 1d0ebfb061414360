#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <shoal/diagnostic.hpp>
#include <shoal/value.hpp>

namespace shoal::io {

inline constexpr std::size_t maxTableBytes = std::size_t{512} << 20U;
inline constexpr std::size_t maxGraphmlBytes = std::size_t{128} << 20U;
inline constexpr std::size_t maxTableColumns = 1024;
inline constexpr std::size_t maxTableCells = 50'000'000;
inline constexpr std::size_t maxLinesAboveHeader = 100;

/// Without the spaces around it.
std::string_view trimmed(std::string_view text);

/// A header may wrap a name over several lines. This is the name on one line, trimmed.
std::string unwrapped(std::string_view name);

/// Named columns of text cells, each of which knows its place in a file.
class Table {
 public:
  /// What a hint should say of the keys `columns` and `decimal` for a table.
  struct Keys {
    std::string section = "[network]";  ///< Where they go.
    std::string usualColumns = R"("id", "x", "y")";
  };
  struct File {
    std::string name;
    std::string text;
    Keys keys;
  };
  struct Column {
    std::string name;
    std::size_t offset = 0;
    std::optional<Type> type;  ///< Where the file states one.
  };

  explicit Table(std::shared_ptr<const File> file);

  /// All columns come before the first cell.
  void addColumn(Column column);
  /// Row by row.
  void addCell(std::string_view text, std::size_t offset);
  /// Settles how numbers such as 1,234 and 1.234 read: by `stated`, or else by the other numbers in the table.
  void chooseDecimalMark(std::optional<char> stated, char separator);

  const Keys& keys() const { return file_->keys; }
  const std::vector<Column>& columns() const { return columns_; }
  /// Ignores case. Throws if two columns have the name.
  std::optional<std::size_t> findColumn(std::string_view name) const;
  std::size_t rows() const { return cells_.size() / columns_.size(); }

  std::string_view text(std::size_t row, std::size_t column) const;
  bool isEmpty(std::size_t row, std::size_t column) const { return trimmed(text(row, column)).empty(); }
  /// Empty, or `NA` or `nan`, as R and NumPy write a number that is not known.
  bool isMissing(std::size_t row, std::size_t column) const;
  bool hasAnyValue(std::size_t column) const;
  bool isQuoted(std::size_t row, std::size_t column) const;
  /// Nothing unless the cell is a finite number that can be read in one way only.
  std::optional<double> num(std::size_t row, std::size_t column) const;
  /// Also reads `inf` and `infinity`, with a sign and in any case.
  std::optional<double> numOrInfinity(std::size_t row, std::size_t column) const;
  bool isAmbiguous(std::size_t row, std::size_t column) const;
  std::optional<DeviceId> id(std::size_t row, std::size_t column) const;

  Location locate(std::size_t row, std::size_t column) const;
  Location locate(const Column& column) const;
  /// Says that the cell is not `wanted`, and why, where that is known.
  Diagnostic mismatch(std::size_t row, std::size_t column, std::string_view wanted) const;

 private:
  /// Most cells stand in the file just as they read. Only the others, such as those with escapes, are copied.
  struct Cell {
    std::uint32_t offset = 0;           ///< In the file.
    std::uint32_t sizeOrCopy : 31 = 0;  ///< Its size, or for a copy an index into `copyStarts_`.
    std::uint32_t isCopy : 1 = 0;
  };

  Location locateBytes(std::size_t offset, std::size_t length) const;

  std::shared_ptr<const File> file_;
  std::vector<std::size_t> milestones_{0};  ///< Where every so many lines start, so that a place is found quickly.
  std::vector<Column> columns_;
  std::deque<Cell> cells_;  ///< A vector would hold them twice while it grows.
  std::size_t textBytes_ = 0;
  std::string copies_;
  std::vector<std::uint32_t> copyStarts_{0};  ///< In `copies_`, with one more at the end.
  std::optional<char> decimalMark_ = '.';     ///< Nothing if the table does not show it.
  bool markIsStated_ = true;
};

/// Finds the header by the `expected` names of columns, and with it the separator. Skips what stands above the header,
/// empty rows and comments.
Table parseDelimited(const std::shared_ptr<const Table::File>& file, std::span<const std::string> expected,
                     std::optional<char> decimalMark);

/// For a table with no header, whose columns have these `names`.
Table parseHeaderless(const std::shared_ptr<const Table::File>& file, std::span<const std::string> names,
                      std::optional<char> decimalMark);

struct LinkRows {
  Table table;
  bool hasHeader = true;
};

/// For an edge list, whose header may name the `ends` in any of these ways. If it has none, its columns are `from`,
/// `to` and perhaps `length` and `weight`, and lines that start with `#` or `%` are comments.
LinkRows parseLinks(const std::shared_ptr<const Table::File>& file, std::span<const std::array<std::string, 2>> ends,
                    std::optional<char> decimalMark);

/// The first column of `nodes` holds their ids, and the first two of `edges` their ends. These have no names.
/// Where nodes are drawn, their centres and labels are the columns `x`, `y` and `label`, unless the file has its own.
struct GraphTables {
  Table nodes;
  Table edges;
  std::vector<bool> oneWay;  ///< Whether each edge is directed.
  std::string crs;           ///< The graph's attribute of that name: its system of coordinates.
};

GraphTables parseGraphml(const std::shared_ptr<const Table::File>& file);

/// A row for each point of a track, with the columns `id`, `time`, `lat`, `lon`, `z` and `track`. The last is the
/// track's number in the file, from 0. Its id is its name, or else that number.
Table parseGpx(const std::shared_ptr<const Table::File>& file);

}  // namespace shoal::io
