#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <shoal/stepping.hpp>

#include "learn/stepping/columns.hpp"
#include "sim/simulation.hpp"

namespace shoal::learn {

/// Keeps the agents of one simulation in their slots, as the decider of the stepped hole. A rehearsal of the coming
/// period tells it who is there and what they observe. It then gives the real rounds their actions, and takes the
/// rewards.
class Roster final : public sim::Audience {
 public:
  /// The columns must outlive it. `origin` is blamed if the hole cannot be stepped after all.
  Roster(vm::Hole hole, const ObservationColumns& columns, Location origin);

  const Agents& agents() const { return agents_; }
  std::size_t slots() const { return agents_.present.size(); }
  void growTo(std::size_t slots);

  /// Empties every slot, but keeps what the last step gave.
  void clear();
  /// Forgets what the last step gave. The real rounds take these actions, which have a row for each slot.
  void beginStep(const double* actions);
  /// Throws `shoal::Error` unless the real rounds were those of the rehearsal, and their rewards finite.
  void endStep(const sim::Simulation& simulation);
  /// Gives each agent minus the period's score, in place of the hole's reward.
  void rewardScore(double score);

  void beginRehearsal(std::size_t devices);
  /// Ends the agents that have gone, and seats the new ones.
  void endRehearsal(const sim::Simulation& simulation);
  /// Truncates every slot, after a rehearsal of the period past the end.
  void endEpisode();

  /// The first observation whose string had no column, and that string.
  const std::optional<std::pair<std::string, std::string>>& unknownString() const { return unknownString_; }

  void endRound(std::size_t index, bool isFirst, bool reachedHole) override;
  vm::Choice choose(const vm::Question& question) override;
  void learn(DeviceId device, bool firstRound, std::span<const vm::Step> steps,
             std::span<const std::uint64_t> reached) override;

 private:
  static constexpr std::uint32_t noSlot = ~std::uint32_t{0};

  /// What a device did in the rehearsal.
  enum class Attendance : std::uint8_t { NoRound, MissedHole, ReachedHole, Restarted };

  struct Agent {
    DeviceId device = 0;
    DeviceId neighbour = 0;   ///< 0 unless it is a link.
    std::uint32_t index = 0;  ///< Of its device.
    std::uint32_t slot = noSlot;
    bool decides = false;

    std::pair<DeviceId, DeviceId> key() const { return {device, neighbour}; }
  };

  void hear(const vm::Question& question);
  bool isAsHeard(const vm::Question& question);
  void fail(const Error& error);
  void end(const Agent& agent, bool isTerminated);
  void empty(std::size_t slot);
  std::uint32_t slotFor(const Agent& agent);
  void show(const Agent& agent, const double* row);

  vm::Hole hole_;
  const ObservationColumns* columns_;
  Location origin_;
  std::size_t width_;       ///< Of a row of observations.
  std::size_t components_;  ///< Of a continuous choice, or else 0.
  Agents agents_;
  std::size_t firstFree_ = 0;  ///< No slot below it is empty.

  // Each list is by rising device and neighbour, which is the order in which the rounds of `sync` ask.
  std::vector<Agent> heard_;             ///< In the last rehearsal.
  std::vector<Agent> before_;            ///< Those of the step before, whether heard or sleeping.
  std::vector<Agent> sleeping_;          ///< They stay, but have no round in this period.
  std::vector<double> rows_;             ///< For each of `heard_`: its observations, then its defaults.
  std::vector<Attendance> attendances_;  ///< By index.
  std::size_t roundStart_ = 0;           ///< In `heard_`, of the round that is being rehearsed.

  const double* actions_ = nullptr;  ///< Null in a rehearsal.
  std::size_t asked_ = 0;            ///< How far the real rounds have come in `heard_`.
  std::vector<Agent> passedOver_;    ///< Those of `heard_` that had no real round.
  std::vector<double> realRow_;
  std::optional<DeviceId> unforeseen_;  ///< The first device that asked what was not heard.
  std::optional<Diagnostic> fault_;     ///< Kept until the period has run, since a round would reword it.
  std::optional<std::pair<std::string, std::string>> unknownString_;
};

}  // namespace shoal::learn
