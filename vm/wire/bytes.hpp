#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "vm/cell.hpp"

namespace shoal::vm {

/// Thrown for bytes that no encoder writes.
struct Malformed {};

inline void expectWellFormed(bool condition) {
  if (!condition) [[unlikely]]
    throw Malformed{};
}

inline constexpr std::size_t checksumBytes = 4;
inline constexpr std::size_t longestNumBytes = 9;
/// Starts a num that is written as its 64 bits.
inline constexpr std::uint64_t binary64 = 0;

/// The CRC-32 of Ethernet and zlib.
std::uint32_t checksum(std::span<const std::uint8_t> bytes);
void appendChecksum(std::vector<std::uint8_t>& bytes);

/// Appends to a buffer or, given none, only counts.
class ByteWriter {
 public:
  ByteWriter() = default;
  explicit ByteWriter(std::vector<std::uint8_t>& bytes) : bytes_(&bytes) {}

  /// Writes over what the buffer holds before it appends, which is quicker. The caller cuts it to what was `written`.
  static ByteWriter over(std::vector<std::uint8_t>& bytes) {
    ByteWriter writer(bytes);
    writer.reused_ = bytes.size();
    return writer;
  }

  std::size_t written() const { return written_; }

  void byte(std::uint8_t value) { fixed(value, 1); }
  /// Least significant byte first.
  void fixed(std::uint64_t value, std::size_t size) {
    if (bytes_ == nullptr) {
      written_ += size;
      return;
    }
    if (written_ + size > reused_) return append(value, size);
    std::uint8_t* to = bytes_->data() + written_;
    written_ += size;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < size; ++i) to[i] = static_cast<std::uint8_t>(value >> (8 * i));
  }
  /// Seven bits to a byte (LEB128).
  void varint(std::uint64_t value) {
    for (; value >= 0x80U; value >>= 7U) byte(static_cast<std::uint8_t>(value | 0x80U));
    byte(static_cast<std::uint8_t>(value));
  }
  /// Exact, and short for whole nums and infinities.
  void num(double value);
  /// The size, then the bytes.
  void blob(std::span<const std::uint8_t> value);
  void text(std::string_view value);

 private:
  void append(std::uint64_t value, std::size_t size);
  void stopReusing();

  std::vector<std::uint8_t>* bytes_ = nullptr;
  std::size_t written_ = 0;
  std::size_t reused_ = 0;  ///< How many bytes there are to write over.
};

/// Reads what a `ByteWriter` wrote. Each function throws `Malformed` rather than read past the end.
class ByteReader {
 public:
  explicit ByteReader(std::span<const std::uint8_t> bytes) : rest_(bytes) {}

  std::span<const std::uint8_t> rest() const { return rest_; }

  std::span<const std::uint8_t> take(std::uint64_t size) {
    expectWellFormed(size <= rest_.size());
    const auto taken = rest_.first(static_cast<std::size_t>(size));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }
  std::uint8_t byte() { return take(1).front(); }
  std::uint64_t fixed(std::size_t size) {
    const auto bytes = take(size);
    std::uint64_t value = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < size; ++i) value |= std::uint64_t{bytes[i]} << (8 * i);
    return value;
  }
  std::uint64_t varint() {
    std::uint64_t value = byte();
    if (value < 0x80U) return value;
    value &= 0x7FU;
    for (unsigned shift = 7;; shift += 7) {
      const std::uint64_t next = byte();
      expectWellFormed(next != 0 && (shift < 63 || next == 1));
      value |= (next & 0x7FU) << shift;
      if (next < 0x80U) return value;
    }
  }
  /// A varint of at most `greatest`.
  std::uint64_t upTo(std::uint64_t greatest) {
    const std::uint64_t value = varint();
    expectWellFormed(value <= greatest);
    return value;
  }
  /// Every NaN comes out as the same one, which does not look like a pointer to a `Cell`.
  double num() {
    const std::uint64_t code = varint();
    return code == binary64 ? Cell::checked(std::bit_cast<double>(fixed(sizeof(double)))).num : shortNum(code);
  }
  std::span<const std::uint8_t> blob() { return take(varint()); }
  std::string_view text();

 private:
  static double shortNum(std::uint64_t code);

  std::span<const std::uint8_t> rest_;
};

/// What stands before the checksum, if that matches.
inline std::optional<std::span<const std::uint8_t>> stripChecksum(std::span<const std::uint8_t> bytes) {
  if (bytes.size() <= checksumBytes) return std::nullopt;
  const auto content = bytes.first(bytes.size() - checksumBytes);
  if (ByteReader(bytes.last(checksumBytes)).fixed(checksumBytes) != checksum(content)) return std::nullopt;
  return content;
}

}  // namespace shoal::vm
