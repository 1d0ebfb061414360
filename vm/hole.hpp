#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <shoal/value.hpp>

#include "vm/cell.hpp"

namespace shoal::vm {

/// What a hole shows when it is reached. A hole that decides for each neighbour asks once for each.
struct Question {
  DeviceId device = 0;
  std::optional<DeviceId> neighbour;
  /// One cell for each of `Hole::observations`, valid during the call. -0 is given as 0, and every NaN as one.
  std::span<const Cell> observations;
  /// The hole's `when`. Only the trained hole asks where it is false, to show the state; the default is then taken.
  bool open = true;
};

/// The form that an observation has in a `Question`.
inline Cell asObserved(Cell cell) { return cell.isObject() ? cell : Cell::checked(cell.num + 0.0); }

struct Choice {
  std::uint32_t action = 0;
  std::uint32_t state = 0;  ///< The decider's own number for these observations. It comes back in the `Step`.
};

/// One question of the trained hole, with what came of it.
struct Step {
  std::uint64_t place = 0;  ///< Tells apart the calls of the hole and the keyed scopes around them; stable over rounds.
  std::optional<DeviceId> neighbour;
  Choice choice;
  bool open = true;
  double reward = 0;
};

/// What a hole is bound to: a fixed action, a policy, a learner or a host's callback.
class Decider {
 public:
  virtual ~Decider() = default;
  /// An exception, or an action that the hole lacks, fails the round.
  virtual Choice choose(const Question& question) = 0;
  /// Whether asking leaves no trace, so that a question may be put twice, or out of turn.
  virtual bool isPure() const { return false; }
  /// Called on the trained hole's decider after every round that succeeds, even with no steps. The next state of a
  /// step is in the device's following call, at the same place and neighbour, unless that one is a `firstRound`.
  virtual void learn(DeviceId /*device*/, bool /*firstRound*/, std::span<const Step> /*steps*/) {}
};

class FixedAction final : public Decider {
 public:
  explicit FixedAction(std::uint32_t action) : action_(action) {}
  Choice choose(const Question& /*question*/) override { return {.action = action_}; }
  bool isPure() const override { return true; }

 private:
  std::uint32_t action_;
};

struct Hole {
  struct Observation {
    std::string name;
    Type type;  ///< A num, bool or string.
  };

  std::string name;
  std::vector<Observation> observations;
  std::vector<std::string> actions;  ///< The first is the default.
  bool perNeighbour = false;
  bool hasReward = false;
  bool inLibrary = false;
  /// The policy that a library hole comes bound to. Threads share it.
  std::shared_ptr<Decider> shipped;
};

}  // namespace shoal::vm
