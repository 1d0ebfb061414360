#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/prefetch.hpp"
#include "vm/cell.hpp"

// A record's collections follow their headers, so their cells can be asked for without waiting for those. A request for
// any other address does no harm.
namespace shoal::vm {

inline constexpr std::size_t cellsInLine = 8;

/// Starts to bring into the cache what is this many cells past a collection's header.
[[gnu::always_inline]] inline void prefetchCell(Cell collection, std::size_t position) {
  const auto start = static_cast<std::uintptr_t>(collection.bits() & ~Cell::objectTag);
  prefetch(std::bit_cast<const Cell*>(start), 1, position);
}

/// The same for its header and its first cells.
[[gnu::always_inline]] inline void prefetchItems(Cell collection, std::size_t cells) {
  constexpr std::size_t mostCells = 256;  // From there on, the processor follows by itself.
  if (!collection.isObject()) return;
  for (std::size_t at = 0; at <= std::min(cells, mostCells); at += cellsInLine) prefetchCell(collection, at);
}

}  // namespace shoal::vm
