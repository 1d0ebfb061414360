#include "policy/learners/first_network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "vm/convert.hpp"

namespace shoal::policy {
namespace {

constexpr std::size_t sampledInEpisode = 1000;
constexpr std::size_t mostStringValues = 32;
/// The default action's head start, so that a small change to the weights alters few decisions.
constexpr double defaultActionBias = 0.1;

std::vector<double> outputScalesOf(const Policy& policy) {
  std::vector<double> scales(policy.outputCount(), 1);
  for (std::size_t i = 0; policy.continuous && i < scales.size(); ++i) {
    scales[i] = policy.continuous->high[i] / 2 - policy.continuous->low[i] / 2;
  }
  return scales;
}

/// Takes the default, or strays a little from it, and keeps a sample of what it observes.
class ObservationSampler final : public vm::Decider {
 public:
  ObservationSampler(const Policy& policy, bool strays, std::uint64_t key)
      : policy_(&policy),
        scales_(outputScalesOf(policy)),
        strays_(strays),
        random_(mix(key, 0)),
        reservoir_(sampledInEpisode, mix(key, 1)) {}

  vm::Choice choose(const vm::Question& question) override {
    if (!question.open) return {};
    if (const auto row = reservoir_.admit()) {
      rows_.resize(reservoir_.size());
      rows_[*row].clear();
      for (std::size_t i = 0; i < question.observations.size(); ++i) {
        rows_[*row].push_back(vm::load(&question.observations[i], policy_->observations[i].type));
      }
    }
    if (!strays_) return {};
    for (std::size_t i = 0; i < question.corrections.size(); ++i) {
      question.corrections[i] = 0.1 * scales_[i] * random_.gaussian();
    }
    const bool isRandom = !policy_->continuous && random_.uniform() < 0.3;
    return {.action = isRandom ? static_cast<std::uint32_t>(random_.below(scales_.size())) : 0};
  }

  const std::vector<std::vector<Value>>& rows() const { return rows_; }

 private:
  const Policy* policy_;
  std::vector<double> scales_;
  bool strays_;
  RandomStream random_;
  Reservoir reservoir_;
  std::vector<std::vector<Value>> rows_;
};

Encoding commonestStrings(std::span<const Value> observed) {
  std::map<std::string, std::size_t> counts;
  for (const Value& value : observed) ++counts[value.asString()];
  Encoding encoding{.isString = true};
  for (const auto& entry : counts) encoding.values.push_back(entry.first);
  std::ranges::stable_sort(encoding.values, std::greater(), [&](const std::string& text) { return counts.at(text); });
  encoding.values.resize(std::min(counts.size(), mostStringValues));
  return encoding;
}

Encoding measure(std::span<const Value> observed, const Type& type) {
  if (type == Type::string()) return commonestStrings(observed);
  std::vector<double> nums;
  nums.reserve(observed.size());
  for (const Value& value : observed) nums.push_back(type == Type::num() ? value.asNum() : value.asBool() ? 1 : 0);
  return measureNums(std::move(nums));
}

}  // namespace

Encoding measureNums(std::vector<double> nums) {
  // Past this, a square would overflow.
  std::erase_if(nums, [](double num) { return !(std::abs(num) < 1e150); });
  if (nums.empty()) return {};
  std::ranges::sort(nums);
  const auto quantile = [&](double share) {
    return nums[static_cast<std::size_t>(std::lround(share * static_cast<double>(nums.size() - 1)))];
  };
  // Differences this small are only rounding.
  const double rounding = std::max(1e-9 * std::abs(quantile(0.5)), 1e-100);

  // The mean and the deviation, once the tails have been pulled in.
  double low = quantile(0.05);
  double high = quantile(0.95);
  if (const double middleHalf = quantile(0.75) - quantile(0.25); middleHalf > rounding) {
    low = std::max(low, quantile(0.25) - 3 * middleHalf);
    high = std::min(high, quantile(0.75) + 3 * middleHalf);
  }
  if (high - low > rounding) {
    const auto count = static_cast<double>(nums.size());
    double mean = 0;
    double variance = 0;
    for (const double num : nums) mean += std::clamp(num, low, high) / count;
    for (const double num : nums) variance += std::pow(std::clamp(num, low, high) - mean, 2) / count;
    return {.centre = mean, .scale = std::sqrt(variance)};
  }

  // Nearly always one value: a usual departure from it is to give an input of 2.
  const double usual = quantile(0.5);
  for (double& num : nums) num = std::abs(num - usual);
  std::erase_if(nums, [&](double departure) { return departure <= rounding; });
  std::ranges::sort(nums);
  return {.centre = usual, .scale = nums.empty() ? std::max(std::abs(usual), 1.0) : quantile(0.5) / 2};
}

Perceptron randomPerceptron(std::size_t inputs, std::span<const std::size_t> hidden, std::size_t outputs,
                            RandomStream& random) {
  Perceptron perceptron(inputs, hidden, outputs);
  for (const Perceptron::Layer& layer : std::span(perceptron.layers).first(hidden.size())) {
    // A unit's sum then has a deviation of about 1, which is where softsign bends.
    const double deviation = 1 / std::sqrt(static_cast<double>(layer.inputs + 1));
    for (std::size_t i = layer.biases; i < layer.end(); ++i) perceptron.weights[i] = deviation * random.gaussian();
  }
  return perceptron;
}

Network firstNetwork(const Policy& policy, std::vector<Encoding> encodings, std::span<const std::size_t> hidden,
                     RandomStream& random) {
  const std::size_t inputs = inputCount(encodings);
  if (std::max(inputs, policy.outputCount()) > maxLayerWidth) {
    throw Error(fmt::format("a network for the hole `{}` needs {} inputs and {} outputs, but the limit of each is {}",
                            policy.hole, inputs, policy.outputCount(), maxLayerWidth),
                {}, "a num or a bool is one input, and a string one for each of its values");
  }
  Perceptron perceptron = randomPerceptron(inputs, hidden, policy.outputCount(), random);
  if (!policy.continuous) perceptron.weights[perceptron.layers.back().biases] = defaultActionBias;
  return {std::move(encodings), std::move(perceptron), outputScalesOf(policy)};
}

std::vector<std::size_t> addFirstNetworks(std::span<Policy> policies, std::span<const std::size_t> hidden,
                                          const Environment& environment, std::size_t episodes, std::uint64_t key) {
  std::vector<std::vector<std::shared_ptr<ObservationSampler>>> runs(2 * episodes);
  environment.forEach(runs.size(), [&](std::size_t run) {
    for (const Policy& policy : policies) {
      runs[run].push_back(
          std::make_shared<ObservationSampler>(policy, run >= episodes, mixText(mix(key, run), policy.hole)));
    }
    environment.play(run % episodes, {runs[run].begin(), runs[run].end()}, {});
  });

  std::vector<std::size_t> decisions(policies.size());
  RandomStream random(mixText(key, "weights"));
  for (std::size_t hole = 0; hole < policies.size(); ++hole) {
    Policy& policy = policies[hole];
    for (const auto& samplers : runs) decisions[hole] += samplers[hole]->rows().size();
    std::vector<Encoding> encodings;
    for (std::size_t i = 0; i < policy.observations.size(); ++i) {
      std::vector<Value> observed;
      for (const auto& samplers : runs) {
        for (const std::vector<Value>& row : samplers[hole]->rows()) observed.push_back(row[i]);
      }
      encodings.push_back(measure(observed, policy.observations[i].type));
    }
    policy.network = firstNetwork(policy, std::move(encodings), hidden, random);
  }
  return decisions;
}

}  // namespace shoal::policy
