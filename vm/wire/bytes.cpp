#include "vm/wire/bytes.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace shoal::vm {
namespace {

// A num starts with a varint: `binary64`, one of these, or `firstWhole` plus the position of a whole num in 0, -1, 1,
// -2, …
constexpr std::uint64_t plusInfinity = 1;
constexpr std::uint64_t minusInfinity = 2;
constexpr std::uint64_t anyNan = 3;
constexpr std::uint64_t firstWhole = 4;

constexpr double greatestWhole = 0x1p53;
constexpr std::uint64_t lastWhole = firstWhole + (std::uint64_t{1} << 54U);

}  // namespace

void appendChecksum(std::vector<std::uint8_t>& bytes) { ByteWriter(bytes).fixed(checksum(bytes), checksumBytes); }

void ByteWriter::stopReusing() {
  if (std::exchange(reused_, 0) > 0) bytes_->resize(written_);
}

[[gnu::noinline]] void ByteWriter::append(std::uint64_t value, std::size_t size) {
  stopReusing();
  written_ += size;
  for (std::size_t i = 0; i < size; ++i) bytes_->push_back(static_cast<std::uint8_t>(value >> (8 * i)));
}

[[gnu::flatten]] void ByteWriter::num(double value) {
  if (std::abs(value) <= greatestWhole) {
    const auto whole = static_cast<std::int64_t>(value);
    // Comparing bits keeps -0 out.
    if (Cell{static_cast<double>(whole)}.bits() == Cell{value}.bits()) {
      varint(firstWhole + static_cast<std::uint64_t>(whole < 0 ? (-2 * whole) - 1 : 2 * whole));
      return;
    }
  }
  if (std::isnan(value)) {
    varint(anyNan);
  } else if (std::isinf(value)) {
    varint(value > 0 ? plusInfinity : minusInfinity);
  } else {
    varint(binary64);
    fixed(std::bit_cast<std::uint64_t>(value), sizeof value);
  }
}

void ByteWriter::blob(std::span<const std::uint8_t> value) {
  varint(value.size());
  stopReusing();
  written_ += value.size();
  if (bytes_ != nullptr) bytes_->insert(bytes_->end(), value.begin(), value.end());
}

void ByteWriter::text(std::string_view value) {
  blob({reinterpret_cast<const std::uint8_t*>(value.data()), value.size()});
}

double ByteReader::shortNum(std::uint64_t code) {
  expectWellFormed(code <= lastWhole);
  switch (code) {
    case plusInfinity: return std::numeric_limits<double>::infinity();
    case minusInfinity: return -std::numeric_limits<double>::infinity();
    case anyNan: return std::numeric_limits<double>::quiet_NaN();
    default: {
      const auto position = static_cast<std::int64_t>(code - firstWhole);
      const std::int64_t whole = position % 2 == 0 ? position / 2 : -((position + 1) / 2);
      return static_cast<double>(whole);
    }
  }
}

std::string_view ByteReader::text() {
  const auto bytes = blob();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace shoal::vm
