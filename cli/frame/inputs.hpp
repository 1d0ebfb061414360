#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/frame/command.hpp"
#include "sim/simulation.hpp"
#include "tools/shared/inputs.hpp"

// The options that several commands share, and what they load.
namespace shoal::cli {

/// `-s`, `--set` and `--seed`.
struct ScenarioOptions {
  std::string file;  ///< Empty for the default scenario.
  std::vector<std::string> overrides;
  std::optional<std::uint64_t> seed;
  std::vector<std::string> learnedHoles;  ///< For the command to set: those that devices are to learn.

  void declare(Options& options);
  void declareWithoutSeed(Options& options);
  sim::Scenario load() const;
  /// Loads the scenario, compiles the program for it, and tells the warnings, or adds them to `found` if given. If it
  /// then throws the program's first error, it adds the others too.
  sim::CompiledScenario compile(lang::Source program, std::vector<Diagnostic>* found = nullptr) const;
};

/// Says what `[vary]` has drawn, if anything.
void tellDraws(const sim::Scenario& scenario);

/// `--bind`.
void declareBindings(Options& options, std::vector<std::string>& assignments);
/// `--threads`. It stays 0 for one on each core.
void declareThreads(Options& options, unsigned& threads);

}  // namespace shoal::cli
