#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <shoal/device_options.hpp>
#include <shoal/limits.hpp>
#include <shoal/link.hpp>
#include <shoal/policy.hpp>
#include <shoal/program.hpp>
#include <shoal/unpacking.hpp>

namespace shoal {

/// What a hole asks of a host's callback.
struct Decision {
  DeviceId device = 0;
  std::optional<DeviceId> neighbour;    ///< For a hole that decides for each neighbour.
  std::span<const Value> observations;  ///< In the order of `HoleInfo::observations`.
  std::span<const double> defaults;     ///< For a continuous hole: each component of its default.
};

/// Gives an index into `HoleInfo::actions`. An exception, or an index past the end, fails the round.
using DecisionCallback = std::function<std::size_t(const Decision&)>;

/// For a continuous hole. `corrections` has a 0 for each component, for the callback to overwrite. The hole gives the
/// default plus the correction, kept within the bounds; a NaN counts as 0. An exception fails the round.
using CorrectionCallback = std::function<void(const Decision&, std::span<double> corrections)>;

/// The id in a message, for a host that finds the link from it. Nothing if it is damaged, or in another format.
std::optional<DeviceId> senderOf(std::span<const std::uint8_t> message);

/// One device of a network. The host brings the clock, the sensors and the radio.
///
/// A device belongs to one thread at a time. A function that fails throws `shoal::Error` and changes nothing.
/// Times are in seconds on any one clock.
class Device {
 public:
  Device(Program program, DeviceId id, const DeviceOptions& options = {});
  Device(Device&& other) noexcept;
  Device& operator=(Device&& other) noexcept;
  ~Device();

  DeviceId id() const;
  const Program& program() const;

  /// A sensor keeps its value until it is set again or cleared.
  void setSensor(std::string_view name, const Value& value);
  void clearSensor(std::string_view name);
  void setPosition(double x, double y, double z = 0);
  void setLimits(const Limits& limits);

  /// Takes in a neighbour's `message()`, whose age counts from `time`. Any bytes are safe: what is not a sound, new
  /// message with this program's layout is dropped and counted.
  Receipt receive(std::span<const std::uint8_t> bytes, double time, const Link& link = {});

  /// Runs one round. `time` may not be before that of the previous round.
  void run(double time);
  /// The same, for a round that was `due` a little earlier. Its wait counts from then, so lateness does not add up.
  void run(double time, double due);

  /// When the next round is due. That may be in the past, as it is before the first round.
  double nextRound() const;
  /// Whether `receive`, `setSensor`, `clearSensor` or `setPosition` could bring that time forward.
  bool wakesOnChange() const;
  /// Whether the last round's `message()` is to be sent.
  bool shouldSend() const;

  /// The bytes to send to every neighbour, valid until the next `run` or `restore`. Empty before the first round.
  std::span<const std::uint8_t> message() const;
  /// Of the last round that succeeded. There is none before the first.
  Value result() const;
  /// Nothing if that round did not reach the output.
  std::optional<Value> output(std::string_view name) const;
  std::map<std::string, Value> outputs() const;

  /// `"default"` binds any hole to its default, even one for which the library ships a policy.
  void bind(std::string_view hole, std::string_view action);
  void bind(std::string_view hole, const Policy& policy);
  void bind(std::string_view hole, DecisionCallback callback);
  void bindCorrections(std::string_view hole, CorrectionCallback callback);
  /// Back to what the program's image binds the hole to, or the policy that the library ships, or else its default.
  void unbind(std::string_view hole);

  /// The state, sensors, position, seed and neighbours' messages. Not the bindings, other options or drop counts.
  std::vector<std::uint8_t> snapshot() const;
  /// Goes on from a snapshot of a device with this id and program.
  void restore(std::span<const std::uint8_t> snapshot);
  /// Takes the place of a device with this id that runs another version of the program. It gets that one's position,
  /// counts of drops, and the sensors that both read. Unless it has state of its own, its next round also starts from
  /// the state of the parts that did not change; until that round, it has no result and its snapshot has no state.
  void inherit(const Device& earlier);

  /// How many rounds have succeeded.
  std::uint64_t rounds() const;
  /// The time of the last of them.
  double time() const;
  /// The devices whose messages it holds, by rising id. Each round forgets those that have grown too old.
  std::vector<DeviceId> neighbours() const;
  std::uint64_t dropped(Drop cause) const;
  /// How many keys `spawn` has left out because of `Limits::spawnKeys`.
  std::uint64_t droppedKeys() const;

  /// For Shoal's other libraries.
  struct Parts;
  Parts& parts() const { return *parts_; }

 private:
  std::unique_ptr<Parts> parts_;
};

}  // namespace shoal

template <>
struct std::tuple_size<shoal::Decision>
    : shoal::UnpacksInto<&shoal::Decision::device, &shoal::Decision::neighbour, &shoal::Decision::observations> {};
template <std::size_t Index>
struct std::tuple_element<Index, shoal::Decision> : shoal::UnpackedMember<Index, shoal::Decision> {};
