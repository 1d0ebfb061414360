#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include <shoal/value.hpp>

#include "tools/report/num_range.hpp"

// The colours of pages and pictures. Readers with any common colour blindness can tell them apart.
namespace shoal::report {

/// 0xRRGGBB.
using Colour = std::uint32_t;

std::string cssColour(Colour colour);

/// Okabe and Ito's palette.
inline constexpr std::array<Colour, 8> palette{0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7,
                                               0x56B4E9, 0xD55E00, 0x000000, 0xF0E442};
inline constexpr Colour falseColour = 0xC5CCD6;
inline constexpr Colour trueColour = 0xD55E00;

/// Viridis, by van der Walt and Smith, from dark at 0 to light at 1.
Colour ramp(double share);
/// For a background, from white at 0 to a light red at 1, on which every colour of the ramp can be seen.
Colour wash(double share);

/// SVG paths about a unit circle, for the devices' shapes. The first is the circle itself, and the last is for any
/// value that has none of its own.
inline constexpr std::array formPaths{
    "",
    "M-.9 -.9H.9V.9H-.9Z",
    "M1.3 0L-.9 1.15V-1.15Z",
    "M-.4 -1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2V-.4H-.4Z",
    "M0 -1.4L.4 -.5L1.35 -.4L.6 .25L.85 1.15L0 .7L-.85 1.15L-.6 .25L-1.35 -.4L-.4 -.5Z",
    "M-1.2 -.5H1.2V.5H-1.2Z"};
/// The first twelve outlines differ in shape or in colour.
inline constexpr std::array outlinePaths{"M-.85 -.85H.85V.85H-.85Z", "M0 -1.15L1.15 0L0 1.15L-1.15 0Z",
                                         "M-1.1 0L-.5 -1H.5L1.1 0L.5 1H-.5Z"};
inline constexpr std::array<Colour, 4> outlineColours{0xCC79A7, 0xD55E00, 0x000000, 0x56B4E9};

/// What a device shows at one moment.
struct Reading {
  bool alive = true;
  std::optional<Value> value;
};

/// All but the first are drawn as shapes of their own, not as colours.
enum class Look : std::uint8_t { Coloured, Infinite, MinusInfinite, NotANumber, Missing, Dead };
inline constexpr std::array lookNames{"", "infinity", "-infinity", "NaN", "no value", "dead"};

Look lookOf(const Reading& reading);

/// Colours for the readings of a network: the ramp for nums, and the palette for anything else.
struct Colouring {
  struct Category {
    std::size_t count = 0;
    std::size_t rank = 0;
  };

  explicit Colouring(std::span<const Reading> readings);

  /// Takes the scale of a whole run, and its categories if each can have a colour of its own.
  void widen(const NumRange& allNums, const std::set<Value>& allValues);
  /// For one of the values whose look is `Coloured`.
  Colour colourOf(const Value& value) const;

  NumRange nums;
  std::map<Value, Category> categories;
  std::map<Look, std::size_t> shapes;  ///< How many readings have each look that is not `Coloured`.
};

}  // namespace shoal::report
