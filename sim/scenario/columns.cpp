#include "sim/scenario/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "io/files.hpp"
#include "sim/scenario/places.hpp"

namespace shoal::sim {
namespace {

const io::Setting* renameOf(const io::Setting& renames, const std::string& role) {
  return renames.kind() == io::Setting::Kind::Array ? nullptr : renames.find(role);
}

/// Whether what was taken for the header is a row of data.
bool looksHeaderless(const io::Table& table) {
  return std::ranges::any_of(table.columns(), [](const io::Table::Column& column) {
    return column.name.find_first_of("0123456789") != std::string::npos &&
           column.name.find_first_not_of("0123456789+-.,eE") == std::string::npos;
  });
}

/// Such as `sensor_id` for `id`, if only one column is named so. For `x` or `y`, a match would be mere chance.
std::string likelyName(const io::Table& table, const std::string& role) {
  std::vector<std::string> names;
  for (const io::Table::Column& column : table.columns()) {
    const std::string name = lowerCase(column.name);
    if (name.starts_with(role) || name.ends_with(role)) names.push_back(column.name);
  }
  return role.size() > 1 && names.size() == 1 ? names.front() : "…";
}

std::string howToName(const io::Table& table, const io::Setting& renames, const std::string& role) {
  const auto& [section, usualColumns] = table.keys();
  if (renames.kind() == io::Setting::Kind::Array) return "add it to `columns` in " + section;
  if (!looksHeaderless(table)) {
    return fmt::format("add it to the header, or name it in {}: columns = {{ {} = \"{}\" }}", section, role,
                       likelyName(table, role));
  }
  if (role == "from" || role == "to") return "the table seems to have no header; add one, such as `from,to`";
  return fmt::format("if the table has no header, name its columns in {}, in their order: columns = [{}]", section,
                     usualColumns);
}

}  // namespace

std::string columnName(const io::Setting& renames, const std::string& role) {
  const io::Setting* renamed = renameOf(renames, role);
  return renamed == nullptr ? role : renamed->text();
}

std::size_t requireColumn(const io::Table& table, const io::Setting& renames, const std::string& role) {
  const std::string name = columnName(renames, role);
  if (const auto column = table.findColumn(name)) return *column;
  std::vector<std::string> names;
  for (const io::Table::Column& column : table.columns()) {
    if (!column.name.empty()) names.push_back(column.name);
  }
  throw Error(Diagnostic{.message = fmt::format("there is no column `{}`", name),
                         .location = table.locate(table.columns().front()),
                         .label = names.empty() ? "" : fmt::format("the columns are `{}`", fmt::join(names, "`, `")),
                         .hint = howToName(table, renames, role)});
}

std::optional<std::size_t> optionalColumn(const io::Table& table, const io::Setting& renames, const std::string& role) {
  return renameOf(renames, role) != nullptr ? requireColumn(table, renames, role) : table.findColumn(role);
}

bool isGraphml(const io::Table::File& file) {
  const std::string extension = lowerCase(std::filesystem::path(file.name).extension().string());
  return extension == ".graphml" || extension == ".xml" || file.text.starts_with("<?xml") ||
         file.text.starts_with("<graphml");
}

TableFile loadTableFile(const io::Setting& path, std::string_view what, io::Table::Keys keys) {
  io::Table::File file{.name = path.path().string(), .keys = std::move(keys)};
  const std::size_t maxBytes = isGraphml(file) ? io::maxGraphmlBytes : io::maxTableBytes;
  file.text = io::readText(path.path(), maxBytes, what, path.location());
  if (isGraphml(file) && file.text.size() > io::maxGraphmlBytes) {
    path.fail(fmt::format("this GraphML is larger than the limit of {}", bytesText(io::maxGraphmlBytes)));
  }
  return std::make_shared<const io::Table::File>(std::move(file));
}

TableFormat::TableFormat(const io::Setting& section) {
  const io::Setting* columns = section.find("columns");
  if (columns != nullptr && columns->kind() == io::Setting::Kind::Array) {
    renames = *columns;
    for (const io::Setting& name : columns->items()) header.push_back(name.text());
    if (header.empty()) columns->fail("this list names no column");
  } else {
    renames = section.table("columns");
  }
  if (const io::Setting* mark = section.find("decimal")) decimalMark = mark->choice({".", ","}) == 0 ? '.' : ',';
}

io::Table TableFormat::parse(const TableFile& file, const std::vector<std::string>& roles) const {
  if (!header.empty()) return io::parseHeaderless(file, header, decimalMark);
  std::vector<std::string> expected = placeColumnNames(renames);
  for (const std::string& role : roles) expected.push_back(columnName(renames, role));
  return io::parseDelimited(file, expected, decimalMark);
}

}  // namespace shoal::sim
