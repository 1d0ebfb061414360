#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/models/layout.hpp"
#include "sim/movement/trace.hpp"
#include "sim/scenario/network_file.hpp"
#include "sim/scenario/places.hpp"
#include "sim/scenario/sections.hpp"
#include "sim/scenario/street_file.hpp"
#include "sim/scenario/trace_file.hpp"

namespace shoal::sim {
namespace {

constexpr std::size_t mostGroups = 1000;

/// One for `[mobility]`, and any number for `[[mobility]]`.
std::span<const io::Setting> mobilityTablesOf(const io::Setting& root) {
  const io::Setting* mobility = root.find("mobility");
  if (mobility == nullptr) return {};
  return mobility->kind() == io::Setting::Kind::Array ? mobility->items() : std::span(mobility, 1);
}

Mobility::Model readMobilityModel(const io::Setting& table) {
  table.allow({"model", "speed", "where", "path", "columns", "decimal", "ids", "start"});
  return static_cast<Mobility::Model>(table["model"].choice({"none", "waypoint", "program", "trace", "streets"}));
}

/// It leaves out the group's trace, since all traces are read together.
Mobility readMobilityGroup(const io::Setting& table, Scenario& scenario) {
  using enum Mobility::Model;
  Mobility group{.model = readMobilityModel(table), .location = table["model"].location()};
  if (const io::Setting* where = table.find("where")) group.where = where->expression();
  // The keys of any model may stay, so that `--set mobility.model=none` holds the devices still.
  if (group.model == None) return group;
  if (group.model != Trace) refuse(table, {"columns", "decimal", "ids", "start"}, R"(is for the model "trace")");
  if (group.model != Trace && group.model != Streets)
    refuse(table, {"path"}, R"(is for the models "trace" and "streets")");
  if (group.model == Waypoint || group.model == Streets) {
    group.speed = readExtent(table["speed"], io::Bound::NotNegative);
  } else {
    refuse(table, {"speed"}, R"(is for the models "waypoint" and "streets")");
  }
  if (group.model == Streets)
    group.streets = std::make_shared<const StreetMap>(readStreetFile(table["path"], scenario));
  return group;
}

std::string deviceName(const Network& network, std::uint32_t index) {
  const DeviceTable* table = tableOf(network);
  if (table == nullptr) return std::to_string(index);
  return table->names.empty() ? std::to_string(table->ids[index]) : table->names[index];
}

/// A device follows one trace, so its fixes in a later one would be passed over in silence.
void refuseHiddenTracks(const std::vector<Mobility>& groups, const Network& network) {
  std::set<std::uint32_t> taken;
  for (const Mobility& group : groups) {
    for (const Trace::Track& track : group.trace ? std::span(group.trace->tracks) : std::span<const Trace::Track>()) {
      if (taken.contains(track.device)) {
        throw Error(fmt::format("the device `{}` follows an earlier trace already", deviceName(network, track.device)),
                    group.location, "put all its fixes into one file; in GPX, give each track a <name> of its own");
      }
      if (!group.where) taken.insert(track.device);
    }
  }
}

/// With a `range`, links only add to those between the devices of a trace.
bool statesDevices(const io::Setting& network) {
  const auto has = [&](std::string_view key) { return network.find(key) != nullptr; };
  return has("layout") || has("path") || hasGridKeys(network) || (has("links") ? !has("range") : has("columns"));
}

/// Gives a file that has no positions those of its devices' first fixes.
void placeAtFirstFixes(std::span<const std::shared_ptr<const Trace>> traces, Network& network) {
  const auto table = std::make_shared<DeviceTable>(*tableOf(network));
  for (std::uint32_t device = 0; device < table->ids.size(); ++device) {
    const auto own = std::ranges::find_if(traces, [&](const auto& trace) { return trace->trackOf(device) != nullptr; });
    if (own == traces.end()) {
      throw Error(
          fmt::format("the device `{}` has no position, and no trace has a fix of it", deviceName(network, device)),
          network.location, "give the network's file the columns `x` and `y`, or remove the device");
    }
    table->positions[device] = (*own)->points[(*own)->trackOf(device)->first];
  }
  table->hasPositions = true;
  network.layout = Network::File{table};
}

void addLinksOfTraced(const io::Setting& network, Scenario& scenario) {
  const auto table = std::make_shared<DeviceTable>(*tableOf(scenario.network));
  table->links = readLinksOfLayout(network, scenario);
  scenario.network.layout = Network::File{table};
}

}  // namespace

LeftToMovement leftToMovement(const io::Setting& root) {
  const auto has = [&](Mobility::Model model) {
    return std::ranges::count(mobilityTablesOf(root), model, readMobilityModel) > 0;
  };
  const bool hasStreets = has(Mobility::Model::Streets);
  const bool hasTraces = has(Mobility::Model::Trace);
  return {.area = hasStreets,
          .positions = hasStreets || hasTraces,
          .devices = hasTraces && !statesDevices(root.table("network"))};
}

void readMobility(const io::Setting& root, Scenario& scenario) {
  const std::span<const io::Setting> tables = mobilityTablesOf(root);
  if (tables.size() > mostGroups)
    tables[mostGroups].fail(fmt::format("`mobility` has more than the limit of {} groups", mostGroups));
  std::vector<Mobility> groups;
  std::vector<const io::Setting*> traced;
  for (const io::Setting& table : tables) {
    if (!groups.empty() && !groups.back().where && groups.back().model != Mobility::Model::Trace) {
      table.fail("no device is left for this group, since the one before it takes them all",
                 "give the earlier group a `where`, or put it last");
    }
    groups.push_back(readMobilityGroup(table, scenario));
    if (groups.back().model == Mobility::Model::Trace) traced.push_back(&table);
  }

  const io::Setting network = root.table("network");
  const LeftToMovement left = leftToMovement(root);
  if (left.devices) {
    refuse(network, {"connected", "ids"}, "is not for a network whose devices a trace names");
    if (network.find("range") == nullptr)
      traced.front()->fail("the devices of a trace need a `range`", "add one under [network]");
  }
  std::size_t next = 0;
  const auto traces = readTraces(traced, left.devices, scenario);
  for (Mobility& group : groups) {
    if (group.model == Mobility::Model::Trace) group.trace = traces[next++];
  }
  refuseHiddenTracks(groups, scenario.network);
  if (left.devices && network.find("links") != nullptr) addLinksOfTraced(network, scenario);
  const DeviceTable* file = tableOf(scenario.network);
  if (file != nullptr && !file->hasPositions && scenario.network.range && !left.area)
    placeAtFirstFixes(traces, scenario.network);

  // Where all devices walk, a box to draw them in has no use.
  auto* random = std::get_if<Network::Random>(&scenario.network.layout);
  if (random != nullptr && groups.size() == 1 && groups.front().streets && !groups.front().where)
    random->onStreets = true;

  if (groups.size() == 1 && root["mobility"].kind() == io::Setting::Kind::Table) {
    scenario.mobility = std::move(groups.front());
  } else {
    scenario.groups = std::move(groups);
  }
}

}  // namespace shoal::sim
