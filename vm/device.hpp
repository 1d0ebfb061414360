#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <shoal/device_options.hpp>
#include <shoal/link.hpp>

#include "vm/machine.hpp"
#include "vm/wire/snapshot.hpp"

namespace shoal::vm {

/// One device: a machine, the state that it carries from round to round, and its neighbours' messages. It needs no
/// compiler, file or JSON. The public `shoal::Device` documents each call, and adds only the look-up of sensors,
/// outputs and holes by name.
class Device {
 public:
  Device(std::shared_ptr<const Program> program, DeviceId id, const DeviceOptions& options = {});

  /// The value must have the port's type. Null clears the sensor.
  void setSensor(const Port& port, const Value* value);
  void setPosition(double x, double y, double z = 0);
  void setLimits(const Limits& limits);
  void bind(std::size_t hole, std::shared_ptr<Decider> decider);
  const std::shared_ptr<Decider>& decider(std::size_t hole) const { return machine_.decider(hole); }

  Receipt receive(std::span<const std::uint8_t> bytes, double time, const Link& link = {});
  void run(double time) { run(time, time); }
  void run(double time, double due);
  double nextRound() const;
  bool wakesOnChange() const { return state_.alarm.earliest < nextRound(); }
  std::span<const std::uint8_t> message() const { return message_; }

  std::vector<std::uint8_t> snapshot() const;
  void restore(std::span<const std::uint8_t> snapshot, const EarlierLayout& earlier = {});
  void inherit(const Device& earlier);

  const DeviceState& state() const { return state_; }
  /// Of the last round that succeeded; all zeros before the first.
  const Cell* record() const { return state_.record.cells.data(); }
  std::uint64_t dropped(Drop cause) const { return dropped_.at(static_cast<std::size_t>(cause)); }
  std::uint64_t droppedKeys() const { return machine_.droppedKeys(); }

 private:
  /// Throws if a round is running, as it is when a host's callback calls back.
  void requireIdle() const;
  std::optional<Drop> admit(std::span<const std::uint8_t> bytes, double time, const Link& link,
                            std::optional<DeviceId>& sender);
  void prefetch();
  void encodeNextMessage(const OwnedRecord& record, Stamp stamp, float lifetime);
  /// For a change of a sensor or of the position, which comes with no time.
  void noteOwnChange() { state_.alarm.noteChange(state_.time); }

  std::shared_ptr<const Program> program_;
  std::uint32_t fingerprint_;
  std::size_t messageLimit_;
  Machine machine_;
  Pacer pacer_;
  DeviceState state_;
  std::vector<std::uint8_t> message_;
  bool running_ = false;
  bool hasPrefetched_ = false;  ///< Since the last round.
  // A round writes these, and is committed by swapping them in. So a round that fails has changed nothing.
  OwnedRecord nextRecord_;
  std::vector<std::uint8_t> nextMessage_;
  std::uint64_t inheritedRounds_ = 0;  ///< See `inherited_`.

  // Most rounds touch nothing from here on, so `prefetch` stops here.
  OwnedRecord nextSent_;
  /// From `inherit` until a round succeeds: what that round takes for its previous record, and for its number.
  OwnedRecord inherited_;
  std::array<std::uint64_t, dropCauses> dropped_{};
};

}  // namespace shoal::vm
