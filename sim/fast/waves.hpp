#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace shoal::sim {

/// Puts the rounds of one window in a causal order, where that changes from window to window. As in a `CausalOrder`, a
/// *wave* is a run of rounds that do not depend on each other. Each thread has one of these.
class alignas(128) Waves {
 public:
  // The depth of a round that has not run. One that has run has the length of the longest chain that it awaited.
  static constexpr std::uint32_t unseen = ~0U - 1;
  static constexpr std::uint32_t heldUp = ~0U;  ///< It awaits a round that is not this thread's to run.

  static constexpr std::uint32_t mostDegree = 63;
  static constexpr std::uint32_t steps = 128;

  /// Rounds are numbered so that near ones have near numbers.
  struct Round {
    const std::uint32_t* awaited = nullptr;  ///< The rounds whose records it reads.
    std::uint32_t awaitedCount = 0;
    std::uint8_t degree = 0;  ///< How many neighbours it has, up to `mostDegree`.
    std::uint8_t step = 0;    ///< When it runs, in a period of so many `steps`.
  };
  /// Fills in the rounds up to `end`, or further, and returns how far that is.
  using Prepare = std::function<std::uint32_t(std::uint32_t end)>;
  /// Takes waves, one after another. A wave ends where the depth changes.
  using Visit = std::function<void(std::span<const std::uint32_t> numbers)>;

  /// Visits the rounds from `begin` up to `end` that have not run, but for those that are held up. It reads and writes
  /// only their depths. Each is prepared as late as may be, so that what it reads is still in the cache at its visit.
  void order(std::span<const Round> rounds, std::span<std::uint32_t> depths, std::uint32_t begin, std::uint32_t end,
             const Prepare& prepare, const Visit& visit);

 private:
  /// Lists the root in `block_`, after those that it awaits, and returns the greatest depth that it has given.
  std::uint32_t search(std::span<const Round> rounds, std::span<std::uint32_t> depths, std::uint32_t begin,
                       std::uint32_t end, std::uint32_t root, const Prepare& prepare);

  std::uint32_t prepared_ = 0;
  std::vector<std::uint32_t> path_ = std::vector<std::uint32_t>(1);
  std::vector<std::uint32_t> block_;
  std::vector<std::uint32_t> sorted_;
  std::vector<std::uint32_t> starts_;
};

}  // namespace shoal::sim
