#pragma once

#include <cstddef>

#include <shoal/value.hpp>

#include "vm/heap.hpp"

namespace shoal::vm {

/// The cells that one element of a list, or one entry of a map, takes: at least one, so that `[(), ()]` has a size.
std::size_t stride(const Type& collection);

/// The value held by the `type.width()` cells at `cells`.
Value load(const Cell* cells, const Type& type);

/// Writes `value`, which must have that type, to `type.width()` cells.
void store(const Value& value, const Type& type, Cell* cells, Heap& heap);

}  // namespace shoal::vm
