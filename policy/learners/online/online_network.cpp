#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "policy/learners/online/model.hpp"
#include "policy/learners/ppo.hpp"

namespace shoal::policy {
namespace {

/// Far smaller than the critic of a training, since it travels with the policy.
constexpr std::array<std::size_t, 1> onlineCriticHidden{4};
/// The bound on a continuous choice lies this many deviations from the policy's.
constexpr double sigmasInBound = 2;
/// The critic starts from nothing, and must keep up with a world that changes, however slowly the actor moves.
constexpr double criticRate = 0.02;
/// Fewer decisions than this wait for more.
constexpr std::size_t leastDecisions = 8;
/// The last round of a rollout teaches nothing, since what follows it is unknown.
constexpr std::size_t leastRounds = 4;
constexpr std::size_t mostQuestions = 16 * mostSamplesInUpdate;
/// The advantage of a choice within the bounds over one outside, in deviations of the return.
constexpr double pullOfBounds = 0.3;
/// An action's probability is pushed no lower, so that it can come back when the world changes.
constexpr double leastProbability = 0.02;

/// Explores within the bound. A hole with actions mostly takes the best, and the actor learns from the other times.
class BoundedRollout final : public Rollout {
 public:
  BoundedRollout(const Policy& policy, const vm::Hole& hole, std::span<const double> logSigmas, const Critic& critic,
                 const LearnerSettings& settings, std::uint64_t key)
      : Rollout(policy, logSigmas, critic, settings, mostSamplesInUpdate, key),
        network_(networkOf(policy)),
        hole_(hole),
        scales_(network_.outputScales),
        spreads_(logSigmas),
        estimator_(critic),
        pulls_(experience().decisions.width()) {}

  vm::Choice choose(const vm::Question& question) override {
    const vm::Choice choice = Rollout::choose(question);
    if (question.open && hole_.continuous && pulls_.size() < mostSamplesInUpdate)
      pullInside(question, *hole_.continuous);
    return choice;
  }

  /// More rows of `Experience::decisions`.
  const Rows& pulls() const { return pulls_; }

 private:
  /// Past the hole's bounds every choice is the same, so rewards could never bring the policy back. In a new world it
  /// often starts there. This makes up a decision that lies a little further in, and that went well.
  void pullInside(const vm::Question& question, const vm::Hole::Continuous& bounds) {
    Nums inward = outputs_;
    for (std::size_t i = 0; i < inward.size(); ++i) {
      const double chosen = question.defaults[i] + scales_[i] * outputs_[i];
      const double excess = (chosen - std::clamp(chosen, bounds.low[i], bounds.high[i])) / scales_[i];
      inward[i] -= std::clamp(excess, -std::exp(spreads_[i]), std::exp(spreads_[i]));
    }
    if (inward == outputs_) return;
    Nums row(network_.perceptron.inputCount());
    network_.encode(question.observations, row.data());
    row.insert(row.end(), inward.begin(), inward.end());
    row.insert(row.end(), {logProbability(inward, outputs_, spreads_), pullOfBounds * estimator_.scale});
    pulls_.add(row);
  }

  bool draw(std::span<const double> outputs, std::span<double> action, std::span<double> corrections) override {
    if (corrections.empty()) {
      const bool explores = random().uniform() < settings().epsilon;
      std::size_t best = 0;
      for (std::size_t i = 1; i < outputs.size(); ++i) {
        if (outputs[i] * scales_[i] > outputs[best] * scales_[best]) best = i;
      }
      action.front() = static_cast<double>(explores ? random().below(outputs.size()) : best);
      return explores;
    }
    outputs_.assign(outputs.begin(), outputs.end());
    Rollout::draw(outputs, action, corrections);
    for (std::size_t i = 0; i < corrections.size(); ++i) {
      const double bound = sigmasInBound * std::exp(spreads_[i]);
      corrections[i] = scales_[i] * (outputs[i] + std::clamp(action[i] - outputs[i], -bound, bound));
    }
    return true;
  }

  const Network& network_;
  const vm::Hole& hole_;
  std::span<const double> scales_;
  std::span<const double> spreads_;
  const Critic& estimator_;
  Nums outputs_;  ///< Of the latest decision.
  Rows pulls_;
};

/// Its one part has the actor's weights, and then `LearnedModel::critic`: the critic's weights, its centre, its scale
/// and the number of its updates. A row of experience is a 0 and a row of `Experience::decisions`, or a 1 and a row of
/// `Experience::returns`.
class OnlineNetwork final : public OnlineModel {
 public:
  OnlineNetwork(const LearnedModel& start, const vm::Hole& hole, const LearnerSettings& settings)
      : policy_(start.policy),
        hole_(hole),
        settings_(settings),
        critic_(firstCritic(policy_, onlineCriticHidden, mixText(0, policy_.hole))),
        actorOptimiser_(actor().weights.size()),
        criticOptimiser_(critic_.perceptron.weights.size()),
        waiting_(policy_) {
    for (std::size_t i = 0; hole.continuous && i < policy_.outputCount(); ++i) {
      const double halfWidth = hole.continuous->high[i] / 2 - hole.continuous->low[i] / 2;
      const double bound = 2 * settings.epsilon * (halfWidth / networkOf(policy_).outputScales[i]);
      logSigmas_.push_back(std::log(bound / sigmasInBound));
    }
    if (start.critic.empty()) return;
    ModelPart part{.values = actor().weights};
    part.values.insert(part.values.end(), start.critic.begin(), start.critic.end());
    if (!fits(part)) throw Error("the critic does not fit the policy");
    replace(part.values);
  }

  vm::Choice choose(const vm::Question& question) override {
    if (!rollout_) rollout_.emplace(policy_, hole_, logSigmas_, critic_, settings_, key_);
    if (++questions_ <= mostQuestions) return rollout_->choose(question);
    // So many questions come of rounds that keep failing. The rollout must not grow for ever.
    if (!follower_) follower_.emplace(networkOf(policy_));
    return follower_->choose(question);
  }

  void learn(DeviceId device, bool firstRound, std::span<const vm::Step> steps,
             std::span<const std::uint64_t> reached) override {
    if (!rollout_ || questions_ > mostQuestions) return;
    rollout_->learn(device, firstRound, steps, reached);
    ++rounds_;
  }

  void exploreWith(std::uint64_t key) override { key_ = key; }

  std::vector<Nums> takeExperience() override {
    if (!rollout_ || (rounds_ < leastRounds && settings_.gamma > 0 && questions_ <= mostQuestions)) return {};
    rollout_->endEpisode();
    std::vector<Nums> rows;
    const auto take = [&](double kind, const Rows& samples) {
      for (std::size_t i = 0; i < samples.size(); ++i) {
        if (!allFinite(samples[i])) continue;
        Nums& row = rows.emplace_back(1, kind);
        row.insert(row.end(), samples[i].begin(), samples[i].end());
      }
    };
    take(decisionRow, rollout_->experience().decisions);
    take(decisionRow, rollout_->pulls());
    take(returnRow, rollout_->experience().returns);
    rollout_.reset();
    follower_.reset();
    rounds_ = questions_ = 0;
    return rows;
  }

  void improve(std::span<const Nums> experience, std::uint64_t key) override {
    const Nums before = weights();
    for (const Nums& row : experience) {
      (row.front() == decisionRow ? waiting_.decisions : waiting_.returns).add(std::span(row).subspan(1));
    }
    if (waiting_.decisions.size() >= leastDecisions) improveActor(mix(key, 0));
    if (waiting_.returns.size() >= leastDecisions) {
      fitCritic(critic_, criticOptimiser_, waiting_.returns, settings_, criticRate,
                static_cast<std::size_t>(std::clamp(criticUpdates_++, 0.0, 1e9)), mix(key, 1));
      waiting_.returns = Rows(waiting_.returns.width());
    }
    if (fits({.values = weights()})) return;
    replace(before);
    actorOptimiser_ = Adam(actor().weights.size());
    criticOptimiser_ = Adam(critic_.perceptron.weights.size());
  }

  std::vector<ModelPart> parts() const override { return {{.values = weights()}}; }

  void adopt(std::span<const ModelPart> parts) override {
    if (parts.size() == 1 && fits(parts.front())) replace(parts.front().values);
  }

  bool isSound(std::span<const double> row) const override {
    if (row.empty() || !allFinite(row)) return false;
    if (row.front() == returnRow) return row.size() == 1 + waiting_.returns.width();
    if (row.front() != decisionRow || row.size() != 1 + waiting_.decisions.width()) return false;
    const double action = row[row.size() - 3];
    return policy_.continuous || isWholeBelow(action, static_cast<double>(policy_.outputCount()));
  }

  bool isSound(const ModelPart& part) const override { return fits(part); }

  LearnedModel learned() const override {
    const Nums all = weights();
    return {policy_, {all.begin() + std::ssize(actor().weights), all.end()}};
  }

 private:
  static constexpr std::size_t criticExtras = 3;
  static constexpr double decisionRow = 0;
  static constexpr double returnRow = 1;

  const Perceptron& actor() const { return networkOf(policy_).perceptron; }

  void improveActor(std::uint64_t key) {
    const double rate = std::min(settings_.learningRate, highestActorRate(settings_, logSigmas_));
    // A training standardises advantages within their batch. A device's batch is a few rounds of one trajectory, whose
    // mean and deviation depend on each action, which would bias the gradient.
    const auto weigh = [&](const DrawnAction& drawn) {
      const bool isRare = !policy_.continuous && drawn.logProbability < std::log(leastProbability);
      return isRare && drawn.advantage < 0 ? 0 : drawn.advantage / critic_.scale;
    };
    forEachActorStep(actor(), logSigmas_, waiting_.decisions, settings_, key, weigh,
                     [&](std::span<const double> gradient, std::span<const double> /*sigmaSlopes*/) {
                       actorOptimiser_.descend(networkOf(policy_).perceptron.weights, gradient, rate);
                     });
    waiting_.decisions = Rows(waiting_.decisions.width());
  }

  Nums weights() const {
    Nums all = actor().weights;
    all.insert(all.end(), critic_.perceptron.weights.begin(), critic_.perceptron.weights.end());
    all.insert(all.end(), {critic_.centre, critic_.scale, criticUpdates_});
    return all;
  }

  bool fits(const ModelPart& part) const {
    const Nums& all = part.values;
    return part.key.empty() &&
           all.size() == actor().weights.size() + critic_.perceptron.weights.size() + criticExtras && allFinite(all) &&
           all[all.size() - 2] > 0;
  }

  void replace(std::span<const double> all) {
    for (Nums* weights : {&networkOf(policy_).perceptron.weights, &critic_.perceptron.weights}) {
      std::ranges::copy(all.first(weights->size()), weights->begin());
      all = all.subspan(weights->size());
    }
    critic_.centre = all[0];
    critic_.scale = all[1];
    criticUpdates_ = all[2];
  }

  Policy policy_;
  const vm::Hole& hole_;
  const LearnerSettings& settings_;
  Nums logSigmas_;
  Critic critic_;
  double criticUpdates_ = 0;
  Adam actorOptimiser_;
  Adam criticOptimiser_;
  Experience waiting_;

  std::uint64_t key_ = 0;
  std::optional<BoundedRollout> rollout_;
  std::optional<NetworkDecider> follower_;
  std::size_t rounds_ = 0;
  std::size_t questions_ = 0;
};

}  // namespace

std::unique_ptr<OnlineModel> makeOnlineNetwork(const LearnedModel& start, const vm::Hole& hole,
                                               const LearnerSettings& settings) {
  return std::make_unique<OnlineNetwork>(start, hole, settings);
}

}  // namespace shoal::policy
