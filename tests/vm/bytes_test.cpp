#include "vm/wire/bytes.hpp"

#include <limits>
#include <utility>

#include <doctest/doctest.h>

#include "base/random.hpp"

namespace shoal::vm::testing {

TEST_CASE("the checksum has the check value of CRC-32") {
  const std::vector<std::uint8_t> digits{'1', '2', '3', '4', '5', '6', '7', '8', '9'};
  CHECK(checksum(digits) == 0xCBF43926U);
}

TEST_CASE("the checksum of any number of bytes is the one that long division gives") {
  std::vector<std::uint8_t> bytes;
  std::uint32_t remainder = ~0U;
  for (std::uint64_t size = 0; size < 200; ++size) {
    REQUIRE(checksum(bytes) == ~remainder);
    remainder ^= bytes.emplace_back(static_cast<std::uint8_t>(mix(size, 1)));
    for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1U) ^ ((remainder & 1U) != 0 ? 0xEDB88320U : 0);
  }
}

TEST_CASE("a num takes the bytes that the wire format says, and reads back") {
  const std::vector<std::pair<double, std::size_t>> sizes{
      {-62, 1}, {61, 1}, {-63, 2}, {62, 2}, {std::numeric_limits<double>::infinity(), 1}, {0.5, 9}, {1e300, 9}};
  for (const auto& [num, size] : sizes) {
    std::vector<std::uint8_t> bytes;
    ByteWriter out(bytes);
    out.num(num);
    CHECK(bytes.size() == size);
    CHECK(ByteReader(bytes).num() == num);
    bytes.pop_back();
    CHECK_THROWS_AS(ByteReader(bytes).num(), Malformed);
  }
}

}  // namespace shoal::vm::testing
