#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <shoal/learner_settings.hpp>

#include "policy/policy.hpp"

namespace shoal::policy {

class Table;

/// One for each trained hole, in the order of the learner's policies.
using Deciders = std::vector<std::shared_ptr<vm::Decider>>;

/// Where a learner's episodes run: a simulator, or anything else that can ask deciders and score the outcome.
class Environment {
 public:
  /// Is given what the period adds to the episode's score.
  using AfterPeriod = std::function<void(double score)>;

  virtual ~Environment() = default;
  /// Returns the score; lower is better. The same number always gives the same episode. Threads may call it at once.
  virtual double play(std::size_t episode, const Deciders& deciders, const AfterPeriod& afterPeriod) const = 0;
  /// Runs the jobs 0 to `count` - 1, perhaps at the same time.
  virtual void forEach(std::size_t count, const std::function<void(std::size_t)>& job) const = 0;
};

/// The lowest and highest of some nums.
struct Spread {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void add(double num) {
    low = std::min(low, num);
    high = std::max(high, num);
  }
  void add(const Spread& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

/// What one step of a learner played.
struct StepReport {
  std::size_t episodes = 1;
  double score = 0;                                          ///< The mean over those episodes.
  double reward = std::numeric_limits<double>::quiet_NaN();  ///< The mean over decisions, if rewards were read.
  double epsilon = 0;
  /// The range of what there was to learn from, such as the rewards. For a search it is 0 to 1 if the candidates'
  /// scores differed, and otherwise only 0.
  Spread signal;
  std::string divergence;  ///< Why the learner cannot go on, if it cannot.
};

using Numbers = std::map<std::string, std::vector<double>>;

/// All that a learner knows between two steps. Its randomness is keyed by the step, so no generator is part of it.
struct LearnerState {
  std::vector<Policy> policies;  ///< One for each trained hole.
  Numbers numbers;               ///< What the policies have no room for. Empty before the first step.
};

/// Improves the policies of one or more holes, a step at a time. All devices share each policy.
class Learner {
 public:
  virtual ~Learner() = default;
  /// Plays an episode, or a generation of them, and learns from it. Steps are numbered from 0.
  virtual StepReport step(std::size_t number, const Environment& environment) = 0;
  /// What it would deploy now.
  virtual std::vector<Policy> policies() const = 0;
  /// A learner that is made from this goes on exactly as this one would.
  virtual LearnerState state() const = 0;
  /// One for each hole, if it learns tables.
  virtual std::span<const Table> tables() const;
};

/// The settings have all their defaults filled in. `key` starts a random stream that nothing else draws from. Throws
/// `shoal::Error` if the numbers of `start` are not such a learner's.
std::unique_ptr<Learner> makeLearner(const LearnerSettings& settings, LearnerState start, std::uint64_t key);

// What several learners use.

/// How the candidates of a search did.
struct Generation {
  std::vector<double> scores;  ///< For each candidate, the sum over its trials.
  StepReport report;
};

/// All candidates play the same `trials` episodes, so that luck does not rank them, and each generation has new ones.
Generation playGeneration(const Environment& environment, std::size_t number, std::size_t trials,
                          std::span<const Deciders> candidates);

/// Copies the numbers of this name, unless there are no numbers at all. Throws `shoal::Error` if they do not fit.
void restoreNumbers(const Numbers& numbers, const std::string& name, std::span<double> target);

/// Adds the `number`-th of a series, from 0, to an average in which about the last quarter of the series counts. It
/// evens out a learner's noise, and need not know how long the series will be.
void addToAverage(std::span<double> average, std::span<const double> latest, std::size_t number);

bool allFinite(std::span<const double> nums);

/// The network of a policy that has one.
template <typename AnyPolicy>
auto& networkOf(AnyPolicy& policy) {
  return policy.network.value();  // NOLINT(bugprone-unchecked-optional-access): it throws if there is none.
}

}  // namespace shoal::policy
