#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "vm/cell.hpp"

namespace shoal::vm {

/// Where NaN stands among the nums. -0 equals 0 in all three.
enum class NanOrder : std::uint8_t {
  Last,       ///< The total order of keys, `sort`, observations and `min`.
  First,      ///< For `max`, where it must lose too.
  Unordered,  ///< For `==` and `<`.
};

/// Thrown when a `Meter` runs out.
struct StepsExhausted {};

/// The steps that a round may still take.
struct Meter {
  std::uint64_t left = 0;

  void charge(std::uint64_t steps) {
    if (steps > left) [[unlikely]]
      throw StepsExhausted{};
    left -= steps;
  }
};

/// Collections can share their parts, so comparing small ones can be long work: `meter`, if given, bounds it.
std::partial_ordering compareObjects(Cell a, Cell b, NanOrder nan, Meter* meter);

inline std::partial_ordering compare(Cell a, Cell b, NanOrder nan = NanOrder::Last, Meter* meter = nullptr) {
  const auto order = a.num <=> b.num;
  // Objects are NaNs to the processor, so ordinary nums need no further test.
  return order == std::partial_ordering::unordered ? compareObjects(a, b, nan, meter) : order;
}

/// Lexicographic, over two rows of `width` cells.
inline std::partial_ordering compare(const Cell* a, const Cell* b, std::size_t width, NanOrder nan = NanOrder::Last,
                                     Meter* meter = nullptr) {
  for (std::size_t i = 0; i < width; ++i) {
    if (const auto order = compare(a[i], b[i], nan, meter); order != 0) return order;
  }
  return std::partial_ordering::equivalent;
}

}  // namespace shoal::vm
