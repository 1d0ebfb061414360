// What a scenario allows, but its author hardly meant.

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "io/columns.hpp"
#include "sim/core/engine.hpp"
#include "sim/core/releases.hpp"

namespace shoal::sim {
namespace {

using Warnings = std::vector<Diagnostic>;

void warn(Warnings& warnings, std::string message, Location location, std::string hint = {}) {
  warnings.push_back({.severity = Diagnostic::Severity::Warning,
                      .message = std::move(message),
                      .location = std::move(location),
                      .hint = std::move(hint)});
}

/// A misspelt sensor is no error where the program has a default for it, or where an event brings in a new one.
void checkSensorNames(const Scenario& scenario, const vm::Program& program, Warnings& warnings) {
  std::vector<std::string> read;
  std::vector<std::string> lacking;
  for (const vm::Port& sensor : program.sensors) {
    read.push_back(sensor.name);
    if (!scenario.sensorTypes.contains(sensor.name)) lacking.push_back(sensor.name);
  }
  std::set<std::string> settled(read.begin(), read.end());
  const auto check = [&](const auto& sensor, const std::vector<std::string>& candidates) {
    if (!settled.insert(sensor.name).second) return;
    if (const auto nearest = nearestWord(sensor.name, candidates)) {
      warn(warnings, fmt::format("the program reads the sensor `{}`, but not `{}`", *nearest, sensor.name),
           sensor.location, "is one of them misspelt?");
    }
  };
  for (const NamedValue& sensor : scenario.sensors) check(sensor, lacking);
  for (const Signal& signal : scenario.signals) check(signal, lacking);
  if (const DeviceTable* table = tableOf(scenario.network)) {
    for (const SensorColumn& column : table->columns) check(column, lacking);
  }
  for (const Event& event : scenario.events) {
    for (const NamedValue& sensor : event.set) check(sensor, read);
  }
}

/// In TOML, a key that is added at the end of a file joins the last table, and `[sensors]` takes any name.
void checkMisplacedKeys(const Scenario& scenario, const vm::Program& program, Warnings& warnings) {
  for (const NamedValue& sensor : scenario.sensors) {
    if (sensor.name != "duration" && sensor.name != "seed") continue;
    if (findPort(program.sensors, sensor.name) != nullptr) continue;
    warn(warnings, fmt::format("this `{}` is a sensor, which the program does not read", sensor.name), sensor.location,
         "that of the run belongs at the top of the file, above the first [table]");
  }
}

void checkRetention(const Plan& plan, Warnings& warnings) {
  const Scenario& scenario = plan.scenario;
  const Tick length = plan.clock.ticksPerPeriod();
  const bool sync = scenario.rounds.schedule == Rounds::Schedule::Sync;
  const Tick firstSeen = sync ? (plan.transit + length - 1) / length * length : plan.transit;
  if (firstSeen <= plan.retain) return;
  std::string cause = "each is dropped at once, since `retain` is 0";
  if (plan.delay > plan.retain) {
    cause = fmt::format("each takes {} s, and is dropped {} s after it is sent", scenario.network.delay,
                        scenario.rounds.retain);
  } else if (plan.retain > 0) {
    cause = fmt::format("each waits {:.9g} s for a round, and is dropped {} s after it is sent",
                        plan.clock.seconds(firstSeen), scenario.rounds.retain);
  }
  warn(warnings, "no message will be seen: " + cause,
       plan.delay > plan.retain ? scenario.network.location : scenario.rounds.location,
       "raise `retain` under [rounds]");
}

/// The words for a warning that stands for `count` events, since a generated scenario may have thousands.
std::string andOthers(std::size_t count) {
  return count > 1 ? fmt::format(" (likewise {})", io::counted(count - 1, "later event")) : "";
}

void checkEventTimes(const Scenario& scenario, Warnings& warnings) {
  if (scenario.duration == 0) return;  // A run of no length is only for looking at the network.
  const auto late = std::ranges::find_if(
      scenario.events, [&](const Event& event) { return !Clock::isBefore(event.at, scenario.duration); });
  if (late == scenario.events.end()) return;
  warn(warnings,
       fmt::format("the event at {} s never happens, since the run ends at {} s{}", late->at, scenario.duration,
                   andOthers(static_cast<std::size_t>(scenario.events.end() - late))),
       late->location, "raise `duration`, or let the event happen before it");
}

std::size_t mostToPick(const Event& event, const Scenario& scenario) {
  return event.devices ? event.devices->size() : scenario.network.deviceCount();
}

void checkPicks(const Scenario& scenario, Warnings& warnings) {
  const auto isTooLarge = [&](const Event& event) { return event.pick > mostToPick(event, scenario); };
  const auto first = std::ranges::find_if(scenario.events, isTooLarge);
  if (first == scenario.events.end()) return;
  warn(warnings,
       fmt::format("`pick` asks for {}, but {} only {}{}", io::counted(first->pick.value_or(0), "device"),
                   first->devices ? "`devices` lists" : "the network has", mostToPick(*first, scenario),
                   andOthers(static_cast<std::size_t>(std::ranges::count_if(scenario.events, isTooLarge)))),
       first->location);
}

void checkUpdates(const Scenario& scenario, Warnings& warnings) {
  const auto first = std::ranges::find_if(scenario.events, [](const Event& event) { return event.update.has_value(); });
  if (first == scenario.events.end() || !scenario.isInteractive) return;
  warn(warnings, "the REPL leaves out a scenario's updates", first->location, "rehearse them with `shoal run`");
}

void checkVelocity(const Plan& plan, Warnings& warnings) {
  const vm::Port* velocity = findPort(plan.program->outputs, "velocity");
  if (velocity == nullptr || plan.velocity != nullptr || velocity->type.kind() != Type::Kind::Tuple) return;
  // A scenario that says `model = "none"` has chosen to hold the devices still.
  const Mobility& mobility = *groupsOf(plan.scenario).front();
  if (mobility.model == Mobility::Model::None && !mobility.location.file.empty()) return;
  warn(warnings, "the output `velocity` moves no device", mobility.location,
       "to let the program move them, set `model = \"program\"` under [mobility]; to hold them still, `\"none\"`");
}

}  // namespace

std::vector<Diagnostic> CompiledScenario::warnings() const {
  Warnings warnings = scenario().warnings;
  // A warning with a subject is that this column goes unused.
  for (const vm::Port& sensor : program()->sensors) {
    std::erase_if(warnings, [&](const Diagnostic& warning) {
      return !warning.subject.empty() && warning.subject == lowerCase(sensor.name);
    });
  }
  checkSensorNames(scenario(), *program(), warnings);
  checkMisplacedKeys(scenario(), *program(), warnings);
  checkRetention(*plan_, warnings);
  checkEventTimes(scenario(), warnings);
  checkPicks(scenario(), warnings);
  checkUpdates(scenario(), warnings);
  checkVelocity(*plan_, warnings);
  return warnings;
}

std::vector<Diagnostic> Simulation::warnings() const {
  Warnings warnings;
  const auto fellShort = [&](const AppliedEvent& applied) {
    const Event& event = scenario().events[applied.index];
    // A pick that no run could satisfy is among the scenario's own warnings.
    return event.pick > applied.devices.size() && event.pick <= mostToPick(event, scenario());
  };
  if (const auto first = std::ranges::find_if(appliedEvents(), fellShort); first != appliedEvents().end()) {
    const Event& event = scenario().events[first->index];
    warn(warnings,
         fmt::format("`pick` asks for {}, but found only {}{}", io::counted(event.pick.value_or(0), "device"),
                     first->devices.size(),
                     andOthers(static_cast<std::size_t>(std::ranges::count_if(appliedEvents(), fellShort)))),
         event.location);
  }
  if (const std::optional<Pacing>& pacing = engine_->world().pacing; pacing && pacing->shortWaits() > 0) {
    warn(warnings,
         fmt::format("{} lengthened to the limit of {:.9g} s, a thousandth of the period",
                     pacing->shortWaits() == 1 ? "1 wait was" : fmt::format("{} waits were", pacing->shortWaits()),
                     compiled().plan().pacer.rules().shortestWait()),
         {}, "for shorter waits, shorten `period` under [rounds]");
  }
  for (const auto& [release, failures] : engine_->world().rollout.failures) {
    warn(warnings,
         fmt::format("{} went back from {}: {}", io::counted(failures.devices, "device"),
                     printable(compiled().plan().releases->all[release].file), failures.first.message),
         failures.first.location, failures.first.hint);
  }
  if (const std::uint64_t dropped = statistics().droppedKeys; dropped > 0) {
    warn(warnings,
         fmt::format("`spawn` left out {} in all, past its limit of {} in one round", io::counted(dropped, "key"),
                     Limits().spawnKeys),
         {});
  }
  return warnings;
}

}  // namespace shoal::sim
