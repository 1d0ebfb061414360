#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace shoal::vm {

/// Thrown for bytes that no encoder writes.
struct Malformed {};

inline void expectWellFormed(bool condition) {
  if (!condition) [[unlikely]]
    throw Malformed{};
}

inline constexpr std::size_t checksumBytes = 4;
inline constexpr std::size_t longestNumBytes = 9;

/// The CRC-32 of Ethernet and zlib.
std::uint32_t checksum(std::span<const std::uint8_t> bytes);
void appendChecksum(std::vector<std::uint8_t>& bytes);
/// What stands before the checksum, if that matches.
std::optional<std::span<const std::uint8_t>> stripChecksum(std::span<const std::uint8_t> bytes);

/// Appends to a buffer or, given none, only counts.
class ByteWriter {
 public:
  ByteWriter() = default;
  explicit ByteWriter(std::vector<std::uint8_t>& bytes) : bytes_(&bytes) {}

  std::size_t written() const { return written_; }

  void byte(std::uint8_t value) {
    ++written_;
    if (bytes_ != nullptr) bytes_->push_back(value);
  }
  /// Least significant byte first.
  void fixed(std::uint64_t value, std::size_t size) {
    for (std::size_t i = 0; i < size; ++i) byte(static_cast<std::uint8_t>(value >> (8 * i)));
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
  std::vector<std::uint8_t>* bytes_ = nullptr;
  std::size_t written_ = 0;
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
    const std::uint8_t first = byte();
    return first < 0x80U ? first : longVarint(first);
  }
  /// A varint of at most `greatest`.
  std::uint64_t upTo(std::uint64_t greatest) {
    const std::uint64_t value = varint();
    expectWellFormed(value <= greatest);
    return value;
  }
  /// Every NaN comes out as the same one, which does not look like a pointer to a `Cell`.
  double num();
  std::span<const std::uint8_t> blob() { return take(varint()); }
  std::string_view text();

 private:
  std::uint64_t longVarint(std::uint8_t first);

  std::span<const std::uint8_t> rest_;
};

}  // namespace shoal::vm
