#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "policy/learners/algebra/backpropagation.hpp"
#include "policy/learners/learner.hpp"
#include "policy/learners/sampling.hpp"

// Stochastic gradient descent, as PPO and imitation use it.
namespace shoal::policy {

/// The most samples that one update learns from. More would cost time and add little, since they come from the same
/// few episodes.
inline constexpr std::size_t mostSamplesInUpdate = 4096;

/// Rows of nums, all of one width.
class Rows {
 public:
  explicit Rows(std::size_t width) : width_(width) {}

  std::size_t size() const { return size_; }
  std::size_t width() const { return width_; }
  std::span<const double> operator[](std::size_t row) const { return {nums_.data() + row * width_, width_}; }
  /// A row to write to. If `row` is `size()`, a row of zeros is added first.
  std::span<double> edit(std::size_t row) {
    if (row == size_) nums_.resize(++size_ * width_);
    return {nums_.data() + row * width_, width_};
  }
  void add(std::span<const double> row) { std::ranges::copy(row, edit(size_).begin()); }
  void append(const Rows& more) {
    nums_.insert(nums_.end(), more.nums_.begin(), more.nums_.end());
    size_ += more.size_;
  }

 private:
  std::size_t width_;
  std::size_t size_ = 0;
  std::vector<double> nums_;
};

/// Kingma and Ba's optimiser.
class Adam {
 public:
  explicit Adam(std::size_t weights) : mean_(weights), meanSquare_(weights) {}

  void descend(std::span<double> weights, std::span<const double> gradient, double rate);

  void save(Numbers& numbers, const std::string& name) const;
  void restore(const Numbers& numbers, const std::string& name);

 private:
  double steps_ = 0;
  std::vector<double> mean_;
  std::vector<double> meanSquare_;
};

/// The learning rate of the `number`-th update. It falls as 1 / √number, which needs no knowledge of the last.
double rateOfUpdate(const LearnerSettings& settings, std::size_t number);

/// Goes through the samples `epochs` times, shuffled, and gives `use` the gradient of each minibatch's mean loss.
/// `loss` is given a sample's row in `inputs`. Of a row, the perceptron reads as many nums as it has inputs.
void forEachMinibatch(const Perceptron& perceptron, const Rows& inputs, std::size_t epochs, std::uint64_t key,
                      const LossSlopes& loss, const std::function<void(std::span<const double> gradient)>& use);

/// From the actions' scores to the logarithms of their probabilities.
void logSoftmax(std::span<const double> scores, std::span<double> logProbabilities);

/// A network under gradient descent, with the running average of its weights, which is what is deployed.
class TrainedNetwork {
 public:
  TrainedNetwork(Policy policy, const Numbers& numbers);

  const Policy& policy() const { return policy_; }
  const Network& network() const { return networkOf(policy_); }
  Policy averaged() const;

  void descend(std::span<const double> gradient, double rate);
  /// After the `number`-th update.
  void average(std::size_t number) { addToAverage(average_, network().perceptron.weights, number); }
  bool isFinite() const { return allFinite(average_); }
  void save(LearnerState& state) const;

 private:
  Policy policy_;
  Adam optimiser_;
  std::vector<double> average_;
};

}  // namespace shoal::policy
