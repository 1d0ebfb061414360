#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/engine/clock.hpp"
#include "sim/network/layout.hpp"

namespace shoal::sim {

/// Part of one period: the ticks from `from` up to `until`, counted from its start.
struct Window {
  Tick period = 0;
  Tick from = 0;
  Tick until = 0;
};

struct Firing {
  Tick offset = 0;  ///< Into the period.
  Slot slot = 0;
};

/// When the devices fire. Except under `sync`, no two ever share a tick.
class Schedule {
 public:
  Schedule(Rounds::Schedule kind, const Clock& clock, std::uint64_t seed);

  bool isPeriodic() const { return kind_ != Rounds::Schedule::Poisson; }
  /// The offset at which a periodic schedule fires this device.
  Tick phase(std::uint32_t index) const;
  /// By time, then by id. `slots` is by index, and the same in every call.
  std::span<const Firing> firings(const Window& window, std::span<const Slot> slots);

 private:
  Tick drawOffset(std::uint64_t key, std::uint32_t index) const;
  void drawFirings(Tick period, std::span<const Slot> slots);
  void sortFirings();

  Rounds::Schedule kind_;
  Clock clock_;
  std::uint64_t key_;
  std::optional<Tick> listedPeriod_;
  std::vector<Firing> firings_;
  std::vector<Firing> unsorted_;
  std::vector<std::uint32_t> bucketStart_;
};

/// An order of rounds that gives the same results as the order of their times, because each device still runs after
/// the neighbours that fire before it. Unlike that order, it stays in one part of the network for a while.
struct CausalOrder {
  struct Task {
    Slot begin = 0;
    Slot end = 0;
  };
  /// No link joins two tasks of a stage, unless all fire at once, so they can run at the same time.
  using Stage = std::vector<Task>;

  std::vector<Slot> slots;
  /// For each of `slots`. The rounds from one start up to the next do not depend on each other.
  std::vector<bool> startsWave;
  std::vector<Stage> stages;  ///< Their tasks are ranges of `slots`.
};

/// For a periodic schedule, with up to `parts` tasks in a stage.
CausalOrder causalOrder(const Layout& layout, const Schedule& schedule, std::size_t parts);

}  // namespace shoal::sim
