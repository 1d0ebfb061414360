#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <doctest/doctest.h>
#include <shoal/shoal.hpp>

#include "io/files.hpp"
#include "tests/errors.hpp"
#include "vm/wire/bytes.hpp"

namespace shoal {

using Bytes = std::vector<std::uint8_t>;

inline doctest::String toString(const Value& value) { return value.toString().c_str(); }

inline Bytes copyOf(std::span<const std::uint8_t> bytes) { return {bytes.begin(), bytes.end()}; }

/// With the checksum put right, as if the sender had meant every byte.
inline Bytes resealed(Bytes bytes) {
  bytes.resize(bytes.size() - vm::checksumBytes);
  vm::appendChecksum(bytes);
  return bytes;
}

/// The bytes of a file in tests/fixtures.
inline Bytes fixture(const std::string& name) {
  const std::string bytes = io::readFile("tests/fixtures/" + name, 1U << 20U, "fixture");
  return {bytes.begin(), bytes.end()};
}

/// The message of a new device after one round.
inline Bytes firstMessage(const Program& program, DeviceId id, const DeviceOptions& options = {.epoch = 1}) {
  Device device(program, id, options);
  device.run(0);
  return copyOf(device.message());
}

}  // namespace shoal

#define CHECK_FAULT(expression, words)                               \
  do {                                                               \
    const std::string fault = ::shoal::errorOf([&] { expression; }); \
    CHECK_MESSAGE(fault.find(words) != std::string::npos, fault);    \
  } while (false)
