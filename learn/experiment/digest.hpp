#pragma once

#include <cstdint>
#include <string_view>

#include "vm/random.hpp"

namespace shoal::learn {

/// Adds text to a hash that is the same on every machine and in every version, since files store it.
constexpr std::uint64_t mixText(std::uint64_t key, std::string_view text) {
  for (const char byte : text) key = vm::mix(key, static_cast<unsigned char>(byte));
  return vm::mix(key, text.size());
}

}  // namespace shoal::learn
