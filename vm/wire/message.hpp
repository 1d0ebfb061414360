#pragma once

#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "vm/heap.hpp"
#include "vm/program.hpp"
#include "vm/wire/bytes.hpp"

namespace shoal::vm {

/// The bytes that device `sender` sends for this record, with the header and the checksum.
/// Throws `shoal::Error` if its scopes nest too deeply to be sent.
std::size_t messageSize(const Program& program, const Cell* record, DeviceId sender = 0, float lifetime = 0);

struct MessageSizes {
  std::size_t least = 0;
  std::optional<std::size_t> greatest;  ///< None if it holds a string, a collection or a keyed scope.
};

/// Bounds on the size of every message of the program, from devices with ids up to `highestId`.
MessageSizes messageSizes(const Program& program, DeviceId highestId = maxDeviceId);

/// Equal for two programs if each can read the other's messages.
std::uint32_t messageFingerprint(const Program& program);

/// Orders the messages of one sender.
struct Stamp {
  std::uint64_t epoch = 0;  ///< Rises at each boot.
  std::uint32_t sequence = 0;

  auto operator<=>(const Stamp&) const = default;
};

/// The high four bits mark a message, and the low four are the format's version.
inline constexpr std::uint8_t formatByte = 0xA1;
inline constexpr std::uint8_t formatByteWithLifetime = 0xA2;

inline constexpr std::size_t epochBytes = 6;
inline constexpr std::uint64_t maxEpoch = (std::uint64_t{1} << (8 * epochBytes)) - 1;

struct Header {
  std::uint32_t fingerprint = 0;
  DeviceId sender = 0;
  Stamp stamp;
  float lifetime = 0;  ///< In seconds. With 0 the message does not say, and has version 1.
};

/// Replaces `bytes` with the message, as docs/wire-format.md describes it.
void encodeMessage(const Program& program, const Header& header, const Cell* record, std::vector<std::uint8_t>& bytes);

/// It has no `std::optional`, which the compiler would not keep in registers.
struct OpenedMessage {
  /// `Damaged` bytes may also be cut short, or no message at all. Only one of `ThisVersion` has the other members.
  enum class State : std::uint8_t { Damaged, OtherVersion, ThisVersion };

  State state = State::Damaged;
  Header header;
  std::span<const std::uint8_t> body;
};

[[gnu::always_inline]] inline OpenedMessage openMessage(std::span<const std::uint8_t> bytes) try {
  constexpr std::uint8_t markMask = 0xF0;
  if (!stripChecksum(bytes)) return {};
  ByteReader in(bytes.first(bytes.size() - checksumBytes));
  const std::uint8_t format = in.byte();
  if (format != formatByte && format != formatByteWithLifetime) {
    return {(format & markMask) == (formatByte & markMask) ? OpenedMessage::State::OtherVersion
                                                           : OpenedMessage::State::Damaged};
  }
  Header header;
  ByteReader start(in.take(sizeof header.fingerprint + epochBytes + sizeof header.stamp.sequence));
  header.fingerprint = static_cast<std::uint32_t>(start.fixed(sizeof header.fingerprint));
  header.stamp.epoch = start.fixed(4);
  header.stamp.epoch |= start.fixed(epochBytes - 4) << 32U;  // In two parts, each of which is one load.
  header.stamp.sequence = static_cast<std::uint32_t>(start.fixed(sizeof header.stamp.sequence));
  header.sender = in.upTo(maxDeviceId);
  if (format == formatByteWithLifetime) {
    header.lifetime = std::bit_cast<float>(static_cast<std::uint32_t>(in.fixed(sizeof header.lifetime)));
    expectWellFormed(header.lifetime > 0);
  }
  return {OpenedMessage::State::ThisVersion, header, in.rest()};
} catch (const Malformed&) {
  return {};
}

/// Fills `recordWidth()` cells, those that are not sent with zero. Throws `Malformed` or `HeapExhausted`.
void decodeBody(const Program& program, std::span<const std::uint8_t> body, Cell* record, Heap& heap);

/// Whether each place that the program sends holds one num, as in most programs.
bool sendsOnlyNums(const Program& program);
/// `decodeBody` for such a program, which leaves alone the cells that are not sent. False if the body is malformed.
[[gnu::always_inline]] inline bool decodeNums(const Program& program, std::span<const std::uint8_t> body,
                                              Cell* record) try {
  ByteReader in(body);
  for (const Place& place : program.layouts.front().places) {
    if (place.sent) record[place.slot] = {in.num()};
  }
  return in.rest().empty();
} catch (const Malformed&) {
  return false;
}

}  // namespace shoal::vm
