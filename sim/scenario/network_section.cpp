#include <algorithm>

#include "base/text.hpp"
#include "sim/scenario/network_file.hpp"
#include "sim/scenario/places.hpp"
#include "sim/scenario/sections.hpp"

namespace shoal::sim {
namespace {

void readSpace(const io::Setting& table, Network& network) {
  network.statesDimensions = table.find("dimensions") != nullptr;
  network.statesCoordinates = table.find("coordinates") != nullptr;
  const auto dimensions = static_cast<unsigned>(table.wholeOr("dimensions", 2, 2, 3));
  const bool inDegrees = table.choiceOr("coordinates", {"plane", "degrees"}) == 1;
  network.space = inDegrees ? Space::globe(dimensions) : Space(dimensions);
  if (dimensions == 2) refuse(table, {"layers", "depth"}, "needs `dimensions = 3`");
  network.directed = table.flagOr("directed", false);
}

void readGrid(const io::Setting& table, Scenario& scenario) {
  Network::Grid grid;
  grid.columns = table.wholeOr("columns", grid.columns, 1, maxDeviceId);
  grid.rows = table.wholeOr("rows", grid.rows, 1, io::Setting::anyWhole / grid.columns);
  grid.layers = table.wholeOr("layers", grid.layers, 1, io::Setting::anyWhole / grid.columns / grid.rows);
  if (const io::Setting* spacing = table.find("spacing")) grid.spacing = readExtent(*spacing, io::Bound::NotNegative);
  if (const io::Setting* jitter = table.find("jitter")) grid.jitter = readExtent(*jitter, io::Bound::NotNegative);
  scenario.network.layout = grid;
  scenario.network.range = 1.5 * grid.spacing;
}

void readRandom(const io::Setting& table, bool withStreets, Scenario& scenario) {
  if (table.find("links") == nullptr) refuse(table, {"columns"}, R"(is for layout = "grid" or "file")");
  const io::Setting* depth = table.find("depth");
  Network::Random random{.devices = table["devices"].whole(1),
                         .depth = depth != nullptr ? readExtent(*depth, io::Bound::NotNegative) : 0,
                         .onStreets = withStreets && table.find("width") == nullptr && table.find("height") == nullptr};
  if (!random.onStreets) {
    random.width = readExtent(table["width"], io::Bound::NotNegative);
    random.height = readExtent(table["height"], io::Bound::NotNegative);
  }
  scenario.network.layout = random;
  scenario.network.range = readRange(table["range"], scenario.network);
}

void readFile(const io::Setting& table, bool mayLackPositions, Scenario& scenario) {
  refuse(table, {"connected"}, R"(is for layout = "grid" or "random")");
  const auto file = std::make_shared<const DeviceTable>(readNetworkFile(table, mayLackPositions, scenario));
  scenario.network.layout = Network::File{file};
  scenario.network.range.reset();
  for (const SensorColumn& column : file->columns) {
    if (scenario.sensorTypes.emplace(column.name, column.type).second) {
      scenario.sensorTypes.emplace(lowerCase(column.name), column.type);
    }
  }
}

}  // namespace

const io::Setting::Words networkKeys{"layout", "columns",     "rows",     "spacing", "jitter",       "devices",
                                     "width",  "height",      "path",     "links",   "decimal",      "range",
                                     "ids",    "connected",   "loss",     "delay",   "dimensions",   "layers",
                                     "depth",  "coordinates", "directed", "burst",   "ranging_noise"};

bool hasGridKeys(const io::Setting& network) {
  const io::Setting::Words keys{"rows", "layers", "spacing", "jitter"};
  const io::Setting* columns = network.find("columns");
  return (columns != nullptr && columns->kind() == io::Setting::Kind::Whole) ||
         std::ranges::any_of(keys, [&](std::string_view key) { return network.find(key) != nullptr; });
}

void readNetwork(const io::Setting& table, LeftToMovement left, Scenario& scenario) {
  table.allow(networkKeys);
  Network& network = scenario.network;
  network.location = table.location();
  const bool linksNameDevices = table.find("links") != nullptr && !hasGridKeys(table) && !left.devices;
  const bool impliedFile = table.find("layout") == nullptr && (table.find("path") != nullptr || linksNameDevices);
  enum class Kind : std::uint8_t { Grid, Random, File };
  const Kind layout =
      impliedFile ? Kind::File : static_cast<Kind>(table.choiceOr("layout", {"grid", "random", "file"}));
  if (layout != Kind::Grid) refuse(table, {"rows", "layers", "spacing", "jitter"}, "is for layout = \"grid\"");
  if (layout != Kind::Random) refuse(table, {"devices", "width", "height", "depth"}, "is for layout = \"random\"");
  if (layout != Kind::File) refuse(table, {"path"}, "is for layout = \"file\"");
  if (layout != Kind::File && table.find("links") == nullptr) refuse(table, {"decimal"}, "is for layout = \"file\"");
  readSpace(table, network);
  if (layout == Kind::Grid && !left.devices) readGrid(table, scenario);
  if (layout == Kind::Random) readRandom(table, left.area, scenario);
  if (layout == Kind::File) readFile(table, left.positions, scenario);
  if (layout != Kind::File && !left.devices && table.find("links") != nullptr) {
    network.links = std::make_shared<const std::vector<DeviceTable::Link>>(readLinksOfLayout(table, scenario));
  }
  if (const io::Setting* range = table.find("range")) network.range = readRange(*range, network);
  network.shuffledIds = layout != Kind::File && table.choiceOr("ids", {"ordered", "shuffled"}) == 1;
  network.connected = table.flagOr("connected", false);
  readRadio(table, network);
  network.delay = table.numOr("delay", 0, io::Bound::NotNegative);
}

std::size_t Network::deviceCount() const {
  if (const auto* grid = std::get_if<Grid>(&layout)) return grid->columns * grid->rows * grid->layers;
  if (const auto* random = std::get_if<Random>(&layout)) return random->devices;
  return std::get<File>(layout).table->ids.size();
}

}  // namespace shoal::sim
