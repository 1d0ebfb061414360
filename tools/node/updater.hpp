#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <shoal/device.hpp>

#include "tools/node/spreader.hpp"
#include "tools/node/update_folder.hpp"

namespace shoal::node {

struct UpdateSettings {
  std::string keyFile;  ///< Empty if the node takes no updates.
  std::string folder;
  std::optional<std::uint64_t> release;  ///< Of the program on the command line.
  std::optional<std::uint64_t> bytesPerSecond;
};

/// Keeps a node's device on the newest release that works: it takes updates, replaces the device between rounds, and
/// puts the old one back if the new one fails its trial. Only the constructor and `resume` throw.
class Updater {
 public:
  /// Gives a new device the first values of its sensors. Throws `shoal::Error` if its program does not suit the node.
  using Preparer = std::function<void(Device&)>;

  /// `device` has the program of the command line. If a newer one has passed its trial before, it is replaced now.
  Updater(const UpdateSettings& settings, Device& device, const DeviceOptions& options, Preparer prepare);
  Updater(const Updater&) = delete;
  Updater& operator=(const Updater&) = delete;
  ~Updater();

  std::uint64_t release() const { return state_.running(); }
  /// Whether the device's program is not that of the command line.
  bool isUpdated() const { return release() != firstRelease_; }
  /// Restores the device from the state that this release saved, or from the nearest thing to it. With no
  /// release, the program of the command line saved it.
  void resume(std::optional<std::uint64_t> release, Bytes snapshot);

  Spreader::Outcome take(const UpdatePacket& packet);
  /// Whether this neighbour's messages look like the device's own, but come from a release that means other things.
  bool isOutdated(DeviceId neighbour) const;
  /// Whether any neighbour can be.
  bool doubtsNeighbours() const { return oldestHeard_ > 0; }
  /// The `uptime()` at which `poll` next has something to do.
  double nextTurn() const;
  /// Looks for new files if it is time to, and gives the packet to send now, if there is one.
  std::optional<std::vector<std::uint8_t>> poll();

  void beforeRound();
  /// Comes after the round's state is saved, so that the state file is never of an older release than the settled one.
  void afterRound(bool succeeded);

 private:
  Device deviceFor(const Update& update) const;
  void accept(std::shared_ptr<const Update> update);
  void openTrial(std::uint64_t roundsRun);
  void noteChangeOfMessages(const Device& next);
  void refuse(std::uint64_t release, const std::string& reason);
  bool save();
  void publish();

  Device& device_;
  DeviceOptions options_;
  Preparer prepare_;
  PublicKey owner_;
  UpdateFolder folder_;
  Spreader spreader_;
  KeptUpdates kept_;
  std::uint64_t firstRelease_;
  api::UpdateState state_;
  std::optional<Device> settledDevice_;  ///< During a trial: the device as it was before, with its bindings.
  std::shared_ptr<const Update> onTrial_;
  std::map<DeviceId, std::uint64_t> neighbourReleases_;
  std::uint64_t oldestHeard_ = 0;  ///< Messages of releases below this are dropped.
  std::uint64_t settledOldestHeard_ = 0;
  double nextLook_ = 0;
  bool savingFails_ = false;
};

}  // namespace shoal::node
