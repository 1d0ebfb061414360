#include "policy/learners/ppo.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "policy/learners/first_network.hpp"

namespace shoal::policy {
namespace {

constexpr std::array<std::size_t, 2> criticHidden{32, 16};
/// Exploration stays between these, in units of half the width of the bounds.
constexpr double leastSigma = 1e-3;
constexpr double mostSigma = 2;

struct Moments {
  double mean;
  double deviation;
};

Moments momentsOfLastColumn(const Rows& rows) {
  const auto count = static_cast<double>(rows.size());
  double mean = 0;
  double variance = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) mean += rows[i].back() / count;
  for (std::size_t i = 0; i < rows.size(); ++i) variance += std::pow(rows[i].back() - mean, 2) / count;
  return {mean, std::sqrt(variance)};
}

/// Moves the critic's centre and scale towards those of the returns, and changes its last weights so that its values
/// stay as they are (van Hasselt and others' PopArt).
void followReturns(Critic& critic, const Rows& returns, std::size_t number) {
  const auto [mean, deviation] = momentsOfLastColumn(returns);
  const double share = std::max(0.1, 1 / static_cast<double>(number + 1));
  const double centre = std::lerp(critic.centre, mean, share);
  const double scale = std::lerp(critic.scale, std::max({deviation, 1e-6 * std::abs(mean), 1e-100}), share);
  // The first values are a guess of 0, which is not worth keeping.
  if (number > 0) {
    std::vector<double>& weights = critic.perceptron.weights;
    const std::size_t bias = critic.perceptron.layers.back().biases;
    for (std::size_t i = bias; i < weights.size(); ++i) weights[i] *= critic.scale / scale;
    weights[bias] += (critic.centre - centre) / scale;
  }
  critic.centre = centre;
  critic.scale = scale;
}

/// All that PPO learns about one hole.
class ActorCritic {
 public:
  ActorCritic(Policy policy, const Numbers& numbers, const LearnerSettings& settings, std::uint64_t key)
      : settings_(settings),
        key_(mixText(key, policy.hole)),
        actor_(std::move(policy), numbers),
        logSigmas_(actor_.policy().continuous ? actor_.policy().outputCount() : 0,
                   std::log(settings.sigma.value_or(1))),
        sigmaOptimiser_(logSigmas_.size()),
        critic_(firstCritic(actor_.policy(), criticHidden, key_)),
        criticOptimiser_(critic_.perceptron.weights.size()) {
    restoreNumbers(numbers, named("log_sigmas"), logSigmas_);
    restoreNumbers(numbers, named("critic"), critic_.perceptron.weights);
    restoreNumbers(numbers, named("return_centre"), {&critic_.centre, 1});
    restoreNumbers(numbers, named("return_scale"), {&critic_.scale, 1});
    sigmaOptimiser_.restore(numbers, named("sigma_adam"));
    criticOptimiser_.restore(numbers, named("critic_adam"));
  }

  void save(LearnerState& state) const {
    actor_.save(state);
    state.numbers.insert({{named("log_sigmas"), logSigmas_},
                          {named("critic"), critic_.perceptron.weights},
                          {named("return_centre"), {critic_.centre}},
                          {named("return_scale"), {critic_.scale}}});
    sigmaOptimiser_.save(state.numbers, named("sigma_adam"));
    criticOptimiser_.save(state.numbers, named("critic_adam"));
  }

  const TrainedNetwork& actor() const { return actor_; }
  bool isFinite() const {
    return actor_.isFinite() && allFinite(logSigmas_) && allFinite(critic_.perceptron.weights) &&
           std::isfinite(critic_.scale);
  }

  std::shared_ptr<Rollout> rollout(std::size_t episode, std::size_t capacity) const {
    return std::make_shared<Rollout>(actor_.policy(), logSigmas_, critic_, settings_, capacity,
                                     mix(mix(key_, 0), episode));
  }

  void updateActor(const Rows& decisions, std::size_t number) {
    const double rate = rateOfUpdate(settings_, number);
    const Moments advantages = momentsOfLastColumn(decisions);
    const auto standardised = [&](const DrawnAction& drawn) {
      return advantages.deviation > 0 ? (drawn.advantage - advantages.mean) / advantages.deviation : 0;
    };
    forEachActorStep(actor_.network().perceptron, logSigmas_, decisions, settings_, mix(mix(key_, 1), number),
                     standardised, [&](std::span<const double> gradient, std::span<const double> sigmaSlopes) {
                       actor_.descend(gradient, std::min(rate, highestActorRate(settings_, logSigmas_)));
                       // Adam does not mind that these are sums, and not means.
                       sigmaOptimiser_.descend(logSigmas_, sigmaSlopes, rate);
                       for (double& x : logSigmas_) x = std::clamp(x, std::log(leastSigma), std::log(mostSigma));
                     });
    actor_.average(number);
  }

  void updateCritic(const Rows& returns, std::size_t number) {
    fitCritic(critic_, criticOptimiser_, returns, settings_, 2 * rateOfUpdate(settings_, number), number,
              mix(mix(key_, 2), number));
  }

 private:
  std::string named(const char* part) const { return actor_.policy().hole + '.' + part; }

  LearnerSettings settings_;
  std::uint64_t key_;
  TrainedNetwork actor_;
  std::vector<double> logSigmas_;  ///< For each component of a continuous choice.
  Adam sigmaOptimiser_;
  Critic critic_;
  Adam criticOptimiser_;
};

/// A step plays a batch of episodes, and then updates each hole's actor and critic on them.
class PpoLearner final : public Learner {
 public:
  PpoLearner(const LearnerSettings& settings, LearnerState start, std::uint64_t key)
      : batch_(settings.batch.value_or(1)), longestFirst_(batch_) {
    std::iota(longestFirst_.begin(), longestFirst_.end(), 0);
    for (Policy& policy : start.policies) holes_.emplace_back(std::move(policy), start.numbers, settings, key);
  }

  StepReport step(std::size_t number, const Environment& environment) override {
    std::vector<std::vector<std::shared_ptr<Rollout>>> rollouts(batch_);
    std::vector<StepReport> reports(batch_);
    environment.forEach(batch_, [&](std::size_t job) {
      const std::size_t i = longestFirst_[job];
      const std::size_t episode = number * batch_ + i;
      for (const ActorCritic& hole : holes_)
        rollouts[i].push_back(hole.rollout(episode, mostSamplesInUpdate / batch_ + 1));
      reports[i] = playWithAgents(environment, episode,
                                  std::vector<std::shared_ptr<Agent>>(rollouts[i].begin(), rollouts[i].end()));
    });
    std::ranges::stable_sort(longestFirst_, std::greater(),
                             [&](std::size_t i) { return rollouts[i].front()->length(); });

    environment.forEach(2 * holes_.size(), [&](std::size_t job) {
      ActorCritic& hole = holes_[job / 2];
      Rows Experience::* const kind = job % 2 == 0 ? &Experience::decisions : &Experience::returns;
      Rows samples = rollouts[0][job / 2]->experience().*kind;
      for (std::size_t i = 1; i < batch_; ++i) samples.append(rollouts[i][job / 2]->experience().*kind);
      if (job % 2 == 0) {
        hole.updateActor(samples, number);
      } else {
        hole.updateCritic(samples, number);
      }
    });

    StepReport report = combined(reports);
    // Rewards are no signal if every decision was the last of a truncated trajectory.
    const auto hasDecisions = [](const auto& rollout) { return rollout->experience().decisions.size() > 0; };
    if (std::ranges::none_of(rollouts, [&](const auto& each) { return std::ranges::any_of(each, hasDecisions); })) {
      report.signal = {};
    }
    if (!std::ranges::all_of(holes_, &ActorCritic::isFinite)) report.divergence = "the weights are no longer finite";
    return report;
  }

  std::vector<Policy> policies() const override {
    std::vector<Policy> policies;
    policies.reserve(holes_.size());
    for (const ActorCritic& hole : holes_) policies.push_back(hole.actor().averaged());
    return policies;
  }

  LearnerState state() const override {
    LearnerState state;
    for (const ActorCritic& hole : holes_) hole.save(state);
    return state;
  }

 private:
  static StepReport combined(std::span<const StepReport> episodes) {
    StepReport all{.episodes = episodes.size()};
    double rewards = 0;
    double rewarded = 0;
    for (const StepReport& episode : episodes) {
      all.score += episode.score / static_cast<double>(episodes.size());
      all.signal.add(episode.signal);
      if (std::isnan(episode.reward)) continue;
      rewards += episode.reward;
      ++rewarded;
    }
    if (rewarded > 0) all.reward = rewards / rewarded;
    return all;
  }

  std::size_t batch_;
  /// The places in a batch, by the length of their last episodes. A long one that started last would leave threads
  /// idle.
  std::vector<std::size_t> longestFirst_;
  std::vector<ActorCritic> holes_;
};

}  // namespace

double ppoLoss(const DrawnAction& drawn, std::span<const double> outputs, std::span<const double> logSigmas,
               const LearnerSettings& settings, std::span<double> slopes, std::span<double> sigmaSlopes) {
  const double ratio = std::exp(logProbability(drawn.action, outputs, logSigmas) - drawn.logProbability);
  const double free = ratio * drawn.advantage;
  const double clipped = std::clamp(ratio, 1 - settings.clip, 1 + settings.clip) * drawn.advantage;
  // The slope of the loss along the logarithm of the probability. Once the clip holds, there is nothing more to gain.
  const double slope = free <= clipped ? -free : 0;

  double entropy = 0;
  if (logSigmas.empty()) {
    logSoftmax(outputs, slopes);
    for (const double logP : slopes) entropy -= std::exp(logP) * logP;
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      const double logP = slopes[i];
      const double taken = i == static_cast<std::size_t>(drawn.action.front()) ? 1 : 0;
      slopes[i] = slope * (taken - std::exp(logP)) + settings.entropy * std::exp(logP) * (logP + entropy);
    }
  }
  for (std::size_t i = 0; i < logSigmas.size(); ++i) {
    const double sigma = std::exp(logSigmas[i]);
    const double z = (drawn.action[i] - outputs[i]) / sigma;
    slopes[i] = slope * z / sigma;
    sigmaSlopes[i] += slope * (z * z - 1) - settings.entropy;
    entropy += logSigmas[i];
  }
  return -std::min(free, clipped) - settings.entropy * entropy;
}

void forEachActorStep(const Perceptron& actor, std::span<const double> logSigmas, const Rows& decisions,
                      const LearnerSettings& settings, std::uint64_t key,
                      const std::function<double(const DrawnAction&)>& weigh, const ActorStep& step) {
  std::vector<double> sigmaSlopes(logSigmas.size());
  const auto loss = [&](std::size_t row, std::span<const double> outputs, std::span<double> slopes) {
    const std::span<const double> sample = decisions[row].subspan(actor.inputCount());
    DrawnAction drawn{sample.first(sample.size() - 2), sample[sample.size() - 2], sample.back()};
    drawn.advantage = weigh(drawn);
    ppoLoss(drawn, outputs, logSigmas, settings, slopes, sigmaSlopes);
  };
  forEachMinibatch(actor, decisions, settings.epochs, key, loss, [&](std::span<const double> gradient) {
    step(gradient, sigmaSlopes);
    std::ranges::fill(sigmaSlopes, 0);
  });
}

double highestActorRate(const LearnerSettings& settings, std::span<const double> logSigmas) {
  constexpr double sigmaForFullRate = 0.1;
  if (logSigmas.empty()) return settings.learningRate;
  return settings.learningRate * std::exp(std::ranges::min(logSigmas)) / sigmaForFullRate;
}

Critic firstCritic(const Policy& policy, std::span<const std::size_t> hidden, std::uint64_t key) {
  RandomStream random(mixText(key, "critic"));
  return {randomPerceptron(Critic::inputCount(policy), hidden, 1, random)};
}

void fitCritic(Critic& critic, Adam& optimiser, const Rows& returns, const LearnerSettings& settings, double rate,
               std::size_t number, std::uint64_t key) {
  if (returns.size() == 0) return;
  followReturns(critic, returns, number);
  const auto loss = [&](std::size_t row, std::span<const double> outputs, std::span<double> slopes) {
    slopes[0] = outputs[0] - (returns[row].back() - critic.centre) / critic.scale;
  };
  forEachMinibatch(
      critic.perceptron, returns, (settings.epochs + 1) / 2, key, loss,
      [&](std::span<const double> gradient) { optimiser.descend(critic.perceptron.weights, gradient, rate); });
}

std::unique_ptr<Learner> makePpoLearner(const LearnerSettings& settings, LearnerState start, std::uint64_t key) {
  return std::make_unique<PpoLearner>(settings, std::move(start), key);
}

}  // namespace shoal::policy
