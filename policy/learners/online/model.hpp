#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "policy/learners/learner.hpp"

namespace shoal::policy {

using Nums = std::vector<double>;

/// Whether a num that came from another device can be an index below this limit.
inline bool isWholeBelow(double num, double limit) { return num >= 0 && num < limit && num == std::floor(num); }

/// A piece of a model that devices can average: one state of a table, or a whole network, whose key is empty.
struct ModelPart {
  Nums key;
  Nums values;
};

/// What one device has learned, in a form that can be stored.
struct LearnedModel {
  Policy policy;
  Nums critic;  ///< Empty for a table, and for a network that has yet to learn on a device.
};

/// A policy that explores as it decides, and can be improved at any time. Its experience and its parts are plain nums,
/// so that an aggregate program can carry them between devices.
class OnlineModel : public vm::Decider {
 public:
  /// Starts the random stream from which it explores until the next `takeExperience`.
  virtual void exploreWith(std::uint64_t key) = 0;
  /// A row for each outcome that has become known since the last call.
  virtual std::vector<Nums> takeExperience() = 0;
  /// Learns from rows that are sound, which may be other devices'.
  virtual void improve(std::span<const Nums> experience, std::uint64_t key) = 0;

  virtual std::vector<ModelPart> parts() const = 0;
  /// Replaces these parts. Those that are not sound are passed over.
  virtual void adopt(std::span<const ModelPart> parts) = 0;

  // Whether a model like this one could have made it: it has the right shape, and what must be finite is.
  virtual bool isSound(std::span<const double> row) const = 0;
  virtual bool isSound(const ModelPart& part) const = 0;

  virtual LearnedModel learned() const = 0;
};

/// Whether a table that starts from this policy holds each return less an ordinary one. It does unless it starts with
/// the returns of a training.
bool hasCentredValues(const Policy& policy);

// `settings` and `hole` must outlive the model. The `epsilon` of the settings is the bound on exploration.

/// Q-learning. The table takes no new state once its parts have `mostNums` nums.
std::unique_ptr<OnlineModel> makeOnlineTable(const Policy& start, const LearnerSettings& settings,
                                             std::size_t mostNums);
/// PPO. Throws `shoal::Error` if the critic does not fit the policy.
std::unique_ptr<OnlineModel> makeOnlineNetwork(const LearnedModel& start, const vm::Hole& hole,
                                               const LearnerSettings& settings);

}  // namespace shoal::policy
