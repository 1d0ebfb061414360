#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace shoal {

/// Asks the processor to start loading `count` items, from `items[ahead]` on. They need not exist.
template <class Item>
[[gnu::always_inline]] inline void prefetch(const Item* items, std::size_t count, std::size_t ahead = 0) {
  constexpr std::size_t cacheLine = 64;
  const auto address = std::bit_cast<std::uintptr_t>(items) + ahead * sizeof(Item);
#pragma GCC unroll 4
  for (std::size_t byte = 0; byte < count * sizeof(Item); byte += cacheLine) {
    __builtin_prefetch(std::bit_cast<const void*>(address + byte));
  }
  asm volatile("");  // Otherwise g++ finds no effect in a function that only prefetches, and drops its calls.
}

}  // namespace shoal
