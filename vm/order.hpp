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

std::partial_ordering compareObjects(Cell a, Cell b, NanOrder nan);

inline std::partial_ordering compare(Cell a, Cell b, NanOrder nan = NanOrder::Last) {
  const auto order = a.num <=> b.num;
  // Objects are NaNs to the processor, so ordinary nums need no further test.
  return order == std::partial_ordering::unordered ? compareObjects(a, b, nan) : order;
}

/// Lexicographic, over two rows of `width` cells.
inline std::partial_ordering compare(const Cell* a, const Cell* b, std::size_t width, NanOrder nan = NanOrder::Last) {
  for (std::size_t i = 0; i < width; ++i) {
    if (const auto order = compare(a[i], b[i], nan); order != 0) return order;
  }
  return std::partial_ordering::equivalent;
}

}  // namespace shoal::vm
