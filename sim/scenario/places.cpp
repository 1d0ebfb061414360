#include "sim/scenario/places.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "sim/scenario/columns.hpp"

namespace shoal::sim {
namespace {

constexpr std::array<std::string_view, 3> longitudeNames{"lon", "lng", "longitude"};
constexpr std::array<std::string_view, 2> latitudeNames{"lat", "latitude"};

bool isNamedAs(const io::Table& table, std::size_t column, std::span<const std::string_view> names) {
  return std::ranges::count(names, lowerCase(table.columns()[column].name)) > 0;
}

/// By the first of these names that the table has, or that the scenario gives to a column.
std::optional<std::size_t> findAnyColumn(const io::Table& table, const io::Setting& renames,
                                         std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    if (const auto column = optionalColumn(table, renames, std::string(name))) return column;
  }
  return std::nullopt;
}

std::optional<PlaceColumns> findDegreeColumns(const io::Table& table, const io::Setting& renames) {
  const auto longitude = findAnyColumn(table, renames, longitudeNames);
  const auto latitude = findAnyColumn(table, renames, latitudeNames);
  if (!longitude || !latitude) return std::nullopt;
  return PlaceColumns{.x = *longitude, .y = *latitude, .inDegrees = true};
}

/// Looks for signs that `x` and `y` are swapped, or are degrees that would be read as flat units.
void checkFlatColumns(const io::Table& table, const PlaceColumns& columns, std::string_view crs, Scenario& scenario) {
  const Location place = table.locate(table.columns()[columns.x]);
  if (scenario.network.space.isGlobe() && isNamedAs(table, columns.x, latitudeNames)) {
    throw Error("in degrees `x` is the longitude, but this column is the latitude", place,
                "swap `x` and `y` in `columns`");
  }
  const auto isAngle = [&](std::size_t column) {
    return isNamedAs(table, column, longitudeNames) || isNamedAs(table, column, latitudeNames);
  };
  if (scenario.network.statesCoordinates || scenario.network.space.isGlobe()) return;
  if (!isAngle(columns.x) && !isAngle(columns.y) && !meansDegrees(crs)) return;
  scenario.warnings.push_back(
      {.severity = Diagnostic::Severity::Warning,
       .message = "these coordinates seem to be degrees, but are read as flat units",
       .location = place,
       .hint =
           R"(for metres over the globe, add `coordinates = "degrees"` to [network]; else `coordinates = "plane"`)"});
}

double readCoordinate(const io::Table& table, std::size_t row, std::size_t column, std::size_t axis, bool inDegrees) {
  const auto num = table.num(row, column);
  if (!num) throw Error(table.mismatch(row, column, "a finite number"));
  if (const auto wanted = wantedInstead(*num, axis, inDegrees)) throw Error(table.mismatch(row, column, *wanted));
  return *num;
}

}  // namespace

double readExtent(const io::Setting& setting, io::Bound bound) {
  const double num = setting.num(bound);
  if (std::abs(num) > maxCoordinate) {
    setting.fail(fmt::format("`{}` is past the limit of {} for a coordinate", setting.key(), maxCoordinate));
  }
  return num;
}

std::optional<std::string> wantedInstead(double coordinate, std::size_t axis, bool inDegrees) {
  if (inDegrees && axis == 0 && !(coordinate >= -180 && coordinate <= 360)) return "a longitude from -180 to 360";
  if (inDegrees && axis == 1 && !(std::abs(coordinate) <= 90)) return "a latitude from -90 to 90";
  if (std::abs(coordinate) <= maxCoordinate) return std::nullopt;
  return fmt::format("a number within the limit of ±{}", maxCoordinate);
}

/// A projected system, such as UTM, may name WGS 84 as its datum.
bool meansDegrees(std::string_view crs) {
  std::string text = lowerCase(crs);
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (has("utm") || has("projcs") || has("projcrs")) return false;
  return has("4326") || has("crs84") || has("longlat") || has("latlong") || text == "wgs84" || text == "wgs1984";
}

double readCoordinate(const io::Setting& item, std::size_t axis, const Space& space) {
  const double coordinate = readExtent(item, io::Bound::Any);
  if (const auto wanted = wantedInstead(coordinate, axis, space.isGlobe())) {
    item.fail(fmt::format("`{}` needs {} here, but this is {}", item.key(), *wanted, item.toString()));
  }
  return coordinate;
}

Point readPoint(const io::Setting& setting, const Space& space) {
  const std::size_t count = setting.kind() == io::Setting::Kind::Array ? setting.items().size() : 0;
  if (count != space.dimensions()) {
    setting.fail(fmt::format("`{}` is written as [{}{}]", setting.key(),
                             space.isGlobe() ? "longitude, latitude" : "x, y", space.dimensions() == 3 ? ", z" : ""),
                 count == 3 ? "for heights, add `dimensions = 3` to [network]" : "");
  }
  std::array<double, 3> parts{};
  for (std::size_t axis = 0; axis < count; ++axis) parts.at(axis) = readCoordinate(setting.items()[axis], axis, space);
  return space.toPoint({parts[0], parts[1], parts[2]});
}

std::vector<std::string> placeColumnNames(const io::Setting& renames) {
  std::vector<std::string> names{columnName(renames, "x"), columnName(renames, "y")};
  names.insert(names.end(), longitudeNames.begin(), longitudeNames.end());
  names.insert(names.end(), latitudeNames.begin(), latitudeNames.end());
  return names;
}

std::optional<PlaceColumns> findPlaceColumns(const io::Table& table, const io::Setting& renames, Scenario& scenario,
                                             std::string_view crs, Heights heights) {
  const Network& network = scenario.network;
  const bool hasXy = optionalColumn(table, renames, "x") || optionalColumn(table, renames, "y");
  // Beside longitude and latitude, `x` and `y` are a drawing's or a projection's.
  const bool prefersDegrees = network.space.isGlobe() && columnName(renames, "x") == "x";
  std::optional<PlaceColumns> columns = !hasXy || prefersDegrees ? findDegreeColumns(table, renames) : std::nullopt;
  if (!columns && hasXy) {
    columns = PlaceColumns{.x = requireColumn(table, renames, "x"), .y = requireColumn(table, renames, "y")};
    checkFlatColumns(table, *columns, crs, scenario);
  }
  if (!columns) return std::nullopt;
  if (network.space.dimensions() == 3) {
    columns->z = heights == Heights::Needed ? requireColumn(table, renames, "z") : optionalColumn(table, renames, "z");
  }
  const auto z = std::ranges::find(table.columns(), lowerCase(columnName(renames, "z")),
                                   [](const io::Table::Column& column) { return lowerCase(column.name); });
  if (!network.statesDimensions && z != table.columns().end() && !scenario.sensorTypes.contains("z")) {
    scenario.warnings.push_back(
        {.severity = Diagnostic::Severity::Warning,
         .message = "the column `z` is not used, so the network is flat",
         .location = table.locate(*z),
         .hint = "add `dimensions = 3` to [network]; or if it is meant to be flat, `dimensions = 2`",
         .subject = "z"});
  }
  return columns;
}

std::vector<Point> readPlaces(const io::Table& table, const PlaceColumns& columns, Scenario& scenario,
                              std::span<const std::uint32_t> ranks) {
  const Network& network = scenario.network;
  const bool inDegrees = network.space.isGlobe() || (columns.inDegrees && !network.statesCoordinates);
  std::vector<Point> places(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    places[ranks.empty() ? row : ranks[row]] = {readCoordinate(table, row, columns.x, 0, inDegrees),
                                                readCoordinate(table, row, columns.y, 1, inDegrees),
                                                columns.z ? readCoordinate(table, row, *columns.z, 2, inDegrees) : 0};
  }
  settlePlaces(places, columns.inDegrees, table.locate(table.columns()[columns.x]), scenario);
  return places;
}

void settlePlaces(std::span<Point> coordinates, bool inDegrees, const Location& origin, Scenario& scenario) {
  Network& network = scenario.network;
  const bool onGlobe = network.space.isGlobe() || (inDegrees && !network.statesCoordinates);
  if (onGlobe && !network.spaceIsSettled) network.space = Space::globe(network.space.dimensions(), coordinates);
  if (onGlobe && !network.space.isGlobe()) {
    throw Error("these places are in degrees, but the network's others are on a plane", origin,
                R"(if all are degrees, add `coordinates = "degrees"` to [network])");
  }
  network.spaceIsSettled = true;
  for (Point& place : coordinates) place = network.space.toPoint(place);
}

}  // namespace shoal::sim
