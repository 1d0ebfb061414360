#include "tools/report/colours.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace shoal::report {

std::string cssColour(Colour colour) { return fmt::format("#{:06x}", colour); }

namespace {

Colour blendOf(std::span<const Colour> stops, double share) {
  const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Colour colour = 0;
  for (const unsigned shift : {16U, 8U, 0U}) {
    const auto part = [&](std::size_t stop) { return static_cast<double>((stops[stop] >> shift) & 0xFFU); };
    colour |= static_cast<Colour>(std::lerp(part(below), part(below + 1), place - static_cast<double>(below))) << shift;
  }
  return colour;
}

}  // namespace

Colour ramp(double share) {
  static constexpr std::array<Colour, 9> stops{0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C,
                                               0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725};
  return blendOf(stops, share);
}

Colour wash(double share) { return blendOf(std::array<Colour, 3>{0xFFFFFF, 0xFDD9C4, 0xF4978E}, share); }

Look lookOf(const Reading& reading) {
  if (!reading.alive) return Look::Dead;
  if (!reading.value) return Look::Missing;
  if (reading.value->kind() != Type::Kind::Num) return Look::Coloured;
  const double num = reading.value->asNum();
  if (std::isnan(num)) return Look::NotANumber;
  if (std::isinf(num)) return num > 0 ? Look::Infinite : Look::MinusInfinite;
  return Look::Coloured;
}

Colouring::Colouring(std::span<const Reading> readings) {
  for (const Reading& reading : readings) {
    if (const Look look = lookOf(reading); look != Look::Coloured || !reading.value) {
      ++shapes[look];
    } else if (reading.value->kind() == Type::Kind::Num) {
      nums.add(reading.value->asNum());
    } else {
      ++categories[*reading.value].count;
    }
  }
  std::size_t rank = 0;
  for (auto& [value, category] : categories) category.rank = rank++;
}

void Colouring::widen(const NumRange& allNums, const std::set<Value>& allValues) {
  nums = allNums;
  if (allValues.size() > palette.size()) return;
  for (const Value& value : allValues) {
    if (value.kind() != Type::Kind::Num) categories.try_emplace(value);
  }
  std::size_t rank = 0;
  for (auto& [value, category] : categories) category.rank = rank++;
}

Colour Colouring::colourOf(const Value& value) const {
  if (value.kind() == Type::Kind::Num) return ramp(nums.share(value.asNum()));
  if (value.kind() == Type::Kind::Bool) return value.asBool() ? trueColour : falseColour;
  return palette[categories.at(value).rank % palette.size()];
}

}  // namespace shoal::report
