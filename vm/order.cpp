#include "vm/order.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace shoal::vm {

std::partial_ordering compareObjects(Cell a, Cell b, NanOrder nan, Meter* meter) {
  if (!a.isObject() && !b.isObject()) {
    if (nan == NanOrder::Unordered) return std::partial_ordering::unordered;
    const auto order = std::isnan(a.num) <=> std::isnan(b.num);
    return nan == NanOrder::Last ? order : 0 <=> order;
  }
  if (!a.isObject() || !b.isObject()) return a.isObject() <=> b.isObject();
  const std::size_t common = std::min(a.object()->size, b.object()->size);
  if (a.object()->isText != 0) {
    if (meter != nullptr) meter->charge(1 + common / 64);
    return a.text() <=> b.text();
  }
  if (meter != nullptr) meter->charge(1 + common / 4);
  if (a.object()->isSet != 0 && std::memcmp(a.object()->data, b.object()->data, common * sizeof(Cell)) == 0) {
    return a.object()->size <=> b.object()->size;
  }
  const auto order = compare(a.items().data(), b.items().data(), common, nan, meter);
  return order != 0 ? order : a.object()->size <=> b.object()->size;
}

}  // namespace shoal::vm
