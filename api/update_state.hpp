#pragma once

#include <cstdint>
#include <set>
#include <utility>

namespace shoal::api {

/// Which releases a device has a use for.
struct Standing {
  std::uint64_t running = 0;
  std::uint64_t floor = 0;          ///< That, or the higher one that it is about to run.
  std::set<std::uint64_t> refused;  ///< Those that have failed on it since it last passed a higher one.

  bool wants(std::uint64_t release) const { return release > floor && !refused.contains(release); }
};

/// The rules by which a device takes, tries and refuses releases, in a node and in the simulator alike. It knows only
/// their numbers: its owner keeps the programs, and the state to go back to.
class UpdateState {
 public:
  UpdateState() = default;
  UpdateState(std::uint64_t settled, std::set<std::uint64_t> refused)
      : standing_{settled, settled, std::move(refused)}, settled_(settled) {}

  const Standing& standing() const { return standing_; }
  std::uint64_t running() const { return standing_.running; }
  /// The last release that passed its trial.
  std::uint64_t settled() const { return settled_; }
  bool isOnTrial() const { return running() != settled_; }
  /// Whether a release has been taken, and waits for its trial.
  bool hasCandidate() const { return standing_.floor > running(); }

  /// Makes the release the candidate, if the device wants it. Returns whether it did.
  bool offer(std::uint64_t release) {
    if (!standing_.wants(release)) return false;
    standing_.floor = release;
    return true;
  }

  /// The candidate runs from now on. It cuts short any other trial.
  void beginTrial(std::uint64_t rounds) {
    standing_.running = standing_.floor;
    roundsLeft_ = rounds;
  }

  /// Counts a round that succeeded. Returns whether the running release has passed its trial with it.
  bool countRound() {
    if (!isOnTrial()) return false;
    if (roundsLeft_ > 1) {
      --roundsLeft_;
      return false;
    }
    settled_ = running();
    standing_.refused.erase(standing_.refused.begin(), standing_.refused.upper_bound(settled_));
    return true;
  }

  /// For the candidate, or for the release on trial, from which the device then goes back to the settled one.
  void refuse(std::uint64_t release) {
    standing_.refused.insert(release);
    if (standing_.running == release) standing_.running = settled_;
    if (standing_.floor == release) standing_.floor = standing_.running;
  }

 private:
  Standing standing_;
  std::uint64_t settled_ = 0;
  std::uint64_t roundsLeft_ = 0;
};

}  // namespace shoal::api
