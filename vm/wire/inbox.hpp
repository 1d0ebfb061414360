#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <shoal/link.hpp>

#include "vm/machine.hpp"
#include "vm/pace.hpp"
#include "vm/wire/bytes.hpp"
#include "vm/wire/message.hpp"

namespace shoal::vm {

/// A record with the heap that it points into.
struct OwnedRecord {
  std::vector<Cell> cells;
  Heap heap;
};

/// The latest message of each neighbour of one device, decoded.
class Inbox {
 public:
  struct Rules {
    PaceRules pace;
    double replayWindow = 0;
    std::size_t maxNeighbours = 0;
    std::size_t memoryBytes = 0;  ///< For all messages together.
  };

  /// The program must outlive it.
  Inbox(const Program& program, const Rules& rules);

  const Rules& rules() const { return rules_; }
  void setMemoryBytes(std::size_t bytes) { rules_.memoryBytes = bytes; }

  /// Keeps the message, or says why not. If it is from a new neighbour, or differs from its sender's last, that is
  /// noted in `alarm`.
  std::optional<Drop> accept(const Header& header, std::span<const std::uint8_t> body, double time, const Link& link,
                             Alarm<double>& alarm);
  /// Starts to bring into the cache what `accept` and `gather` need.
  void prefetch() const;
  /// Shows what a round at this time sees. That is valid until the inbox is next used.
  void gather(double time, Neighbours& neighbours);
  /// Forgets the messages that such a round does not see.
  void expire(double time);
  std::size_t size() const { return held_.size(); }
  std::vector<DeviceId> ids() const;
  /// The earliest time at which a round would miss one of the messages; infinity with none.
  double firstDeparture() const;
  /// Whether any message that it holds says how long it lasts.
  bool hasLifetimes() const;
  bool hasHeights() const;

  void save(ByteWriter& out, bool withHeights, bool withLifetimes) const;
  /// Fills an empty inbox. Throws `Malformed`, `HeapExhausted`, or an `Error` for too many neighbours.
  /// `writer` is the program that saved it, as for `readRecordOf`.
  void load(ByteReader& in, const Program& writer, bool withHeights, bool withLifetimes);

 private:
  /// The newest message heard from a device.
  struct Heard {
    DeviceId id = 0;
    [[no_unique_address]] Stamp stamp;
    float lifetime = 0;  ///< As its message claims.
    double time = 0;
  };
  struct Held : Heard {
    Link link;

    void note(const Header& header, double arrival, const Link& over) {
      id = header.sender;
      stamp = header.stamp;
      lifetime = header.lifetime;
      time = arrival;
      link = over;
    }
  };

  Cell* record(std::size_t position) { return cells_.data() + (position * width_); }
  const Cell* record(std::size_t position) const { return cells_.data() + (position * width_); }
  std::size_t bytesAt(std::size_t position) const {
    return (width_ * sizeof(Cell)) + (hasObjects_ ? heaps_[position].usedBytes() : 0);
  }
  std::uint8_t& guessFor(DeviceId id) {
    constexpr std::uint64_t goldenRatio = 0x9E37'79B9'7F4A'7C15;
    return guesses_[(id * goldenRatio) >> 58U];
  }
  /// Null if it holds no message of this device.
  Held* search(DeviceId id);
  bool isFresh(const Heard& heard, double time) const {
    return time - heard.time <= rules_.pace.retain || isWithinLifetime(heard, time);
  }
  bool isWithinLifetime(const Heard& heard, double time) const;
  std::optional<Drop> acceptAny(Held* held, Header header, std::span<const std::uint8_t> body, double time,
                                const Link& link, Alarm<double>& alarm);
  bool makeRoom(double time);
  /// Opens a position for a new neighbour.
  void insert(std::size_t position);
  void clearSpare(std::size_t replacedBytes);
  std::optional<Drop> decodeToSpare(std::span<const std::uint8_t> body, std::size_t replacedBytes);
  void takeSpare(std::size_t position, std::size_t replacedBytes);
  void remember(const Heard& heard);
  static void saveHeard(ByteWriter& out, const Heard& heard);
  static Heard loadHeard(ByteReader& in, const Heard* before);

  const Program* program_;
  std::size_t width_;
  bool hasObjects_;  ///< Whether a message can hold a string, a collection or a table.
  bool hasOnlyNums_;
  Rules rules_;
  // By rising id. They are few blocks of memory, since a device's inbox is seldom in the cache when it is needed.
  std::vector<Held> held_;
  std::vector<Cell> cells_;
  std::vector<Heap> heaps_;  ///< Only if it `hasObjects_`.
  /// By a hash of an id: its position when it was last looked for, which is nearly always still right.
  std::array<std::uint8_t, 64> guesses_{};
  std::size_t heldBytes_ = 0;
  OwnedRecord spare_;  ///< A message is decoded here, so that a bad one harms nothing.
  std::vector<const Cell*> records_;
  std::vector<Cell> columns_;
  std::vector<Heard> departed_;  ///< Those whose messages have expired, by rising id.
};

/// It is inlined for the usual message: a few nums, from a known neighbour, that wake nobody. Such a message takes no
/// more room than the last, and setting up for any other would take longer than reading it.
[[gnu::always_inline]] inline std::optional<Drop> Inbox::accept(const Header& header,
                                                                std::span<const std::uint8_t> body, double time,
                                                                const Link& link, Alarm<double>& alarm) {
  const std::size_t guess = guessFor(header.sender);
  Held* held = guess < held_.size() && held_[guess].id == header.sender ? &held_[guess] : search(header.sender);
  const bool isUsual = hasOnlyNums_ && held != nullptr && header.stamp > held->stamp && !alarm.listensAt(time) &&
                       heldBytes_ <= rules_.memoryBytes;
  if (!isUsual) return acceptAny(held, header, body, time, link, alarm);
  if (!decodeNums(*program_, body, spare_.cells.data())) return Drop::Corrupt;
  Cell* to = record(static_cast<std::size_t>(held - held_.data()));
  for (const Cell cell : spare_.cells) *to++ = cell;
  held->note(header, time, link);
  return std::nullopt;
}

}  // namespace shoal::vm
