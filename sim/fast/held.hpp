#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "sim/core/mail.hpp"
#include "sim/fast/antenna.hpp"

namespace shoal::sim {

struct NoVector {};

/// A message that a moving device holds. Lists of these are most of what a round reads and writes, so they are small.
template <class Vector>
struct Held {
  static constexpr std::uint32_t periods = 16;

  std::uint32_t from = 0;  ///< The sender's index.
  /// The upper half of its `SendingKey`. The mark is the period of the first round that will not see it, modulo
  /// `periods`.
  std::uint32_t rowAndMark = 0;
  double range = 0;
  [[no_unique_address]] Vector vector;

  std::uint32_t row() const { return rowIn(keyOf(from, rowAndMark)); }
  std::uint32_t expiry() const { return rowAndMark >> 28U; }
};

/// Makes the lists of held messages, on one thread.
template <class Vector>
class Merger {
 public:
  explicit Merger(std::size_t devices) : stamps_(devices) {}

  /// Writes what a round sees to `all`, by rising id, and returns the count: what its device held `before` or had
  /// `inTransit` then, unless that has expired, and what has been sent and has arrived since. `onHeard` is given the
  /// keys of those. What is in transit now follows, uncounted. As in `Inbox::receive`, arithmetic stands where a branch
  /// would be natural.
  [[gnu::always_inline]] std::uint32_t merge(std::span<const Held<Vector>> before,
                                             std::span<const Held<Vector>> inTransit, const Antenna& antenna,
                                             std::size_t listener, Held<Vector>* all, Tick period,
                                             const auto& onHeard) {
    if (nextStamp_ >= 1U << 31U) [[unlikely]] {
      std::ranges::fill(stamps_, 0);
      nextStamp_ = 1;
    }
    std::uint32_t* stamps = stamps_.data();
    const std::uint32_t firstStamp = nextStamp_;
    const auto present = static_cast<std::uint32_t>(period) % Held<Vector>::periods;
    std::uint32_t known = 0;
    for (const Held<Vector>& held : before) {
      const auto stays = static_cast<std::uint32_t>(held.expiry() != present);
      stamps[held.from] = (firstStamp + known) * stays;
      all[known] = held;
      known += stays;
    }

    std::uint32_t count = known;
    const auto placeOf = [&](std::uint32_t sender) __attribute__((always_inline)) {
      // An older stamp wraps round to a great number.
      const std::uint32_t at = std::min(stamps[sender] - firstStamp, count);
      count += static_cast<std::uint32_t>(at == count);
      return at;
    };
    for (const Held<Vector>& held : inTransit) {
      if (held.expiry() == present) continue;
      const std::uint32_t at = placeOf(held.from);
      stamps[held.from] = firstStamp + at;
      all[at] = held;
    }
    nextStamp_ += count;

    const SendingKey* keys = antenna.keys();
    const double* ranges = antenna.ranges();
    const auto write = [&](Held<Vector>& held, SendingKey key, std::size_t i) __attribute__((always_inline)) {
      held.from = indexIn(key);
      held.rowAndMark = static_cast<std::uint32_t>(key >> 32U);
      held.range = ranges[i];
      if constexpr (std::is_same_v<Vector, FlatVector>) held.vector = {antenna.vector(i).x, antenna.vector(i).y};
      if constexpr (std::is_same_v<Vector, Point>) held.vector = antenna.vector(i);
    };
    const std::size_t late = antenna.firstInTransit(listener);
    for (std::size_t i = antenna.start(listener); i < late; ++i) {
      const SendingKey key = keys[i];
      onHeard(key);
      write(all[placeOf(indexIn(key))], key, i);
    }
    sortNewSenders(std::span(all, count), known);
    for (std::size_t i = late; i < antenna.end(listener); ++i) write(all[count + i - late], keys[i], i);
    return count;
  }

 private:
  /// By the sender's index: its place in the list at hand, counted from a stamp that rises with each list.
  std::vector<std::uint32_t> stamps_;
  std::uint32_t nextStamp_ = 1;
};

}  // namespace shoal::sim
