#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/core/clock.hpp"
#include "sim/models/layout.hpp"

namespace shoal::sim {

/// Where and when a device sends a message.
struct Sending {
  Point point;
  double time = 0;
  Tick tick = never;
  std::uint32_t index = 0;  ///< The sender's.
  std::uint32_t row = 0;    ///< Of the record that it sends.
};

/// A sender's index in the low 32 bits, then the row of its record in 28, and 4 that are the receiver's to use.
using SendingKey = std::int64_t;

inline SendingKey keyOf(std::uint32_t index, std::uint32_t row) { return SendingKey{row} << 32U | index; }
inline std::uint32_t indexIn(SendingKey key) { return static_cast<std::uint32_t>(key); }
inline std::uint32_t rowIn(SendingKey key) { return static_cast<std::uint32_t>(key >> 32U) & 0xFFF'FFFFU; }
/// The receiver's bits, for a number of which only the lowest four count.
inline SendingKey markOf(std::int64_t number) {
  return static_cast<SendingKey>(static_cast<std::uint64_t>(number) << 60U);
}

/// A scan reads and writes up to this many items past the end of an array.
inline constexpr std::size_t scanPadding = 8;

/// An earlier and a later sending for each rank of a grid, laid out for vectors. A sending's *place* is twice its rank,
/// and one more for the later.
///
/// The columns are cut into blocks of a fixed size, so that one address serves a scan for all twelve. Each block
/// repeats the start of the next, so a vector may be read from any rank.
class FiledSendings {
 public:
  static constexpr std::size_t blockRanks = 128;
  template <class Item>
  using Column = std::array<Item, blockRanks + scanPadding>;
  struct Columns {
    Column<double> x;
    Column<double> y;
    Column<double> time;
    Column<Tick> tick;
    Column<SendingKey> key;
    Column<double> z;
  };
  struct alignas(64) Block {
    std::array<Columns, 2> sendings;  ///< The earlier first.
  };

  void resize(std::size_t ranks, bool hasHeights) {
    blocks_.resize(ranks / blockRanks + 1);
    hasHeights_ = hasHeights;
  }
  bool hasHeights() const { return hasHeights_; }
  const Block* blocks() const { return blocks_.data(); }

  [[gnu::always_inline]] void put(std::size_t rank, const Sending& earlier, const Sending& later) {
    const auto putIn = [&](Block& block, std::size_t at) __attribute__((always_inline)) {
      write(block.sendings[0], at, earlier);
      write(block.sendings[1], at, later);
    };
    const std::size_t at = rank % blockRanks;
    putIn(blocks_[rank / blockRanks], at);
    if (at < scanPadding && rank >= blockRanks) putIn(blocks_[rank / blockRanks - 1], blockRanks + at);
  }

  [[gnu::always_inline]] Sending at(std::int64_t place) const {
    const auto rank = static_cast<std::size_t>(place >> 1);
    const Columns& all = blocks_[rank / blockRanks].sendings[place & 1];
    const std::size_t at = rank % blockRanks;
    return {{all.x[at], all.y[at], hasHeights_ ? all.z[at] : 0},
            all.time[at],
            all.tick[at],
            indexIn(all.key[at]),
            rowIn(all.key[at])};
  }
  [[gnu::always_inline]] Sending earlier(std::uint32_t rank) const { return at(2 * std::int64_t{rank}); }
  [[gnu::always_inline]] Sending later(std::uint32_t rank) const { return at(2 * std::int64_t{rank} + 1); }

 private:
  [[gnu::always_inline]] void write(Columns& columns, std::size_t at, const Sending& sending) const {
    columns.x[at] = sending.point.x;
    columns.y[at] = sending.point.y;
    if (hasHeights_) columns.z[at] = sending.point.z;
    columns.time[at] = sending.time;
    columns.tick[at] = sending.tick;
    columns.key[at] = keyOf(sending.index, sending.row);
  }

  std::vector<Block> blocks_;
  bool hasHeights_ = false;
};

}  // namespace shoal::sim
