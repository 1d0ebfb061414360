#include "tools/node/reception.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "io/console.hpp"
#include "tools/node/learning.hpp"
#include "tools/node/updater.hpp"
#include "tools/node/warnings.hpp"

namespace shoal::node {
namespace {

/// Each foreign sender gets one warning. Senders choose their ids, so the list of those that had one must be bounded.
constexpr std::size_t maxNamedAsForeign = 100;
constexpr std::chrono::seconds reportInterval{10};
/// As in the simulator, rounding does not part devices that are exactly at the range.
constexpr double rangeSlack = 1 + 1e-9;
constexpr const char* distant = "distant";

/// A message's fingerprint and epoch, which stay the same while its sender runs.
Bytes bootOf(Bytes message) { return message.subspan(1, 10); }

bool areOfOneBoot(Bytes a, Bytes b) { return std::ranges::equal(bootOf(a), bootOf(b)); }

}  // namespace

/// Whether `linkTo` depends on the sender. To learn who that is, a message must be opened before the device opens it.
bool Reception::needsSender(const Packet& packet, const std::optional<Position>& here) const {
  return !neighbourhood_.ids.empty() || (neighbourhood_.range && !(here && packet.position));
}

std::optional<Link> Reception::linkTo(const Packet& packet, std::optional<DeviceId> sender,
                                      const std::optional<Position>& here) const {
  if (!neighbourhood_.ids.empty()) {
    // A message whose sender cannot be read is passed on, so that the device counts it as corrupt.
    if (sender && !std::ranges::binary_search(neighbourhood_.ids, *sender)) return std::nullopt;
  }
  if (!here || !packet.position) {
    if (neighbourhood_.range && sender) return std::nullopt;
    return Link{};
  }
  const double x = packet.position->x - here->x;
  const double y = packet.position->y - here->y;
  const double z = packet.position->z.value_or(0) - here->z.value_or(0);
  const double range = std::sqrt((x * x) + (y * y) + (z * z));
  if (!std::isfinite(range) || range > neighbourhood_.range.value_or(range) * rangeSlack) return std::nullopt;
  return Link{range, x, y, z};
}

void Reception::take(Bytes bytes, double time, const std::optional<Position>& here) {
  const auto unwrapped = codec_.unwrap(bytes);
  if (const auto* fault = std::get_if<PacketFault>(&unwrapped)) {
    ++(*fault == PacketFault::Corrupt ? corrupt_ : unauthenticated_);
    return;
  }
  const auto& packet = std::get<Packet>(unwrapped);
  if (const auto update = openUpdatePacket(packet.message)) return takeUpdate(packet, *update, here);
  if (OnlineLearner::isMessage(packet.message)) return takeLearning(packet, time, here);
  const bool mayBeOutdated = updater_ != nullptr && updater_->doubtsNeighbours();
  const auto sender = mayBeOutdated || needsSender(packet, here) ? senderOf(packet.message) : std::nullopt;
  const auto link = linkTo(packet, sender, here);
  if (!link || (mayBeOutdated && sender && updater_->isOutdated(*sender))) {
    ++(link ? outdated_ : distant_);
    return;
  }
  const Receipt receipt = device_.receive(packet.message, time, *link);
  if (receipt.dropped == Drop::Foreign && receipt.sender && namedAsForeign_.size() < maxNamedAsForeign &&
      namedAsForeign_.insert(*receipt.sender).second) {
    warn(fmt::format("device {} runs a different program, whose messages have another layout, so they are dropped",
                     *receipt.sender));
  }
  if (receipt.dropped == Drop::Own && device_.rounds() > 0 && !areOfOneBoot(packet.message, device_.message()) &&
      !std::exchange(namedTwin_, true)) {
    warn(fmt::format("another device has the id {} too; give each node its own", device_.id()));
  }
}

void Reception::takeUpdate(const Packet& packet, const UpdatePacket& update, const std::optional<Position>& here) {
  if (updater_ == nullptr) return;
  if (!linkTo(packet, update.sender, here)) {
    ++distant_;
    return;
  }
  if (updater_->take(update).isForged) ++unauthenticated_;
}

void Reception::takeLearning(const Packet& packet, double time, const std::optional<Position>& here) {
  OnlineLearner* learner = learning_ != nullptr ? learning_->learner() : nullptr;
  const auto sender = OnlineLearner::senderOf(packet.message);
  if (learner == nullptr || sender == device_.id()) return;
  if (!linkTo(packet, sender, here)) {
    ++distant_;
    return;
  }
  const Receipt receipt = learner->receive(packet.message, time);
  if (receipt.dropped) ++unlearnable_;
  if (receipt.dropped == Drop::Foreign && sender && !std::exchange(namedOtherLearner_, true)) {
    warn(fmt::format("device {} learns with another hole, model, --share or gamma, so what it shares is dropped",
                     *sender));
  }
}

Reception::Counts Reception::dropped() const {
  Counts counts;
  for (std::size_t i = 0; i < dropCauses; ++i) {
    const auto cause = static_cast<Drop>(i);
    counts.emplace_back(toString(cause), device_.dropped(cause) + (cause == Drop::Corrupt ? corrupt_ : 0));
  }
  counts.emplace_back("unauthenticated", unauthenticated_);
  counts.emplace_back("outdated", outdated_);
  counts.emplace_back("unlearnable", unlearnable_);
  counts.emplace_back("overflow", transport_.overflowed());
  counts.emplace_back(distant, distant_);
  std::erase_if(counts, [](const auto& count) { return count.second == 0; });
  return counts;
}

void Reception::reportNewDrops() {
  const auto now = std::chrono::steady_clock::now();
  if (now < nextReport_) return;
  std::uint64_t faults = 0;
  // A shared medium brings echoes and the packets of distant nodes all the time.
  for (const auto& [cause, count] : dropped()) faults += cause == distant || cause == toString(Drop::Own) ? 0 : count;
  if (faults == reportedFaults_) return;
  reportedFaults_ = faults;
  nextReport_ = now + reportInterval;
  reportDrops();
}

void Reception::reportDrops() const {
  std::string text;
  for (const auto& [cause, count] : dropped()) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, cause);
  if (!text.empty()) io::tell("dropped messages: " + text + "\n");
}

}  // namespace shoal::node
