#pragma once

#include <span>
#include <string>
#include <vector>

#include <shoal/simulation.hpp>

#include "cli/frame/command.hpp"
#include "tools/shared/inputs.hpp"

namespace shoal::cli {

/// `--learn` and its companions, which `node` and `run` share.
class LearningFlags {
 public:
  void declare(Options& options);
  /// Throws `UsageError` for a companion without `--learn`.
  void check() const;

  std::string hole;  ///< Empty if nothing is learned.
  OnlineOptions online;
  std::string policyFile;

 private:
  std::string companion_;  ///< The last that was given.
};

/// What those flags do in a simulation.
class SimulatedLearning : public LearningFlags {
 public:
  /// Checks the flags, and names the hole for the compiler.
  void prepare(std::vector<std::string>& learnedHoles) const;
  /// Binds the holes. The one that is learned starts from the policy that it is bound to.
  void start(sim::Simulation& simulation, const vm::Program& program, std::span<const tools::Binding> bindings) const;
  /// That of the first device that is alive, if it was asked for.
  void savePolicy(const sim::Simulation& simulation) const;
};

}  // namespace shoal::cli
