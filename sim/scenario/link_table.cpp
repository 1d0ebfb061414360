#include "sim/scenario/link_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_map>

#include "base/text.hpp"
#include "sim/models/layout.hpp"

namespace shoal::sim {
namespace {

/// Whether they are equal in every row that has both.
bool columnsAgree(const io::Table& table, std::size_t a, std::size_t b) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!table.isMissing(row, a) && !table.isMissing(row, b) && table.num(row, a) != table.num(row, b)) return false;
  }
  return true;
}

/// Where the links' lengths come from. A link with none is as long as the distance, unless `otherwise` is set.
struct Lengths {
  std::optional<std::size_t> column;
  std::optional<std::size_t> fallbackColumn;
  std::optional<double> otherwise;
};

std::optional<std::size_t> findLengthColumn(const io::Table& table, const io::Setting& renames) {
  if (const auto column = optionalColumn(table, renames, "length")) return column;
  // Passing over `Length (m)` would silently give other lengths.
  for (const io::Table::Column& column : table.columns()) {
    if (!lowerCase(column.name).starts_with("length")) continue;
    throw Error(
        fmt::format("`{}` may or may not be the links' length", column.name), table.locate(column),
        fmt::format("if it is, add to [network]: columns = {{ length = \"{}\" }}; else rename it", column.name));
  }
  return std::nullopt;
}

/// For devices with no `x` and `y`. A weight is often a strength, so it counts as the length only there.
Lengths lengthsOrWeights(const io::Table& table, std::optional<std::size_t> length, bool hasPositions) {
  const auto weight = table.findColumn("weight");
  if (!length || !table.hasAnyValue(*length) || length == weight) {
    if (hasPositions && (!weight || !table.hasAnyValue(*weight))) return {};
    return {.column = weight, .otherwise = 1};
  }
  return {.column = length, .fallbackColumn = weight && columnsAgree(table, *length, *weight) ? weight : std::nullopt};
}

void warnOfUnusedLengths(const io::Table& table, Scenario& scenario) {
  for (const io::Table::Column& column : table.columns()) {
    if (const std::string name = lowerCase(column.name); !name.starts_with("dist") && name != "cost") continue;
    scenario.warnings.push_back(
        {.severity = Diagnostic::Severity::Warning,
         .message = fmt::format("`{}` is not used, and every link has the length 1", column.name),
         .location = table.locate(column),
         .hint = fmt::format("to use it, add to [network]: columns = {{ length = \"{}\" }}", column.name)});
  }
}

class LinkReader {
 public:
  LinkReader(const DeviceTable* devices, const Network& network) : devices_(devices), network_(network) {
    for (std::uint32_t index = 0; devices != nullptr && index < devices->names.size(); ++index) {
      byName_.emplace(devices->names[index], index);
    }
  }

  /// `oneWay` is by row, and empty if any row may be. Of several links from one device to another, the shortest counts.
  std::vector<DeviceTable::Link> read(const io::Table& table, std::size_t from, std::size_t to, const Lengths& lengths,
                                      const std::vector<bool>& oneWay = {}) const {
    std::vector<DeviceTable::Link> links;
    links.reserve(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
      std::uint32_t a = deviceAt(table, row, from);
      std::uint32_t b = deviceAt(table, row, to);
      if (a == b) continue;  // A device is in its own neighbourhood already.
      if (!network_.directed && a > b) std::swap(a, b);
      links.push_back({a, b, lengthAt(table, row, lengths)});
      if (network_.directed && !oneWay.empty() && !oneWay[row]) links.push_back({b, a, links.back().length});
    }
    const auto ends = [](const DeviceTable::Link& link) { return std::pair(link.from, link.to); };
    std::ranges::stable_sort(links, [&](const DeviceTable::Link& a, const DeviceTable::Link& b) {
      return ends(a) != ends(b) ? ends(a) < ends(b) : lengthOf(a) < lengthOf(b);
    });
    links.erase(std::ranges::unique(links, {}, ends).begin(), links.end());
    return links;
  }

 private:
  std::optional<std::size_t> indexOf(DeviceId id) const {
    return devices_ != nullptr ? devices_->indexOf(id) : indexOfId(network_, id);
  }

  /// Positions that are yet to be drawn give no distance, so there a stated length goes first.
  double lengthOf(const DeviceTable::Link& link) const {
    if (link.length || devices_ == nullptr) return link.length.value_or(std::numeric_limits<double>::infinity());
    return network_.space.distance(devices_->positions[link.from], devices_->positions[link.to]);
  }

  std::uint32_t deviceAt(const io::Table& table, std::size_t row, std::size_t column) const {
    if (const auto named = byName_.find(table.text(row, column)); named != byName_.end()) return named->second;
    const auto id = byName_.empty() ? table.id(row, column) : std::nullopt;
    if (const auto index = id ? indexOf(*id) : std::nullopt) return static_cast<std::uint32_t>(*index);
    if (table.isEmpty(row, column) || table.isAmbiguous(row, column)) throw Error(table.mismatch(row, column, "an id"));
    throw Error(fmt::format("this link leads to `{}`, which is not a device of the network",
                            io::trimmed(table.text(row, column))),
                table.locate(row, column));
  }

  std::optional<double> lengthAt(const io::Table& table, std::size_t row, const Lengths& lengths) const {
    std::optional<std::size_t> column = lengths.column;
    if (column && table.isMissing(row, *column) && lengths.fallbackColumn) column = lengths.fallbackColumn;
    if (!column ||
        (table.isMissing(row, *column) && (devices_ == nullptr || devices_->hasPositions || lengths.otherwise)))
      return lengths.otherwise;
    const auto length = table.num(row, *column);
    if (!length || *length < 0) throw Error(table.mismatch(row, *column, "a finite length of 0 or more"));
    return length;
  }

  const DeviceTable* devices_;
  const Network& network_;
  std::unordered_map<std::string_view, std::uint32_t> byName_;
};

/// For a header with none of the usual names. If just two columns could hold the links' ends, they do.
std::vector<std::size_t> possibleEnds(const io::Table& table, const io::Setting& renames) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    const std::string name = lowerCase(table.columns()[column].name);
    if (name == "from" || name == "to") return {};
    if (!name.empty() && name != "weight" && name != lowerCase(columnName(renames, "length")))
      columns.push_back(column);
  }
  return columns;
}

}  // namespace

LinkTable loadLinkTable(const io::Setting& path, const TableFormat& format) {
  const TableFile file = loadTableFile(path, "network file");
  if (isGraphml(*file))
    path.fail("GraphML is a whole network, not a table of links", "write `path` in place of `links`");
  const io::Setting& renames = format.renames;
  const auto byRoles = [&](io::Table table) {
    const std::size_t from = requireColumn(table, renames, "from");
    const std::size_t to = requireColumn(table, renames, "to");
    return LinkTable{std::move(table), from, to};
  };
  if (!format.header.empty()) return byRoles(io::parseHeaderless(file, format.header, format.decimalMark));
  const std::array<std::string, 2> stated{columnName(renames, "from"), columnName(renames, "to")};
  if (stated[0] != "from" || stated[1] != "to") return byRoles(io::parseDelimited(file, stated, format.decimalMark));

  const std::vector<std::array<std::string, 2>> usual{
      stated, {"source", "target"}, {"source", "destination"}, {"src", "dst"}};
  auto [table, hasHeader] = io::parseLinks(file, usual, format.decimalMark);
  for (const auto& [fromName, toName] : usual) {
    const auto from = table.findColumn(fromName);
    const auto to = table.findColumn(toName);
    if (from && to) return {std::move(table), *from, *to, hasHeader};
  }
  const std::vector<std::size_t> ends = possibleEnds(table, renames);
  return ends.size() == 2 ? LinkTable{std::move(table), ends[0], ends[1]} : byRoles(std::move(table));
}

std::vector<DeviceTable::Link> readLinks(const LinkTable& links, const io::Setting& renames, const DeviceTable* devices,
                                         bool isAlone, Scenario& scenario) {
  const io::Table& table = links.table;
  if (!isAlone && devices != nullptr && !devices->hasPositions && !optionalColumn(table, renames, "length")) {
    throw Error("these links have no `length`, and the devices no `x` and `y` to measure it by",
                table.locate(table.columns().front()),
                "to name columns, add to [network]: columns = { x = \"…\", y = \"…\" }");
  }
  Lengths lengths{.column = findLengthColumn(table, renames)};
  if (isAlone) {
    lengths = lengthsOrWeights(table, lengths.column, false);
    lengths.otherwise = 1;
    if (!lengths.column) warnOfUnusedLengths(table, scenario);
  }
  return LinkReader(devices, scenario.network).read(table, links.from, links.to, lengths);
}

std::vector<DeviceTable::Link> readEdges(const io::GraphTables& graph, const io::Setting& renames,
                                         const DeviceTable& devices, const Scenario& scenario) {
  const Network& network = scenario.network;
  Lengths lengths{.column = optionalColumn(graph.edges, renames, "length")};
  if (!devices.hasPositions || (network.space.isGlobe() && !network.statesCoordinates)) {
    lengths = lengthsOrWeights(graph.edges, lengths.column, devices.hasPositions);
  }
  return LinkReader(&devices, network).read(graph.edges, 0, 1, lengths, graph.oneWay);
}

}  // namespace shoal::sim
