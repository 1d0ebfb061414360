#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace shoal::policy {

/// The keys of an experiment's `[learner]` and `[policy]`. What is left empty gets a default that suits the algorithm.
struct LearnerSettings {
  enum class Algorithm : std::uint8_t { Q, Hysteretic, Sarsa, MonteCarlo, CrossEntropy, CmaEs, Ppo, Imitation };
  enum class Model : std::uint8_t { Table, Linear, Network };
  /// What is read as the reward: the hole's own, or minus the score of the period in which the action was taken.
  enum class Reward : std::uint8_t { Hole, Score };
  /// Who explores as one: in one state, all the devices of a `Network` take the same action.
  enum class Decide : std::uint8_t { Device, Network };
  /// For how long a state's action stands once it is drawn.
  enum class Hold : std::uint8_t { Round, Episode };

  Algorithm algorithm = Algorithm::Q;
  std::size_t episodes = 1000;

  // For those that learn from a reward.
  double gamma = 0.9;
  std::optional<double> alpha = 0.1;  ///< Nothing gives sample averages.
  double beta = 0.01;                 ///< The hysteretic learner's step towards a lower value.
  double epsilon = 0.1;
  std::optional<double> epsilonDecay;  ///< The chance to explore is epsilon · exp(-episode / decay).
  double initialValue = 0;
  bool exploringStarts = false;
  Decide decide = Decide::Device;
  Hold hold = Hold::Round;

  // For the searches. `elite` and `smoothing` are cross-entropy's alone.
  std::size_t population = 32;
  std::size_t elite = 6;
  std::size_t trials = 1;  ///< Episodes for each candidate.
  double smoothing = 0.5;  ///< How far the probabilities move towards the elite's choices.

  /// Whether the experiment names its `algorithm`. If not, `CmaEs` replaces the default where a table will not do.
  bool isAlgorithmNamed = false;
  std::optional<Model> model;
  std::optional<std::vector<std::size_t>> hidden;  ///< The widths of a network's hidden layers.
  Reward reward = Reward::Hole;
  std::optional<std::size_t> validation;  ///< Episodes in each validation.
  bool balance = false;                   ///< Weighs each scenario by the inverse of its score under the default.
  /// How far CMA-ES and PPO explore at first: the deviation of a correction, over half the width of its bounds.
  std::optional<double> sigma;

  // For PPO and imitation. `lambda`, `clip` and `entropy` are PPO's alone.
  std::optional<std::size_t> batch;  ///< Episodes for each update.
  std::size_t epochs = 4;
  double learningRate = 0.003;
  double lambda = 0.95;
  double clip = 0.2;
  double entropy = 0.01;

  bool learnsTables() const { return algorithm <= Algorithm::CrossEntropy; }
  /// Whether it ranks candidates by the score, and reads nothing else.
  bool isSearch() const { return algorithm == Algorithm::CrossEntropy || algorithm == Algorithm::CmaEs; }
  bool readsRewards() const { return !isSearch() && algorithm != Algorithm::Imitation; }
  bool readsHoleReward() const { return readsRewards() && reward == Reward::Hole; }
  bool readsScoreAsReward() const { return readsRewards() && reward == Reward::Score; }
};

}  // namespace shoal::policy

namespace shoal::learn {
using LearnerSettings = policy::LearnerSettings;
}  // namespace shoal::learn
