#include "cli/frame/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include <shoal/diagnostic_code.hpp>

#include "io/console.hpp"
#include "io/usage.hpp"

namespace shoal::cli {
namespace {

/// How to give a program the sensors that the default scenario lacks.
std::string scenarioAdvice(const std::filesystem::path& program) {
  const std::filesystem::path beside = std::filesystem::path(program).replace_extension(".toml");
  if (std::error_code ignored; std::filesystem::exists(beside, ignored)) {
    return fmt::format("did you mean to add `-s {}`?", printable(beside.string()));
  }
  return "give your own with `-s FILE`, or add a sensor with `--set sensors.NAME=VALUE`";
}

}  // namespace

void ScenarioOptions::declareWithoutSeed(Options& options) {
  options.add("-s,--scenario", "FILE", "The network and what happens to it (default: a 10 by 10 grid)", into(file));
  options.add("--set", "KEY=VALUE", "Override a key of the scenario, as in network.range=2", assignmentsInto(overrides))
      .repeatable();
}

void ScenarioOptions::declare(Options& options) {
  declareWithoutSeed(options);
  options.add("--seed", "N", "Override the scenario's seed", wholeInto(seed));
}

sim::Scenario ScenarioOptions::load() const {
  const sim::Scenario scenario = file.empty() ? sim::defaultScenario(overrides) : sim::loadScenario(file, overrides);
  return scenario.withSeed(seed.value_or(scenario.seed));
}

sim::CompiledScenario ScenarioOptions::compile(lang::Source program, std::vector<Diagnostic>* found) const {
  sim::Scenario scenario = load();
  const std::string advice = scenarioAdvice(program.name);
  const auto explain = [&](Diagnostic fault) {
    tools::suggestSensor(fault, scenario.sensorTypes);
    if (file.empty() && fault.code == DiagnosticCode::UnknownSensor) {
      fault.notes.push_back({.message = "the default scenario has only `source` and `target`: " + advice});
    }
    return fault;
  };
  lang::Options options = sim::compileOptions(scenario);
  options.trainedHoles = learnedHoles;
  options.trainsOnDevices = true;
  lang::Compiled compiled;
  try {
    compiled = api::compile(program, options);
  } catch (const Error& error) {
    Diagnostic first = explain(error.diagnostic());
    if (program.name.ends_with(".toml")) {
      first.hint = "this is read as the program; a scenario follows it, as in `PROGRAM.agg -s SCENARIO.toml`";
    } else if (found != nullptr && first.code != DiagnosticCode::LimitExceeded) {
      const lang::Analysis all = lang::analyse(std::move(program), options);
      for (std::size_t i = 1; i < all.errors.size(); ++i) found->push_back(explain(all.errors[i]));
      found->insert(found->end(), all.warnings.begin(), all.warnings.end());
    }
    throw Error(std::move(first));
  }
  const auto warn = [&](const Diagnostic& warning) {
    found != nullptr ? found->push_back(warning) : io::tell(warning);
  };
  for (const Diagnostic& warning : compiled.warnings) warn(warning);
  sim::CompiledScenario result(std::move(scenario), compiled.program);
  for (const Diagnostic& warning : result.warnings()) warn(warning);
  return result;
}

void tellDraws(const sim::Scenario& scenario) {
  if (scenario.drawn.empty()) return;
  io::tell(printable(fmt::format("note: the seed {} draws {}", scenario.seed, fmt::join(scenario.drawn, ", "))) + '\n');
}

void declareBindings(Options& options, std::vector<std::string>& assignments) {
  options
      .add("--bind", "HOLE=CHOICE", "Fill a hole with one of its actions, or with a policy file",
           assignmentsInto(assignments))
      .repeatable();
}

void declareThreads(Options& options, unsigned& threads) {
  options.add("--threads", "N", "Use up to N threads (default: one for each core); the results are the same",
              [&threads](const std::string& text) { threads = static_cast<unsigned>(io::parseWhole(text, 0, 1024)); });
}

}  // namespace shoal::cli
