#pragma once

#include <algorithm>
#include <span>

#include "sim/fast/filed_sendings.hpp"
#include "sim/models/motion.hpp"

namespace shoal::sim {

/// A leg that a device has left since its last round.
struct PastLeg {
  Motion::Leg leg;
  double until = 0;
};

/// Where a device has been since its last round.
struct Trail {
  std::span<const PastLeg> past;  ///< The earliest first.
  const Motion::Leg* present = nullptr;
  std::uint32_t index = 0;         ///< The device's.
  const Sending* first = nullptr;  ///< Of its last round. It is read only if there is a `past`.

  /// Where it was when the device of this index sent. Under `sync`, lower ids send before its own round steers it, and
  /// so before any bend that follows at once.
  Point whenHearing(std::uint32_t sender, Tick tick, double time) const {
    if (!past.empty() && tick == first->tick && sender < index) return first->point;
    for (const PastLeg& one : past) {
      if (time < one.until) return one.leg.at(time);
    }
    return present->at(time);
  }

  /// It holds every point between two times, but for rounding.
  [[gnu::always_inline]] Bounds between(double from, double until) const {
    Bounds bounds = Bounds::of(present->at(until));
    for (const PastLeg& one : past) {
      bounds.include(one.leg.at(from));
      from = std::max(from, std::min(one.until, until));
      bounds.include(one.leg.at(from));
    }
    bounds.include(present->at(from));
    return bounds;
  }
};

}  // namespace shoal::sim
