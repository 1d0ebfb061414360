#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <shoal/device.hpp>
#include <shoal/online_options.hpp>

namespace shoal {

namespace policy {
class DeviceLearner;
}

/// Goes on learning one hole of a deployed device, from the hole's reward. Link it as `shoal::online`.
///
/// It belongs to the thread of its device. A function that fails throws `shoal::Error` and changes nothing.
class OnlineLearner {
 public:
  /// Binds the hole to this learner. The program must have been compiled with the hole among its `learnedHoles`.
  OnlineLearner(Device& device, std::string_view hole, const Policy& start, const OnlineOptions& options = {});
  /// Starts from the policy that the program's image or the library has for the hole, or else from its default.
  OnlineLearner(Device& device, std::string_view hole, const OnlineOptions& options = {});

  /// Whether the bytes are for `receive`, and not for the device.
  static bool isMessage(std::span<const std::uint8_t> bytes);
  /// The id in such a message, if it can be read.
  static std::optional<DeviceId> senderOf(std::span<const std::uint8_t> bytes);

  /// Takes in what a neighbour's `update` gave. Any bytes are safe. Weights or experience that are not finite, or do
  /// not fit, make the message `Corrupt`. One from a learner of another hole, model, `share` or `gamma` is `Foreign`.
  Receipt receive(std::span<const std::uint8_t> bytes, double time);
  /// Call it after each round of the device that succeeds. If an update is due and that round sends, it learns, and
  /// gives the bytes to send to every neighbour, valid until the next call. Otherwise they are empty.
  std::span<const std::uint8_t> update(const Device& device);

  /// The text of an ordinary policy file, which does what has been learned and explores nothing.
  std::string policy() const;
  /// All that is learned, as text.
  std::string save() const;
  /// Goes on from what `save` gave. Returns false, and changes nothing, if that started from another policy.
  bool restore(std::string_view saved, const std::string& name = "learner");

  /// How many updates there have been, with those before `restore`.
  std::uint64_t updates() const;
  /// How many updates of this learner could share nothing, because what neighbours sent was past a limit.
  std::uint64_t failedExchanges() const;

 private:
  void attach(Device& device, std::string_view hole, const Policy* start, const OnlineOptions& options);

  std::shared_ptr<policy::DeviceLearner> learner_;
};

}  // namespace shoal
