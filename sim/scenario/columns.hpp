#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/settings/settings.hpp"
#include "io/tables/table.hpp"

// Finds a table's column for a *role*, such as `id` or `x`. `renames` is a scenario's `columns`: a table that gives
// roles to columns of other names, or the list that names all the columns of a file with no header.
namespace shoal::sim {

std::string columnName(const io::Setting& renames, const std::string& role);
std::size_t requireColumn(const io::Table& table, const io::Setting& renames, const std::string& role);
/// A column may be left out, unless the scenario names it.
std::optional<std::size_t> optionalColumn(const io::Table& table, const io::Setting& renames, const std::string& role);

using TableFile = std::shared_ptr<const io::Table::File>;

/// `what` names it in errors, as in "network file".
TableFile loadTableFile(const io::Setting& path, std::string_view what, io::Table::Keys keys = {});
/// By its name or, since tools also save it under others, by how it starts.
bool isGraphml(const io::Table::File& file);

/// The keys `columns` and `decimal` of the part of a scenario that names a table.
struct TableFormat {
  explicit TableFormat(const io::Setting& section);

  /// The header is the line with most of these roles' columns and of those of places.
  io::Table parse(const TableFile& file, const std::vector<std::string>& roles) const;

  io::Setting renames;
  std::vector<std::string> header;  ///< For a table that has none.
  std::optional<char> decimalMark;
};

}  // namespace shoal::sim
