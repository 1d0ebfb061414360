#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "policy/learners/learner.hpp"

namespace shoal::policy {

/// What one device did at one hole, in a round that has committed.
struct CommittedRound {
  DeviceId device = 0;
  bool isFirst = false;  ///< Since the device started.
  std::span<const vm::Step> steps;
  std::span<const std::uint64_t> reached;  ///< As for `vm::Decider::learn`.
  /// To be added to the reward of each step of the device's previous round, now that its wait is over.
  double lateReward = 0;
};

/// What a reward counts for that comes so many periods later.
inline double discountOver(double gamma, double periods) { return periods == 1 ? gamma : std::pow(gamma, periods); }

/// Plays one hole for one episode, on every device, for a learner that reads rewards.
class Agent : public vm::Decider {
 public:
  /// What the decisions so far have earned.
  struct Rewards {
    std::uint64_t count = 0;
    double sum = 0;
    Spread spread;
  };

  /// The settings must outlive it.
  explicit Agent(const LearnerSettings& settings) : settings_(&settings) {}

  void learn(DeviceId device, bool firstRound, std::span<const vm::Step> steps,
             std::span<const std::uint64_t> reached) override;
  /// `score` is what the period adds to the episode's.
  virtual void endPeriod(double score);
  virtual void endEpisode() {}

  const Rewards& rewards() const { return rewards_; }

 protected:
  /// Is given each round, with rewards that are finite. Where the score is the reward, that is at the period's end.
  virtual void observe(const CommittedRound& round) = 0;

  const LearnerSettings& settings() const { return *settings_; }
  /// As `CommittedRound::lateReward`, for a round at this time whose wait has lasted until the episode's end.
  double lastLateReward(double time) const;

 private:
  struct WaitingRound {
    DeviceId device = 0;
    bool isFirst = false;
    std::size_t steps = 0;
    std::size_t reached = 0;
  };

  void take(const CommittedRound& round);
  double rewardOfWait(const vm::Step& next) const;

  const LearnerSettings* settings_;
  Rewards rewards_;
  std::vector<double> scores_;  ///< Of each period so far.
  // The rounds that wait for this period's score, and their steps and paths one after another.
  std::vector<WaitingRound> waiting_;
  std::vector<vm::Step> waitingSteps_;
  std::vector<std::uint64_t> waitingPaths_;
};

/// Plays an episode with one agent for each trained hole.
StepReport playWithAgents(const Environment& environment, std::size_t episode,
                          std::span<const std::shared_ptr<Agent>> agents);

}  // namespace shoal::policy
