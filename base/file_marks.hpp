#pragma once

#include <array>
#include <cstdint>

// The first bytes of Shoal's binary files. The readers of text know them too, to say what they were given.
namespace shoal {

/// No UTF-8 text starts so.
inline constexpr std::array<std::uint8_t, 4> imageMark{0x89, 'S', 'H', 'L'};
/// The byte of the format's version follows.
inline constexpr std::array<std::uint8_t, 4> updateMark{'S', 'H', 'U', 'P'};

}  // namespace shoal
