#include "sim/scenario/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/files.hpp"
#include "sim/models/layout.hpp"
#include "sim/scenario/sections.hpp"
#include "sim/scenario/variation.hpp"

namespace shoal::sim {
namespace {

/// For keys that belong in the table `home`, or at the top if that is empty.
void refuseMisplaced(const io::Setting& table, io::Setting::Words keys, std::string_view home) {
  for (const std::string_view key : keys) {
    const io::Setting* found = table.find(key);
    if (found == nullptr) continue;
    throw Error(fmt::format("unknown key `{}`{}", key, table.key().empty() ? "" : " in `" + table.key() + '`'),
                found->keyLocation(),
                home.empty() ? "it belongs at the top of the file, above the first [table]"
                             : fmt::format("did you mean `{0}.{1}`? In a file it stands under [{0}]", home, key));
  }
}

/// A plain value under an unknown key, as from `--set gain=2`, is often meant for the program.
void refuseUnknownAtTop(const io::Setting& root) {
  const io::Setting::Words keys{"seed",    "duration", "params",   "network",   "rounds",
                                "sensors", "events",   "mobility", "obstacles", "oracles",
                                "metrics", "energy",   "limits",   "signals",   "vary"};
  const auto isStrayValue = [&](const io::Setting& entry) {
    return entry.kind() != io::Setting::Kind::Table && std::ranges::find(keys, entry.key()) == keys.end();
  };
  try {
    refuseMisplaced(root, networkKeys, "network");
    refuseMisplaced(root, roundsKeys, "rounds");
    root.allow(keys);
  } catch (const Error& error) {
    if (std::ranges::none_of(root.entries(), isStrayValue)) throw;
    Diagnostic fault = error.diagnostic();
    fault.notes.push_back(
        {.message = "a param of the program is set as `params.NAME`, and a sensor as `sensors.NAME`"});
    throw Error(std::move(fault));
  }
}

ScenarioLimits readLimits(const io::Setting& table) {
  table.allow({"devices", "links", "memory_gib"});
  ScenarioLimits limits;
  limits.devices = table.wholeOr("devices", limits.devices, 1);
  limits.links = table.wholeOr("links", limits.links);
  if (const io::Setting* memory = table.find("memory_gib")) {
    limits.memoryBytes = static_cast<std::size_t>(std::min(memory->num(io::Bound::Positive) * 0x1p30, 0x1p62));
  }
  return limits;
}

std::span<const io::Setting> entriesOf(const io::Setting& root, std::string_view key) {
  const io::Setting* table = root.find(key);
  return table == nullptr ? std::span<const io::Setting>() : table->entries();
}

std::span<const io::Setting> eventsOf(const io::Setting& root) {
  const io::Setting* events = root.find("events");
  if (events == nullptr) return {};
  if (events->kind() == io::Setting::Kind::Table)
    events->fail("`events` is a list", "start each event with [[events]]");
  return events->items();
}

/// Makes the sensor true on one device from the start, unless the overrides say where it is true.
void switchOn(Scenario& scenario, const std::string& sensor, std::size_t device) {
  const auto setsIt = [&](const Event& event) {
    return event.at == 0 && std::ranges::find(event.set, sensor, &NamedValue::name) != event.set.end();
  };
  const DeviceTable* file = tableOf(scenario.network);
  const auto type = scenario.sensorTypes.find(sensor);
  if (type == scenario.sensorTypes.end() || type->second != Type::boolean() || scenario.findSignal(sensor) ||
      std::ranges::any_of(scenario.events, setsIt) || (file != nullptr && file->findColumn(sensor) != nullptr)) {
    return;
  }
  const DeviceId id = file != nullptr ? file->ids[device] : device;
  scenario.events.insert(scenario.events.begin(), Event{.devices = std::vector{id}, .set = {{sensor, true}}});
}

}  // namespace

Scenario readScenario(const io::Setting& root) {
  if (const io::Setting* scenarios = root.find("scenarios"); scenarios != nullptr && root.find("program") != nullptr) {
    throw Error("this is an experiment, not a scenario", scenarios->keyLocation(), "give one of its `scenarios` here");
  }
  if (root.find("vary") != nullptr) return readVaried(root, readScenario);
  refuseUnknownAtTop(root);
  refuseMisplaced(root.table("network"), roundsKeys, "rounds");
  refuseMisplaced(root.table("rounds"), networkKeys, "network");
  for (const char* table : {"network", "rounds"}) refuseMisplaced(root.table(table), {"seed", "duration"}, "");
  Scenario scenario;
  scenario.name = root.location().file;
  scenario.seed = root.wholeOr("seed", scenario.seed);
  scenario.limits = readLimits(root.table("limits"));
  scenario.rounds = readRounds(root.table("rounds"));
  if (const io::Setting* energy = root.find("energy")) scenario.energy = readEnergy(*energy);
  scenario.duration = root.numOr("duration", scenario.duration, io::Bound::NotNegative);
  for (const io::Setting& param : entriesOf(root, "params"))
    scenario.params.push_back({param.key(), param.value(), param.keyLocation()});

  // The types that the scenario states decide how the cells of a network file are read.
  for (const io::Setting& sensor : entriesOf(root, "sensors"))
    scenario.sensors.push_back(declareSensor(sensor, scenario));
  declareEventSensors(eventsOf(root), scenario);
  readNetwork(root.table("network"), leftToMovement(root), scenario);
  readMobility(root, scenario);

  // By now the devices and the space are known.
  if (const io::Setting* obstacles = root.find("obstacles")) readObstacles(*obstacles, scenario);
  readSignals(entriesOf(root, "signals"), scenario);
  readEvents(eventsOf(root), scenario);
  for (const Event& event : scenario.events) refuseToSetSignals(event, scenario);
  for (const io::Setting& oracle : entriesOf(root, "oracles")) scenario.oracles.push_back(readOracle(oracle, scenario));
  for (const io::Setting& metric : entriesOf(root, "metrics")) scenario.metrics.push_back(readMetric(metric));
  return scenario;
}

Scenario loadScenario(const std::filesystem::path& file, std::span<const std::string> overrides) {
  return parseScenario(io::readFile(file, io::maxSettingsBytes, "scenario"), file.string(), overrides);
}

Scenario parseScenario(std::string text, const std::string& name, std::span<const std::string> overrides) {
  return readScenario(io::Setting::parse(std::move(text), name, overrides));
}

Scenario defaultScenario(std::span<const std::string> overrides) {
  Scenario scenario = parseScenario("[sensors]\nsource = false\ntarget = false\n", "the default scenario", overrides);
  amend(scenario, [](Scenario& drawn) {
    switchOn(drawn, "target", drawn.network.deviceCount() - 1);
    switchOn(drawn, "source", 0);
  });
  return scenario;
}

}  // namespace shoal::sim
