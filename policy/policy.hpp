#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/network.hpp"
#include "vm/program.hpp"

namespace shoal::policy {

inline constexpr std::size_t maxPolicyBytes = std::size_t{64} << 20U;
inline constexpr std::size_t maxPolicyStates = 250'000;
/// Of JSON, arrays and objects included. It bounds the memory that reading takes.
inline constexpr std::size_t maxPolicyValues = 10'000'000;

/// What a hole does, and where that came from. Its model is `network` if it has one, and else the table of `states`.
struct Policy {
  struct State {
    std::vector<Value> observed;  ///< One for each of `observations`.
    std::uint32_t action = 0;
    /// What the learner thought of each action, and how often it took it. Either may be empty; neither decides.
    std::vector<double> values;
    std::vector<std::uint64_t> visits;
  };

  std::string hole;
  bool perNeighbour = false;
  std::vector<vm::Hole::Observation> observations;
  std::vector<std::string> actions;
  std::optional<vm::Hole::Continuous> continuous;  ///< In place of `actions`. The file keeps only a record's `type`.

  std::map<std::string, Value> params;    ///< The program's, when it was trained.
  std::optional<double> period;           ///< The seconds between rounds, when it was trained.
  std::map<std::string, Value> training;  ///< The learner and its settings.
  bool isVersion1 = false;                ///< Then it is a table, and has no room for `period`.

  std::vector<State> states;
  std::optional<Network> network;

  /// Of components, or else of actions.
  std::size_t outputCount() const { return continuous ? continuous->low.size() : actions.size(); }
};

/// `table`, `linear` or `network`.
std::string modelName(const Policy& policy);

/// A policy for the hole that always takes its default.
Policy blankPolicy(const vm::Hole& hole);

/// Reads a policy file, which has a policy for each of the holes that were trained together. Throws `shoal::Error`,
/// which names `file`, if it is damaged, newer or past a limit.
std::vector<Policy> parsePolicies(std::string_view json, const std::string& file);
std::string formatPolicies(std::span<const Policy> policies);

/// The policy of a file that was made for this hole. Throws `shoal::Error` if there is none, or at the first difference
/// in its observations or choices.
const Policy& policyFor(const vm::Hole& hole, std::span<const Policy> policies, const std::string& file);

/// A warning for each param, for the hole's bounds and for the period, if it has changed since training, since that can
/// change what the observations and choices mean.
std::vector<Diagnostic> changesSinceTraining(const Policy& policy, const vm::Hole& hole, const vm::Program& program,
                                             std::optional<double> period, const std::string& file);

/// Follows the policy, and explores nothing. Threads may share it, and a decision allocates nothing.
std::shared_ptr<vm::Decider> makeDecider(const Policy& policy);
std::vector<std::shared_ptr<vm::Decider>> makeDeciders(std::span<const Policy> policies);

/// Parses, checks against the hole, and gives the decider to bind.
std::shared_ptr<vm::Decider> loadPolicy(std::string_view json, const vm::Hole& hole, const std::string& file);

}  // namespace shoal::policy
