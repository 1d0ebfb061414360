#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <shoal/device.hpp>

#include "tools/node/packet.hpp"

namespace shoal::node {

class Learning;
class Updater;
struct UpdatePacket;

/// Who is a neighbour: a node that meets both conditions.
struct Neighbourhood {
  std::vector<DeviceId> ids;  ///< Sorted. If empty, any.
  std::optional<double> range;
};

/// Hands a device its neighbours' messages, and accounts for every other packet.
class Reception {
 public:
  using Counts = std::vector<std::pair<std::string, std::uint64_t>>;

  Reception(Device& device, const Transport& transport, PacketCodec codec, Neighbourhood neighbourhood)
      : device_(device), transport_(transport), codec_(std::move(codec)), neighbourhood_(std::move(neighbourhood)) {}

  /// Without one, the packets of updates are ignored.
  void passUpdatesTo(Updater* updater) { updater_ = updater; }
  /// The messages of learners are ignored while it has no learner.
  void passLearningTo(Learning* learning) { learning_ = learning; }
  void take(Bytes bytes, double time, const std::optional<Position>& here);

  /// By cause, leaving out those that have none.
  Counts dropped() const;
  /// Shows the counts if there are new faults among them, but not more often than every few seconds.
  void reportNewDrops();
  void reportDrops() const;

 private:
  bool needsSender(const Packet& packet, const std::optional<Position>& here) const;
  std::optional<Link> linkTo(const Packet& packet, std::optional<DeviceId> sender,
                             const std::optional<Position>& here) const;
  void takeUpdate(const Packet& packet, const UpdatePacket& update, const std::optional<Position>& here);
  void takeLearning(const Packet& packet, double time, const std::optional<Position>& here);

  Device& device_;
  const Transport& transport_;
  PacketCodec codec_;
  Neighbourhood neighbourhood_;
  Updater* updater_ = nullptr;
  Learning* learning_ = nullptr;
  std::uint64_t unlearnable_ = 0;
  bool namedOtherLearner_ = false;
  std::uint64_t outdated_ = 0;
  std::uint64_t corrupt_ = 0;
  std::uint64_t unauthenticated_ = 0;
  std::uint64_t distant_ = 0;
  std::set<DeviceId> namedAsForeign_;
  bool namedTwin_ = false;
  std::uint64_t reportedFaults_ = 0;
  std::chrono::steady_clock::time_point nextReport_;
};

}  // namespace shoal::node
