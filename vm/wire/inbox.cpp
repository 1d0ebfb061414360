#include "vm/wire/inbox.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include <shoal/diagnostic.hpp>

#include "base/prefetch.hpp"
#include "vm/wire/migration.hpp"
#include "vm/wire/same_record.hpp"

namespace shoal::vm {
namespace {

/// How many departed devices are remembered, for each neighbour that is allowed.
constexpr std::size_t departedPerNeighbour = 4;

/// A heap keeps its memory when it is cleared. Only small ones are reused, or senders could leave a large one behind
/// each short message.
constexpr std::size_t reusableBytes = 4096;

/// A device that may have only this many neighbours takes the room for them at once. Growing by steps would leave gaps
/// that a microcontroller cannot afford.
constexpr std::size_t fewNeighbours = 16;
/// Ids, ranges, lags, and the three components of vectors.
constexpr std::size_t neighbourColumns = 6;

template <typename Entries>
auto positionOf(Entries& entries, DeviceId id) {
  return std::ranges::lower_bound(entries, id, {}, [](const auto& entry) { return entry.id; });
}

template <typename Entries>
auto* findEntry(Entries& entries, DeviceId id) {
  const auto position = positionOf(entries, id);
  return position != entries.end() && position->id == id ? &*position : nullptr;
}

/// Further on, the processor follows by itself.
template <typename Item>
[[gnu::always_inline]] inline void prefetchStart(const std::vector<Item>& items, std::size_t count) {
  constexpr std::size_t mostBytes = 1024;
  const std::size_t wanted = std::min(count, mostBytes / sizeof(Item));
  prefetch(items.data(), wanted);
  prefetch(items.data(), 1, wanted);  // They need not start where a cache line does.
}

template <typename Item>
void reserveMore(std::vector<Item>& items, std::size_t more) {
  if (items.size() + more > items.capacity()) items.reserve(items.size() + std::max(more, items.size() / 2));
}

}  // namespace

Inbox::Inbox(const Program& program, const Rules& rules)
    : program_(&program),
      width_(program.recordWidth()),
      hasObjects_(!messageSizes(program).greatest),
      hasOnlyNums_(sendsOnlyNums(program)),
      rules_(rules),
      spare_{std::vector<Cell>(width_), {}},
      columns_(fieldBlock) {}

void Inbox::insert(std::size_t position) {
  const auto before = static_cast<std::ptrdiff_t>(position);
  // Room is found first, so that running out of memory leaves the messages as they were.
  reserveMore(held_, 1);
  reserveMore(cells_, width_);
  records_.resize(held_.size() + 1);
  columns_.resize((neighbourColumns * records_.size()) + fieldBlock);
  if (hasObjects_) heaps_.emplace(heaps_.begin() + before);
  held_.emplace(held_.begin() + before);
  cells_.insert(cells_.begin() + (before * static_cast<std::ptrdiff_t>(width_)), width_, Cell{});
}

[[gnu::noinline]] Inbox::Held* Inbox::search(DeviceId id) {
  Held* held = findEntry(held_, id);
  if (held != nullptr) guessFor(id) = static_cast<std::uint8_t>(held - held_.data());
  return held;
}

[[gnu::noinline]] bool Inbox::isWithinLifetime(const Heard& heard, double time) const {
  // An age that equals the lifetime but for rounding is still within it.
  const double rounding = 4 * std::numeric_limits<double>::epsilon() * std::max(std::abs(time), std::abs(heard.time));
  return time - heard.time <= rules_.pace.keeps(heard.lifetime) + rounding;
}

void Inbox::clearSpare(std::size_t replacedBytes) {
  const std::size_t taken = heldBytes_ - replacedBytes + (width_ * sizeof(Cell));
  if (taken > rules_.memoryBytes) throw HeapExhausted{};
  spare_.heap.clear(rules_.memoryBytes - taken);
}

void Inbox::takeSpare(std::size_t position, std::size_t replacedBytes) {
  std::ranges::copy(spare_.cells, record(position));
  if (hasObjects_) heaps_[position].swap(spare_.heap);
  if (spare_.heap.usedBytes() > reusableBytes) spare_.heap = Heap();
  heldBytes_ = heldBytes_ - replacedBytes + bytesAt(position);
}

bool Inbox::makeRoom(double time) {
  if (rules_.maxNeighbours <= fewNeighbours) {
    held_.reserve(rules_.maxNeighbours);
    cells_.reserve(rules_.maxNeighbours * width_);
    heaps_.reserve(hasObjects_ ? rules_.maxNeighbours : 0);
    records_.reserve(rules_.maxNeighbours);
    columns_.reserve((neighbourColumns * rules_.maxNeighbours) + fieldBlock);
  }
  if (held_.size() >= rules_.maxNeighbours) expire(time);
  return held_.size() < rules_.maxNeighbours;
}

std::optional<Drop> Inbox::decodeToSpare(std::span<const std::uint8_t> body, std::size_t replacedBytes) {
  try {
    clearSpare(replacedBytes);
    decodeBody(*program_, body, spare_.cells.data(), spare_.heap);
    return std::nullopt;
  } catch (const Malformed&) {
    spare_.heap = Heap();
    return Drop::Corrupt;
  } catch (const HeapExhausted&) {
    spare_.heap = Heap();
    return Drop::Oversized;
  }
}

[[gnu::noinline]] std::optional<Drop> Inbox::acceptAny(Held* held, Header header, std::span<const std::uint8_t> body,
                                                       double time, const Link& link, Alarm<double>& alarm) {
  const bool isNew = held == nullptr;
  const Heard* last = isNew ? findEntry(departed_, header.sender) : held;
  if (last != nullptr && header.stamp <= last->stamp &&
      (isFresh(*last, time) || time - last->time <= rules_.replayWindow)) {
    return Drop::Replayed;
  }
  if (isNew && !makeRoom(time)) return Drop::Crowded;
  const auto position =
      static_cast<std::size_t>(isNew ? positionOf(held_, header.sender) - held_.begin() : held - held_.data());
  const std::size_t replacedBytes = isNew ? 0 : bytesAt(position);
  if (const auto drop = decodeToSpare(body, replacedBytes)) return drop;

  if (alarm.listensAt(time) &&
      (isNew || !isFresh(*held, time) || !sameRecord(*program_, Places::Sent, record(position), spare_.cells.data()))) {
    alarm.noteChange(time);
  }
  if (isNew) {
    insert(position);
    if (findEntry(departed_, header.sender) != nullptr) departed_.erase(positionOf(departed_, header.sender));
  }
  held_[position].note(header, time, link);
  takeSpare(position, replacedBytes);
  return std::nullopt;
}

void Inbox::prefetch() const {
  prefetchStart(spare_.cells, 0);
  prefetchStart(held_, held_.size());
  prefetchStart(cells_, cells_.size());
  prefetchStart(records_, held_.size());
  prefetchStart(columns_, held_.size());
}

void Inbox::gather(double time, Neighbours& neighbours) {
  const std::size_t column = held_.size();
  const Cell** records = records_.data();
  Cell* ranges = columns_.data();
  Cell* ids = ranges + column;
  Cell* lags = ids + column;
  Cell* xs = lags + column;
  Cell* ys = xs + column;
  Cell* zs = ys + column;
  const auto forEachFresh = [&, width = width_, retain = rules_.pace.retain](const auto& visit)
                                __attribute__((always_inline)) {
                                  std::size_t count = 0;
                                  const Cell* cells = cells_.data();
                                  for (const Held& held : held_) {
                                    if (time - held.time <= retain || isWithinLifetime(held, time)) [[likely]]
                                      visit(count++, held, cells);
                                    cells += width;
                                  }
                                  return count;
                                };
  const std::size_t count = forEachFresh([=](std::size_t i, const Held& held, const Cell* cells) {
    records[i] = cells;
    ranges[i] = {held.link.range};
  });
  if (const Uses& uses = program_->uses; uses.ids || uses.lags) {
    forEachFresh([=](std::size_t i, const Held& held, const Cell* /*cells*/) {
      ids[i] = {static_cast<double>(static_cast<std::int64_t>(held.id))};
      lags[i] = {std::max(time - held.time, 0.0)};
    });
  }
  if (program_->uses.vectors) {
    forEachFresh([=](std::size_t i, const Held& held, const Cell* /*cells*/) {
      xs[i] = {held.link.x};
      ys[i] = {held.link.y};
      zs[i] = {held.link.z};
    });
  }
  neighbours = {.count = count,
                .records = records,
                .ids = ids,
                .ranges = ranges,
                .lags = lags,
                .vectorsX = xs,
                .vectorsY = ys,
                .vectorsZ = zs};
}

void Inbox::remember(const Heard& heard) {
  departed_.insert(positionOf(departed_, heard.id), heard);
  if (departed_.size() / departedPerNeighbour > rules_.maxNeighbours) {
    departed_.erase(std::ranges::min_element(departed_, {}, &Heard::time));
  }
}

void Inbox::expire(double time) {
  const auto isStale = [&](const Held& held) { return !isFresh(held, time); };
  if (std::ranges::none_of(held_, isStale)) return;
  std::erase_if(departed_, [&](const Heard& heard) { return time - heard.time > rules_.replayWindow; });
  departed_.reserve(departed_.size() + held_.size());
  std::size_t kept = 0;
  for (std::size_t position = 0; position < held_.size(); ++position) {
    if (isStale(held_[position])) {
      remember(held_[position]);
      heldBytes_ -= bytesAt(position);
    } else if (const std::size_t to = kept++; to < position) {
      held_[to] = held_[position];
      std::copy_n(record(position), width_, record(to));
      if (hasObjects_) heaps_[to].swap(heaps_[position]);
    }
  }
  held_.resize(kept);
  cells_.resize(kept * width_);
  if (hasObjects_) heaps_.resize(kept);
}

std::vector<DeviceId> Inbox::ids() const {
  std::vector<DeviceId> ids;
  ids.reserve(held_.size());
  for (const Held& held : held_) ids.push_back(held.id);
  return ids;
}

double Inbox::firstDeparture() const {
  double first = std::numeric_limits<double>::infinity();
  for (const Held& held : held_) {
    const double kept = rules_.pace.keeps(held.lifetime);
    const double pastRounding = 16 * std::numeric_limits<double>::epsilon() * (std::abs(held.time) + kept);
    first = std::min(first, held.time + kept + std::max(pastRounding, std::numeric_limits<double>::min()));
  }
  return first;
}

bool Inbox::hasLifetimes() const {
  return std::ranges::any_of(held_, [](const Held& held) { return held.lifetime > 0; });
}

void Inbox::saveHeard(ByteWriter& out, const Heard& heard) {
  out.varint(heard.id);
  out.varint(heard.stamp.epoch);
  out.varint(heard.stamp.sequence);
  out.num(heard.time);
}

Inbox::Heard Inbox::loadHeard(ByteReader& in, const Heard* before) {
  Heard heard;
  heard.id = in.upTo(maxDeviceId);
  heard.stamp.epoch = in.upTo(maxEpoch);
  heard.stamp.sequence = static_cast<std::uint32_t>(in.upTo(std::numeric_limits<std::uint32_t>::max()));
  heard.time = in.num();
  expectWellFormed(std::isfinite(heard.time) && (before == nullptr || before->id < heard.id));
  return heard;
}

bool Inbox::hasHeights() const {
  return std::ranges::any_of(held_, [](const Held& held) { return held.link.z != 0; });
}

void Inbox::save(ByteWriter& out, bool withHeights, bool withLifetimes) const {
  out.varint(held_.size());
  for (std::size_t position = 0; position < held_.size(); ++position) {
    const Held& held = held_[position];
    saveHeard(out, held);
    for (const double part : {held.link.range, held.link.x, held.link.y}) out.num(part);
    if (withHeights) out.num(held.link.z);
    if (withLifetimes) out.num(held.lifetime);
    writeRecord(out, *program_, Places::Sent, record(position));
  }
  out.varint(departed_.size());
  for (const Heard& heard : departed_) saveHeard(out, heard);
}

void Inbox::load(ByteReader& in, const Program& writer, bool withHeights, bool withLifetimes) {
  for (std::uint64_t left = in.varint(); left > 0; --left) {
    if (held_.size() == rules_.maxNeighbours) {
      throw Error("the snapshot has more neighbours than the device's limit of " + std::to_string(held_.size()));
    }
    Held held{loadHeard(in, held_.empty() ? nullptr : &held_.back()), {in.num(), in.num(), in.num()}};
    if (withHeights) held.link.z = in.num();
    expectWellFormed(held.link.range >= 0 && std::isfinite(held.link.x) && std::isfinite(held.link.y) &&
                     std::isfinite(held.link.z));
    if (withLifetimes) held.lifetime = static_cast<float>(in.num());
    expectWellFormed(held.lifetime >= 0);
    clearSpare(0);
    readRecordOf(writer, in, *program_, Places::Sent, spare_.cells.data(), spare_.heap);
    insert(held_.size());
    held_.back() = held;
    takeSpare(held_.size() - 1, 0);
  }
  for (std::uint64_t left = in.varint(); left > 0; --left) {
    departed_.push_back(loadHeard(in, departed_.empty() ? nullptr : &departed_.back()));
    expectWellFormed(findEntry(held_, departed_.back().id) == nullptr);
  }
}

}  // namespace shoal::vm
