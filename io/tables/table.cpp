#include "io/tables/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "io/files.hpp"
#include "io/numbers.hpp"

namespace shoal::io {
namespace {

constexpr std::size_t linesInMilestone = 64;

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

/// The digits of a number, and whether a minus sign stood before them.
std::pair<std::string_view, bool> splitSign(std::string_view text) {
  text = trimmed(text);
  for (const std::string_view minus : {"-", "\u2212"}) {
    if (text.starts_with(minus)) return {text.substr(minus.size()), true};
  }
  return {text.substr(text.starts_with('+') ? 1 : 0), false};
}

/// Takes a comma, like a point, for the decimal mark.
std::optional<double> parseDigits(std::string_view text) {
  if (const std::size_t comma = text.find(','); comma != std::string_view::npos) {
    std::string withPoint(text);
    withPoint[comma] = '.';
    return withPoint.find(',') == std::string::npos ? parseDigits(withPoint) : std::nullopt;
  }
  const auto num = parseNumber<double>(text);
  if (!num || !std::isfinite(*num) || text.front() == '-') return std::nullopt;
  return num;
}

std::optional<char> markIn(std::string_view digits) {
  const auto* mark = std::ranges::find_if(digits, [](char letter) { return letter == '.' || letter == ','; });
  return mark == digits.end() ? std::nullopt : std::optional(*mark);
}

/// Whether the mark could as well separate thousands, as in 12,345.
bool looksGrouped(std::string_view digits) {
  if (digits.size() < 5 || digits.size() > 7 || digits.front() == '0') return false;
  const char mark = digits[digits.size() - 4];
  return (mark == '.' || mark == ',') && std::ranges::count_if(digits, isDigit) + 1 == std::ssize(digits);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view noBreakSpace = "\u00A0";
  const auto isBlank = [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; };
  while (!text.empty() && (isBlank(text.front()) || text.starts_with(noBreakSpace))) {
    text.remove_prefix(isBlank(text.front()) ? 1 : noBreakSpace.size());
  }
  while (!text.empty() && (isBlank(text.back()) || text.ends_with(noBreakSpace))) {
    text.remove_suffix(isBlank(text.back()) ? 1 : noBreakSpace.size());
  }
  return text;
}

std::string unwrapped(std::string_view name) {
  std::string line;
  for (name = trimmed(name); !name.empty();) {
    const std::size_t end = std::min(name.find_first_of("\r\n"), name.size());
    if (!line.empty()) line += ' ';
    line += trimmed(name.substr(0, end));
    name = trimmed(name.substr(end));
  }
  return line;
}

Table::Table(std::shared_ptr<const File> file) : file_(std::move(file)) {
  const std::string& text = file_->text;
  std::size_t lines = 0;
  for (std::size_t end = text.find('\n'); end != std::string::npos; end = text.find('\n', end + 1)) {
    if (++lines % linesInMilestone == 0) milestones_.push_back(end + 1);
  }
}

Location Table::locateBytes(std::size_t offset, std::size_t length) const {
  const auto milestone = std::ranges::upper_bound(milestones_, offset) - 1;
  Location place =
      io::locate(file_->name, std::string_view(file_->text).substr(*milestone), offset - *milestone, length);
  place.line += static_cast<std::size_t>(milestone - milestones_.begin()) * linesInMilestone;
  return place;
}

void Table::addColumn(Column column) {
  if (columns_.size() == maxTableColumns) {
    throw Error(fmt::format("this table has more columns than the limit of {}", maxTableColumns), locate(column));
  }
  columns_.push_back(std::move(column));
}

void Table::addCell(std::string_view text, std::size_t offset) {
  if (cells_.size() == maxTableCells || textBytes_ + text.size() > maxTableBytes) {
    throw Error(
        fmt::format("this table is past the limit of {} cells or {} of text", maxTableCells, bytesText(maxTableBytes)),
        locateBytes(offset, 1));
  }
  textBytes_ += text.size();
  const std::string& whole = file_->text;
  const bool isCopy = offset > whole.size() || whole.compare(offset, text.size(), text) != 0;
  const std::size_t sizeOrCopy = isCopy ? copyStarts_.size() - 1 : text.size();
  cells_.push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(sizeOrCopy), isCopy});
  if (!isCopy) return;
  copies_ += text;
  copyStarts_.push_back(static_cast<std::uint32_t>(copies_.size()));
}

void Table::chooseDecimalMark(std::optional<char> stated, char separator) {
  markIsStated_ = stated.has_value();
  decimalMark_ = stated;
  if (stated) return;
  bool points = false;
  bool commas = false;
  for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
    const std::string_view digits = splitSign(text(0, cell)).first;
    const auto mark = markIn(digits);
    if (!mark) continue;
    bool& seen = *mark == '.' ? points : commas;
    seen = seen || (!looksGrouped(digits) && parseDigits(digits));
  }
  if (points != commas) decimalMark_ = points ? '.' : ',';
  // Spreadsheets separate cells by semicolons where the comma is the decimal mark.
  if (!points && !commas) decimalMark_ = separator == ';' ? ',' : '.';
}

std::optional<std::size_t> Table::findColumn(std::string_view name) const {
  const std::string wanted = lowerCase(unwrapped(name));
  std::optional<std::size_t> found;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (lowerCase(columns_[column].name) != wanted) continue;
    if (found) throw Error(fmt::format("two columns are named `{}`", name), locate(columns_[column]), "rename one");
    found = column;
  }
  return found;
}

std::string_view Table::text(std::size_t row, std::size_t column) const {
  const Cell cell = cells_[(row * columns_.size()) + column];
  if (!cell.isCopy) return {file_->text.data() + cell.offset, cell.sizeOrCopy};
  const std::uint32_t start = copyStarts_[cell.sizeOrCopy];
  return {copies_.data() + start, copyStarts_[cell.sizeOrCopy + std::size_t{1}] - start};
}

bool Table::isMissing(std::size_t row, std::size_t column) const {
  const std::string_view cell = trimmed(text(row, column));
  return cell.empty() || cell == "NA" || (cell.size() <= 4 && lowerCase(splitSign(cell).first) == "nan");
}

bool Table::hasAnyValue(std::size_t column) const {
  for (std::size_t row = 0; row < rows(); ++row) {
    if (!isMissing(row, column)) return true;
  }
  return false;
}

bool Table::isQuoted(std::size_t row, std::size_t column) const {
  const std::size_t offset = cells_[(row * columns_.size()) + column].offset;
  return offset > 0 && file_->text[offset - 1] == '"';
}

bool Table::isAmbiguous(std::size_t row, std::size_t column) const {
  const std::string_view digits = splitSign(text(row, column)).first;
  return !markIsStated_ && looksGrouped(digits) && markIn(digits) != decimalMark_;
}

std::optional<double> Table::num(std::size_t row, std::size_t column) const {
  const auto [digits, negative] = splitSign(text(row, column));
  const auto mark = markIn(digits);
  if (mark && mark != decimalMark_ && (markIsStated_ || looksGrouped(digits))) return std::nullopt;
  const auto size = parseDigits(digits);
  return size && negative ? -*size : size;
}

std::optional<double> Table::numOrInfinity(std::size_t row, std::size_t column) const {
  if (const auto finite = num(row, column)) return finite;
  const auto [letters, negative] = splitSign(text(row, column));
  const std::string word = lowerCase(letters);
  if (word != "inf" && word != "infinity") return std::nullopt;
  return (negative ? -1 : 1) * std::numeric_limits<double>::infinity();
}

std::optional<DeviceId> Table::id(std::size_t row, std::size_t column) const {
  // Digits, not a double, which would round an id that is too large to one that is not.
  const std::string_view digits = trimmed(text(row, column));
  DeviceId id = 0;
  const auto [end, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), id);
  if (fault != std::errc() || id > maxDeviceId) return std::nullopt;
  if (end == digits.data() + digits.size()) return id;
  const std::optional<double> whole = num(row, column);
  if (whole == static_cast<double>(id)) return id;
  // Such as `1.0e+01` or `1e+05`. With neither mark nor sign, `1e5` is more likely a name in hexadecimal.
  const bool isScientific = whole && digits.find_first_of(".,+") != std::string_view::npos;
  if (!isScientific || *whole != std::floor(*whole) || *whole >= static_cast<double>(maxDeviceId)) return std::nullopt;
  return static_cast<DeviceId>(*whole);
}

Location Table::locate(std::size_t row, std::size_t column) const {
  return locateBytes(cells_[(row * columns_.size()) + column].offset, text(row, column).size());
}

Location Table::locate(const Column& column) const { return locateBytes(column.offset, column.name.size()); }

Diagnostic Table::mismatch(std::size_t row, std::size_t column, std::string_view wanted) const {
  const std::string_view cell = trimmed(text(row, column));
  if (isAmbiguous(row, column)) {
    return {.message = fmt::format("`{}` is ambiguous: its mark could separate decimals or thousands", cell),
            .location = locate(row, column),
            .hint = fmt::format("for decimals, add `decimal = \"{}\"` to {}; else remove the mark",
                                cell[cell.size() - 4], keys().section)};
  }
  std::string found = cell.size() > 60 ? "a long text" : fmt::format("`{}`", cell);
  if (cell.empty()) found = "nothing";
  const std::string& name = columns_[column].name;
  return {.message = fmt::format("expected {}{}, found {}", wanted, name.empty() ? "" : " for `" + name + '`', found),
          .location = locate(row, column)};
}

}  // namespace shoal::io
