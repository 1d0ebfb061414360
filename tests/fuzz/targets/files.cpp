// The targets that read a user's files: scenarios, networks, traces, maps and policies.
#include <algorithm>
#include <cmath>

#include "io/settings/settings.hpp"
#include "policy/policy.hpp"
#include "sim/simulation.hpp"
#include "tests/fuzz/targets/targets.hpp"
#include "tests/scratch_folder.hpp"

namespace shoal::fuzz {
namespace {

/// A few periods, with limits that keep them quick.
void simulate(sim::Scenario scenario) {
  scenario.limits = {.devices = 300, .links = 10'000, .memoryBytes = std::size_t{256} << 20U};
  scenario.params.clear();
  const lang::Compiled compiled = api::compile(
      {.name = "program.agg",
       .text =
           R"(output("velocity", vector(1, 0, 1)); share(0) { d => if (sense("source", false)) 0 else self(d) + 1 } +
                  sumHood(nbr(1) * nbrRange() + nbrLag()))"},
      sim::compileOptions(scenario));
  const double end = std::min(scenario.duration, 3 * scenario.rounds.period);
  sim::Simulation simulation(sim::CompiledScenario(std::move(scenario), compiled.program));
  simulation.runUntil(end);
  simulation.sample();
}

void simulateNetwork(const ScratchFolder& folder, const std::string& keys) {
  simulate(sim::parseScenario("[network]\nlayout = 'file'\n" + keys, folder.nameOf("scenario.toml")));
}

/// A file asks for these by words that it can hold in a comment.
std::string spaceKeysFor(std::string_view input) {
  const auto keyIf = [&](const char* word, const char* key) {
    return input.find(word) != std::string_view::npos ? key : "";
  };
  return std::string(keyIf("3D", "dimensions = 3\n")) + keyIf("degrees", "coordinates = 'degrees'\n") +
         keyIf("one way", "directed = true\n");
}

/// `keys` go on from `[network]`, and name the input `input`.
void simulateWith(std::string_view input, const std::string& keys) {
  const ScratchFolder folder;
  folder.write("input", input);
  simulate(sim::parseScenario("[network]\n" + spaceKeysFor(input) + keys, folder.nameOf("scenario.toml")));
}

/// At any depth, and also in a key of `[vary]`, which may have quotes and spaces anywhere.
bool mayNameFile(const io::Setting& setting) {
  std::string key = setting.key();
  std::erase_if(key, [](char letter) { return letter == '"' || letter == ' '; });
  if (key.ends_with("path") || (key.ends_with("links") && setting.kind() != io::Setting::Kind::Whole)) return true;
  if (setting.kind() == io::Setting::Kind::Table) return std::ranges::any_of(setting.entries(), mayNameFile);
  return setting.kind() == io::Setting::Kind::Array && std::ranges::any_of(setting.items(), mayNameFile);
}

/// Asks once for each of a few nums. The empty string and `false` are the num 0.
void decideWith(const policy::Policy& policy) {
  const auto decider = policy::makeDecider(policy);
  for (const double num : {0.0, -1e300, HUGE_VAL, std::nan("")}) {
    std::vector<vm::Cell> observations;
    for (const auto& observation : policy.observations) {
      observations.push_back(vm::Cell::checked(observation.type == Type::num() ? num : 0));
    }
    std::vector<double> corrections(policy.continuous ? policy.outputCount() : 0);
    const vm::Choice choice = decider->choose({.observations = observations, .corrections = corrections});
    require(choice.action < policy.outputCount(), "a policy takes one of its actions");
  }
}

}  // namespace

void runScenario(std::string_view input) {
  if (mayNameFile(io::Setting::parse(std::string(input), "scenario.toml"))) {
    throw Error("a made-up path is not opened; each kind of file has a target of its own");
  }
  simulate(sim::parseScenario(std::string(input)));
}

/// After a form feed comes a table of links, which with nothing before it is the whole network.
void runTable(std::string_view input) {
  const ScratchFolder folder;
  const std::size_t split = input.find('\f');
  folder.write("devices.csv", input.substr(0, split));
  if (split != std::string_view::npos) folder.write("links.csv", input.substr(split + 1));
  std::string keys = split == 0 ? "" : "path = 'devices.csv'\n";
  if (split != std::string_view::npos) keys += "links = 'links.csv'\n";
  if (split == std::string_view::npos || (split > 0 && split % 2 == 0)) keys += "range = 2\n";
  simulateNetwork(folder, keys + spaceKeysFor(input));
}

void runGraphml(std::string_view input) {
  const ScratchFolder folder;
  folder.write("network.graphml", input);
  simulateNetwork(folder, "path = 'network.graphml'\n" + spaceKeysFor(input));
}

/// A table, or GPX.
void runTrace(std::string_view input) { simulateWith(input, "range = 2\n[mobility]\nmodel = 'trace'\npath = 'input'"); }

/// The program steers those walkers that have had a round.
void runStreets(std::string_view input) {
  simulateWith(input,
               "layout = 'random'\ndevices = 9\nrange = 2\n[mobility]\nmodel = 'streets'\npath = 'input'\nspeed = 9");
}

void runObstacles(std::string_view input) {
  simulateWith(input,
               "columns = 5\nrows = 5\n[[obstacles]]\npath = 'input'\n"
               "[[mobility]]\nwhere = 'id < 9'\nmodel = 'waypoint'\nspeed = 2\n[[mobility]]\nmodel = 'program'");
}

void runReadings(std::string_view input) {
  simulateWith(input, "[signals.level]\npath = 'input'\n[metrics]\nlevel = 'level'");
}

void runPolicy(std::string_view input) {
  const std::vector<policy::Policy> policies = policy::parsePolicies(input, "policy.json");
  for (const policy::Policy& policy : policies) decideWith(policy);
  const std::string text = policy::formatPolicies(policies);
  try {
    require(policy::formatPolicies(policy::parsePolicies(text, "again.json")) == text, "a policy reads back the same");
  } catch (const Error&) {
    require(false, "a policy that was written can be read");
  }
}

}  // namespace shoal::fuzz
