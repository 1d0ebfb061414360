#include "cli/frame/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/frame/console.hpp"
#include "learn/policy/policy.hpp"
#include "sim/network/layout.hpp"
#include "vm/io/files.hpp"

namespace shoal::cli {
namespace {

/// A misspelt sensor is no error where the program has a default for it, or where an event brings in a new one.
void warnOfMisspeltSensors(const sim::Scenario& scenario, const vm::Program& program) {
  std::vector<std::string> read;
  std::vector<std::string> lacking;
  for (const vm::Port& sensor : program.sensors) {
    read.push_back(sensor.name);
    if (!scenario.sensorTypes.contains(sensor.name)) lacking.push_back(sensor.name);
  }
  std::set<std::string> settled(read.begin(), read.end());
  const auto check = [&](const sim::NamedValue& sensor, const std::vector<std::string>& candidates) {
    if (!settled.insert(sensor.name).second) return;
    if (const auto nearest = nearestWord(sensor.name, candidates)) {
      tell(Diagnostic{.severity = Diagnostic::Severity::Warning,
                      .message = fmt::format("the program reads the sensor `{}`, but not `{}`", *nearest, sensor.name),
                      .location = sensor.location,
                      .hint = "is one of them misspelt?"});
    }
  };
  for (const sim::NamedValue& sensor : scenario.sensors) check(sensor, lacking);
  if (const sim::DeviceTable* table = sim::tableOf(scenario.network)) {
    for (const sim::SensorColumn& column : table->columns)
      check({.name = column.name, .location = column.location}, lacking);
  }
  for (const sim::Event& event : scenario.events) {
    for (const sim::NamedValue& sensor : event.set) check(sensor, read);
  }
}

void warnOfStaleMessages(const sim::Scenario& scenario) {
  if (scenario.network.delay <= scenario.rounds.retain) return;
  tell(Diagnostic{
      .severity = Diagnostic::Severity::Warning,
      .message = fmt::format("no message will be seen: each takes {} s, and is dropped {} s after it is sent",
                             scenario.network.delay, scenario.rounds.retain),
      .location = scenario.network.location,
      .hint = "raise `retain` under [rounds]"});
}

std::shared_ptr<vm::Decider> loadDecider(const vm::Program& program, const vm::Hole& hole, const std::string& choice) {
  if (const auto action = std::ranges::find(hole.actions, choice); action != hole.actions.end()) {
    return std::make_shared<vm::FixedAction>(static_cast<std::uint32_t>(action - hole.actions.begin()));
  }
  std::error_code ignored;
  if (choice.find_first_of("./") == std::string::npos && !std::filesystem::exists(choice, ignored)) {
    throw UsageError(fmt::format("--bind: the hole `{}` has no action `{}`; give one of `{}`, or a policy file",
                                 hole.name, choice, fmt::join(hole.actions, "`, `")));
  }
  const learn::Policy policy = learn::parsePolicy(io::readText(choice, learn::maxPolicyBytes, "policy"), choice);
  learn::checkFits(policy, hole, choice);
  for (const Diagnostic& warning : learn::changedParams(policy, program.params, choice)) tell(warning);
  return std::make_shared<learn::GreedyDecider>(policy);
}

}  // namespace

void ScenarioOptions::declare(Options& options) {
  options.add("-s,--scenario", "FILE", "The network and what happens to it (default: a 10 by 10 grid)", into(file));
  options.add("--set", "KEY=VALUE", "Override a key of the scenario, as in network.range=2", assignmentsInto(overrides))
      .repeatable();
  options.add("--seed", "N", "Override the scenario's seed", wholeInto(seed));
}

sim::Scenario ScenarioOptions::load() const {
  sim::Scenario scenario = file.empty() ? sim::defaultScenario(overrides) : sim::loadScenario(file, overrides);
  scenario.seed = seed.value_or(scenario.seed);
  return scenario;
}

sim::Model ScenarioOptions::compile(lang::Source program) const {
  sim::Scenario scenario = load();
  const bool isScenario = program.name.ends_with(".toml");
  lang::Compiled compiled;
  try {
    compiled = lang::compile(std::move(program), sim::compileOptions(scenario));
  } catch (const Error& error) {
    Diagnostic fault = error.diagnostic();
    suggestSensor(fault, scenario.sensorTypes);
    if (isScenario) {
      fault.hint = "this is read as the program; a scenario follows it, as in `PROGRAM.agg -s SCENARIO.toml`";
    }
    if (file.empty() && fault.message.starts_with("there is no sensor")) {
      fault.notes.push_back({.message = "the default scenario has only `source` and `target`: give your own with "
                                        "`-s FILE`, or add a sensor with `--set sensors.NAME=VALUE`"});
    }
    throw Error(std::move(fault));
  }
  for (const Diagnostic& warning : compiled.warnings) tell(warning);
  sim::Model model(std::move(scenario), compiled.program);
  warnOfMisspeltSensors(model.scenario(), *compiled.program);
  warnOfStaleMessages(model.scenario());
  return model;
}

bool isUnknownName(const Diagnostic& fault, std::string_view name) {
  return fault.message == fmt::format("unknown name `{}`", name);
}

void suggestSensor(Diagnostic& fault, const std::map<std::string, Type>& sensors) {
  for (const auto& [name, type] : sensors) {
    if (isUnknownName(fault, name) && fault.notes.empty())
      fault.hint = fmt::format("a sensor is read with `sense(\"{}\")`", name);
  }
}

Options::Reader reportInto(std::string& target, std::vector<std::string> extensions) {
  return [&target, extensions = std::move(extensions)](const std::string& text) {
    // So that a slip cannot overwrite a program or a table.
    const std::string extension = std::filesystem::path(text).extension().string();
    if (text.empty() || (!extension.empty() && std::ranges::count(extensions, extension) == 0)) {
      throw UsageError(fmt::format("expected a name that ends in {}, found `{}`", fmt::join(extensions, " or "), text));
    }
    target = text;
  };
}

void declareBindings(Options& options, std::vector<std::string>& assignments) {
  options
      .add("--bind", "HOLE=CHOICE", "Fill a hole with one of its actions, or with a policy file",
           assignmentsInto(assignments))
      .repeatable();
}

std::vector<Binding> loadBindings(const vm::Program& program, std::span<const std::string> assignments) {
  std::vector<Binding> bindings;
  for (const std::string& assignment : assignments) {
    const std::string name = assignment.substr(0, assignment.find('='));
    const auto hole = program.findHole(name);
    if (!hole) {
      std::vector<std::string> names;
      names.reserve(program.holes.size());
      for (const vm::Hole& other : program.holes) names.push_back(other.name);
      throw UsageError(fmt::format("--bind: the program reaches no hole `{}`{}", name,
                                   names.empty() ? "" : fmt::format(", only `{}`", fmt::join(names, "`, `"))));
    }
    if (std::ranges::find(bindings, *hole, &Binding::hole) != bindings.end()) {
      throw UsageError(fmt::format("--bind: the hole `{}` is bound twice", name));
    }
    bindings.push_back({*hole, loadDecider(program, program.holes[*hole], assignment.substr(name.size() + 1))});
  }
  return bindings;
}

}  // namespace shoal::cli
