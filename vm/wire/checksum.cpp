// The CRC-32, here rather than from a library, so that the runtime links none. A device works out one for each message
// that it gets, which by tables would take longer than decoding it.

#include <array>
#include <utility>

#include "vm/wire/bytes.hpp"

#if defined(__x86_64__) && !defined(SHOAL_RUNTIME_ONLY) && __has_include(<hwy/highway.h>)
#define SHOAL_FOLDS_CHECKSUMS
#define HWY_COMPILE_ONLY_STATIC
#define HWY_IS_DEBUG_BUILD 0
#define HWY_BASELINE_TARGETS (HWY_SSE4 | HWY_SCALAR | HWY_EMU128)
#include <hwy/highway.h>
#endif

namespace shoal::vm {
namespace {

/// A remainder is a polynomial whose highest term is its lowest bit. This multiplies it by a power of x.
constexpr std::uint32_t timesPowerOfX(std::uint32_t remainder, int power) {
  for (; power > 0; --power) remainder = (remainder >> 1U) ^ ((remainder & 1U) * 0xEDB88320U);
  return remainder;
}

/// Tables take a machine word at each step, so a microcontroller keeps half as many.
constexpr std::size_t crcStep = sizeof(std::size_t);

/// Table k advances the remainder over a byte that has k more after it.
constexpr auto crcTables = [] {
  std::array<std::array<std::uint32_t, 256>, crcStep> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) table[byte] = remainder = timesPowerOfX(remainder, 8);
  }
  return tables;
}();

[[gnu::noinline]] std::uint32_t checksumByTables(std::span<const std::uint8_t> bytes) {
  std::uint32_t crc = ~0U;
  const auto take = [&]<std::size_t... At>(std::index_sequence<At...> /*positions*/) {
    constexpr std::size_t size = sizeof...(At);
    const std::uint32_t first = crc ^ static_cast<std::uint32_t>(ByteReader(bytes).fixed(4));
    crc = (crcTables[size - 1 - At][At < 4 ? (first >> (At % 4 * 8)) & 0xFFU : bytes[At]] ^ ...);
    bytes = bytes.subspan(size);
  };
  while (bytes.size() >= crcStep) take(std::make_index_sequence<crcStep>());
  if (bytes.size() >= 4) take(std::make_index_sequence<4>());
  for (const std::uint8_t byte : bytes) crc = (crc >> 8U) ^ crcTables[0][(crc ^ byte) & 0xFFU];
  return ~crc;
}

}  // namespace
}  // namespace shoal::vm

#ifdef SHOAL_FOLDS_CHECKSUMS
// The method is that of Gopal and others, "Fast CRC computation for generic polynomials using PCLMULQDQ instruction".
HWY_BEFORE_NAMESPACE();
namespace shoal::vm {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr std::size_t blockBytes = 16;

/// What a carry-less product needs, to multiply by this power of x.
constexpr std::uint64_t foldingFactor(int power) { return std::uint64_t{timesPowerOfX(1U << 31U, power)} << 1U; }

constexpr std::uint64_t polynomial = foldingFactor(32) | 1U;
/// The low 64 bits of its carry-less product with the polynomial are 1.
constexpr std::uint64_t inversePolynomial = [] {
  std::uint64_t inverse = 0;
  std::uint64_t rest = 1;
  for (unsigned bit = 0; bit < 64; ++bit) {
    if ((rest >> bit & 1U) == 0) continue;
    inverse |= std::uint64_t{1} << bit;
    rest ^= polynomial << bit;
  }
  return inverse;
}();

/// Read from an offset, it moves the bytes of a block towards either end, and fills up with zeros.
constexpr auto byteShifts = [] {
  std::array<std::uint8_t, 3 * blockBytes> indexes{};
  indexes.fill(0x80);
  for (std::size_t i = 0; i < blockBytes; ++i) indexes[blockBytes + i] = static_cast<std::uint8_t>(i);
  return indexes;
}();

/// For at least a block. Each block is *folded* onto the next: it is replaced by what leaves the same remainder there.
std::uint32_t checksumByFolding(std::span<const std::uint8_t> bytes) {
  const hn::Full128<std::uint8_t> asBytes;
  const hn::Full128<std::uint64_t> asWords;
  static constexpr std::array<std::uint64_t, 2> oneBlockOn{foldingFactor(128 + 32), foldingFactor(128 - 32)};
  static constexpr std::array<std::uint64_t, 2> firstFourBytes{0xFFFF'FFFF, 0};
  const auto factors = hn::LoadU(asWords, oneBlockOn.data());

  auto block =
      hn::Xor(hn::BitCast(asWords, hn::LoadU(asBytes, bytes.data())), hn::LoadU(asWords, firstFourBytes.data()));
  std::size_t done = blockBytes;
  for (; done + blockBytes <= bytes.size(); done += blockBytes) {
    block = hn::Xor3(hn::CLMulLower(block, factors), hn::CLMulUpper(block, factors),
                     hn::BitCast(asWords, hn::LoadU(asBytes, &bytes[done])));
  }

  // The bytes that are left push as many out of the block's front, into a block before it.
  const std::size_t left = bytes.size() - done;
  const auto toFront = hn::LoadU(asBytes, &byteShifts[blockBytes + left]);
  const auto pushedOut =
      hn::BitCast(asWords, hn::TableLookupBytesOr0(hn::BitCast(asBytes, block), hn::LoadU(asBytes, &byteShifts[left])));
  const auto moved = hn::TableLookupBytesOr0(hn::BitCast(asBytes, block), toFront);
  const auto end = hn::LoadU(asBytes, bytes.last(blockBytes).data());
  const auto last = hn::BitCast(asWords, hn::IfThenElse(hn::Eq(toFront, hn::Set(asBytes, 0x80)), end, moved));

  // The first three of those four words are folded onto the last, which leaves 96 bits.
  static constexpr std::array<std::uint64_t, 2> ontoLastWord{foldingFactor(192 + 32), foldingFactor(128 + 32)};
  const auto lastFactors = hn::LoadU(asWords, ontoLastWord.data());
  constexpr std::uint64_t oneWordOn = foldingFactor(64 + 32);
  block = hn::Xor(hn::Xor(hn::CLMulLower(pushedOut, lastFactors), hn::CLMulUpper(pushedOut, lastFactors)),
                  hn::Xor(hn::CLMulLower(last, hn::Set(asWords, oneWordOn)), hn::ShiftRightBytes<8>(asWords, last)));
  // Adding the multiple of the polynomial that clears the first 64 leaves the remainder.
  const auto quotient = hn::CLMulLower(block, hn::Set(asWords, inversePolynomial));
  block = hn::Xor(block, hn::CLMulLower(quotient, hn::Set(asWords, polynomial)));
  return ~static_cast<std::uint32_t>(hn::GetLane(hn::ShiftRightBytes<8>(asWords, block)));
}

}  // namespace
}  // namespace shoal::vm
HWY_AFTER_NAMESPACE();
#endif

namespace shoal::vm {

std::uint32_t checksum(std::span<const std::uint8_t> bytes) {
#ifdef SHOAL_FOLDS_CHECKSUMS
  if (bytes.size() >= blockBytes && __builtin_cpu_supports("pclmul") && __builtin_cpu_supports("sse4.2")) {
    return checksumByFolding(bytes);
  }
#endif
  return checksumByTables(bytes);
}

}  // namespace shoal::vm
