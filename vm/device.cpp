#include "vm/device.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "base/finally.hpp"
#include "base/prefetch.hpp"
#include "base/text.hpp"
#include "vm/convert.hpp"
#include "vm/wire/same_record.hpp"

namespace shoal {

const char* toString(Drop cause) {
  static constexpr std::array<const char*, dropCauses> names{"corrupt",  "oversized", "foreign",
                                                             "replayed", "own",       "crowded"};
  return names.at(static_cast<std::size_t>(cause));
}

namespace vm {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuseCall(const char* message) { throw Error(message); }

void ensure(bool condition, const char* message) {
  if (!condition) [[unlikely]]
    refuseCall(message);
}

[[gnu::noinline]] void checkArrival(double time, const Link& link) {
  ensure(std::isfinite(time), "the time of a message must be finite");
  ensure(link.range >= 0, "the range of a link must be 0 or more");
  ensure(std::isfinite(link.x) && std::isfinite(link.y) && std::isfinite(link.z),
         "the vector of a link must be finite");
}

std::uint64_t epochFromClock() {
#ifdef SHOAL_BARE_METAL
  throw Error("a device with no calendar needs an epoch", {}, "count the boots, and give the count as SHOAL_EPOCH");
#else
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const std::int64_t milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  return static_cast<std::uint64_t>(std::clamp<std::int64_t>(milliseconds, 0, maxEpoch));
#endif
}

Stamp following(Stamp stamp) {
  if (++stamp.sequence == 0) ++stamp.epoch;
  return stamp;
}

PaceRules paceRulesOf(const DeviceOptions& options) {
  const double heartbeat = options.heartbeat.value_or(PaceRules::heartbeatPeriods * options.period);
  ensure(options.period > 0 && std::isfinite(options.period), "`period` must be a positive, finite number of seconds");
  ensure(heartbeat > 0 && std::isfinite(heartbeat), "`heartbeat` must be a positive, finite number of seconds");
  return {options.period, options.retain, heartbeat, options.sendsOnlyChanges, options.reactive};
}

}  // namespace

Device::Device(std::shared_ptr<const Program> program, DeviceId id, const DeviceOptions& options)
    : program_(std::move(program)),
      fingerprint_(messageFingerprint(*program_)),
      messageLimit_(options.limits.messageBytes),
      machine_(program_, options.limits),
      pacer_(*program_, paceRulesOf(options)),
      state_(*program_, id, {pacer_.rules(), options.replayWindow, options.maxNeighbours, options.limits.memoryBytes}),
      nextRecord_{std::vector<Cell>(program_->recordWidth()), {}} {
  ensure(id <= maxDeviceId, "a device's id must be at most 2^53");
  ensure(options.retain >= 0, "`retain` must be 0 or more seconds");
  ensure(options.replayWindow >= 0, "`replayWindow` must be 0 or more seconds");
  ensure(options.epoch.value_or(0) <= maxEpoch, "a device's epoch must be below 2^48");
  state_.seed = options.seed;
  // Growing by steps would scatter them over memory.
  const std::size_t usualBytes = messageSizes(*program_, id).greatest.value_or(0);
  message_.reserve(usualBytes);
  nextMessage_.reserve(usualBytes);
  state_.stamp.epoch = options.epoch ? *options.epoch : epochFromClock();
}

void Device::requireIdle() const { ensure(!running_, "a callback cannot change the device whose round called it"); }

void Device::setSensor(const Port& port, const Value* value) {
  requireIdle();
  const auto clear = [&](OwnedRecord& row) { std::fill_n(port.cells(row.cells.data()), port.type.width(), Cell{}); };
  const auto set = [&](OwnedRecord& row) {
    port.mark(row.cells.data(), value != nullptr);
    if (value != nullptr) vm::store(*value, port.type, port.cells(row.cells.data()), row.heap);
  };
  if (port.type.kind() == Type::Kind::Num || port.type.kind() == Type::Kind::Bool) {
    const Cell* cells = &state_.sensors.cells[port.slot];
    const std::array<Cell, 2> before{cells[0], cells[1]};
    clear(state_.sensors);
    set(state_.sensors);
    if (!sameCells(before.data(), cells, before.size())) noteOwnChange();
    return;
  }
  // A heap cannot free one object, so the other sensors move to a new heap, and the old value dies with the old one.
  OwnedRecord row{state_.sensors.cells, {}};
  clear(row);
  for (Cell& cell : row.cells) cell = row.heap.copy(cell);
  set(row);
  if (!sameCells(&row.cells[port.slot], &state_.sensors.cells[port.slot], port.width())) noteOwnChange();
  std::swap(state_.sensors, row);
}

void Device::setPosition(double x, double y, double z) {
  ensure(std::isfinite(x) && std::isfinite(y) && std::isfinite(z), "a position must be finite");
  requireIdle();
  if (program_->uses.position && (x != state_.x || y != state_.y || z != state_.z)) noteOwnChange();
  state_.x = x;
  state_.y = y;
  state_.z = z;
}

void Device::setLimits(const Limits& limits) {
  requireIdle();
  machine_.setLimits(limits);
  state_.inbox.setMemoryBytes(limits.memoryBytes);
  messageLimit_ = limits.messageBytes;
}

void Device::bind(std::size_t hole, std::shared_ptr<Decider> decider) {
  requireIdle();
  machine_.bind(hole, std::move(decider));
}

/// A host with many devices finds each out of the cache. What its round will need can arrive while messages are read.
[[gnu::noinline]] void Device::prefetch() {
  hasPrefetched_ = true;
  const auto* start = reinterpret_cast<const char*>(this);
  shoal::prefetch(start, static_cast<std::size_t>(reinterpret_cast<const char*>(&nextSent_) - start));
  state_.inbox.prefetch();
  machine_.prefetch();
  shoal::prefetch(record(), 1);
  shoal::prefetch(nextRecord_.cells.data(), 1);
  shoal::prefetch(nextMessage_.data(), 1);
}

/// All that the usual message needs is inlined here, since calls would take a third of its time.
[[gnu::flatten]] Receipt Device::receive(std::span<const std::uint8_t> bytes, double time, const Link& link) {
  requireIdle();
  if (!hasPrefetched_) prefetch();
  // If the sum is finite, so is each term.
  if (!std::isfinite(time + link.x + link.y + link.z) || !(link.range >= 0)) [[unlikely]]
    checkArrival(time, link);
  Receipt receipt;
  receipt.dropped = admit(bytes, time, link, receipt.sender);
  if (receipt.dropped) ++dropped_[static_cast<std::size_t>(*receipt.dropped)];
  return receipt;
}

inline std::optional<Drop> Device::admit(std::span<const std::uint8_t> bytes, double time, const Link& link,
                                         std::optional<DeviceId>& sender) {
  if (bytes.size() > messageLimit_) return Drop::Oversized;
  const auto [state, header, body] = openMessage(bytes);
  if (state == OpenedMessage::State::Damaged) return Drop::Corrupt;
  if (state == OpenedMessage::State::OtherVersion) return Drop::Foreign;
  sender = header.sender;
  if (header.fingerprint != fingerprint_) return Drop::Foreign;
  if (header.sender == state_.id) return Drop::Own;
  return state_.inbox.accept(header, body, time, link, state_.alarm);
}

void Device::encodeNextMessage(const OwnedRecord& record, Stamp stamp, float lifetime) {
  encodeMessage(*program_, {fingerprint_, state_.id, stamp, lifetime}, record.cells.data(), nextMessage_);
}

double Device::nextRound() const {
  Alarm<double> alarm = state_.alarm;
  if (alarm.listensAt(state_.time)) alarm.noteChange(state_.inbox.firstDeparture());
  return alarm.due;
}

void Device::run(double time, double due) {
  requireIdle();
  const std::uint64_t number = state_.rounds + inheritedRounds_;
  const bool isFirst = number == 0;
  ensure(std::isfinite(time), "the time of a round must be finite");
  if (!isFirst && time < state_.time) {
    throw Error(fmt::format("a round at time {} cannot follow one at time {}", time, state_.time), {},
                "use a clock that never goes back; after `restore`, count on from the device's `time`");
  }
  running_ = true;
  hasPrefetched_ = false;
  const Finally ended([this] { running_ = false; });
  const Cell* last = state_.rounds == 0 ? nullptr : record();
  Round round;
  round.previous = inheritedRounds_ > 0 ? inherited_.cells.data() : last;
  state_.inbox.gather(time, round.neighbours);
  round.begin({.id = static_cast<double>(state_.id),
               .seed = state_.seed,
               .number = number,
               .time = time,
               .sinceLast = isFirst ? 0 : time - state_.time,
               .sensors = state_.sensors.cells.data()},
              program_->uses, [this]() -> const DeviceState& { return state_; });
  machine_.run(round, nextRecord_.cells.data(), nextRecord_.heap);

  // A round that is a whole period late starts afresh, or those that were missed would follow in a burst.
  const double period = pacer_.rules().period;
  const double counted = due <= time && time - due < period ? due : time;
  PaceMemory memory = state_.pace;
  const Cell* lastSent = state_.lastSent.cells.empty() ? nullptr : state_.lastSent.cells.data();
  const PaceDecision decision = pacer_.decide({counted, period, nextRecord_.cells.data(), last, lastSent}, memory);

  const Stamp stamp = following(state_.stamp);
  encodeNextMessage(nextRecord_, stamp, decision.lifetime);
  if (nextMessage_.size() > messageLimit_) {
    throw Error(fmt::format("the message takes {} bytes, and the limit for one message is {}", nextMessage_.size(),
                            bytesText(messageLimit_)));
  }

  const bool keepsSent = decision.sends && pacer_.rules().sendsOnlyChanges;
  if (keepsSent) {
    nextSent_.cells.resize(nextRecord_.cells.size());
    nextSent_.heap.clear();
    nextSent_.heap.copy(nextRecord_.cells, nextSent_.cells.data());
  }

  if (round.neighbours.count < state_.inbox.size()) state_.inbox.expire(time);
  if (keepsSent) std::swap(state_.lastSent, nextSent_);
  if (decision.sends && !keepsSent) state_.lastSent.cells.clear();
  state_.alarm.set(time, counted + decision.wait, period, decision.wakesOnChange);
  state_.pace = memory;
  state_.sends = decision.sends;
  state_.lifetime = decision.lifetime;
  state_.record.cells.swap(nextRecord_.cells);
  state_.record.heap.swap(nextRecord_.heap);
  message_.swap(nextMessage_);
  state_.stamp = stamp;
  state_.time = time;
  state_.rounds = number + 1;
  if (std::exchange(inheritedRounds_, 0) > 0) inherited_ = {};
}

std::vector<std::uint8_t> Device::snapshot() const { return encodeSnapshot(*program_, state_); }

void Device::restore(std::span<const std::uint8_t> snapshot, const EarlierLayout& earlier) {
  requireIdle();
  DeviceState restored = decodeSnapshot(*program_, snapshot, state_.inbox.rules(), earlier);
  if (restored.id != state_.id) {
    throw Error(fmt::format("the snapshot is of device {}, and this is device {}", restored.id, state_.id));
  }
  // Neighbours may have heard later messages than the snapshot knows of, so the stamp never goes back.
  restored.stamp = std::max(restored.stamp, state_.stamp);
  nextMessage_.clear();
  if (restored.rounds > 0) encodeNextMessage(restored.record, restored.stamp, restored.lifetime);
  message_.swap(nextMessage_);
  state_ = std::move(restored);
  inheritedRounds_ = 0;
}

}  // namespace vm
}  // namespace shoal
