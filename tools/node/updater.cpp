#include "tools/node/updater.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "io/console.hpp"
#include "tools/node/warnings.hpp"
#include "vm/pace.hpp"
#include "vm/wire/migration.hpp"

namespace shoal::node {
namespace {

/// It leaves room for messages on a serial line of 115,200 baud.
constexpr std::uint64_t defaultBytesPerSecond = 8000;
constexpr double longestLookSeconds = 1;
/// A release that takes the process down cannot report its failure. A cut in power looks the same, so it is forgiven
/// twice.
constexpr std::uint64_t mostOpenTrials = 3;

Spreader::Rules spreadingRules(const UpdateSettings& settings, DeviceId id, const PublicKey& owner,
                               const DeviceOptions& options) {
  return {id, owner, static_cast<double>(settings.bytesPerSecond.value_or(defaultBytesPerSecond)),
          options.heartbeat.value_or(vm::PaceRules::heartbeatPeriods * options.period)};
}

std::shared_ptr<const Update> ifNewer(const std::shared_ptr<const Update>& update, std::uint64_t release) {
  return update && update->label.release > release ? update : nullptr;
}

}  // namespace

Updater::Updater(const UpdateSettings& settings, Device& device, const DeviceOptions& options, Preparer prepare)
    : device_(device),
      options_(options),
      prepare_(std::move(prepare)),
      owner_(readPublicKey(settings.keyFile)),
      folder_(settings.folder, owner_),
      spreader_(spreadingRules(settings, device.id(), owner_, options)),
      firstRelease_(settings.release.value_or(0)) {
  try {
    KeptUpdates kept = folder_.load();
    for (auto* update : {&kept.settled, &kept.latest, &kept.failed}) *update = ifNewer(*update, firstRelease_);
    if (kept.settled) device_ = deviceFor(*kept.settled);
    kept_ = std::move(kept);
  } catch (const Error& error) {
    warnOf(error, "the node starts with the program of its command line");
  }
  state_ = {kept_.settled ? kept_.settled->label.release : firstRelease_, kept_.refused};
  if (kept_.latest) state_.offer(kept_.latest->label.release);
  if (isUpdated()) io::tell(fmt::format("running release {}\n", state_.running()));
  if (state_.hasCandidate() && kept_.openTrials >= mostOpenTrials) {
    refuse(kept_.latest->label.release, fmt::format("the node died {} times during its trial", kept_.openTrials));
  }
  publish();
}

Updater::~Updater() {
  if (!settledDevice_ || kept_.openTrials == 0) return;
  kept_.openTrials = 0;
  save();
}

Device Updater::deviceFor(const Update& update) const {
  const std::string name = fmt::format("release {}", update.label.release);
  Device device(Program::load(update.image(), {}, name), device_.id(), options_);
  prepare_(device);
  return device;
}

void Updater::resume(std::optional<std::uint64_t> release, Bytes snapshot) {
  const std::uint64_t savedBy = release.value_or(firstRelease_);
  if (savedBy == state_.running()) return device_.restore(snapshot);
  // The node stopped during a trial, or between going back and its next round.
  if (kept_.fallback.release == state_.running() && !kept_.fallback.snapshot.empty()) {
    device_.restore(kept_.fallback.snapshot);
  } else {
    warn(fmt::format("the saved state is of release {}, so release {} starts afresh", savedBy, state_.running()));
    prepare_(device_);
  }
  if (!state_.hasCandidate() || savedBy != kept_.latest->label.release) return;
  Device onTrial = deviceFor(*kept_.latest);
  onTrial.restore(snapshot);
  ++kept_.openTrials;
  save();
  settledDevice_ = std::exchange(device_, std::move(onTrial));
  openTrial(device_.rounds() - std::min(device_.rounds(), kept_.trialStart));
}

Spreader::Outcome Updater::take(const UpdatePacket& packet) {
  Spreader::Outcome outcome = spreader_.take(packet, uptime());
  if (outcome.senderRuns) {
    const bool hasRoom =
        neighbourReleases_.size() < options_.maxNeighbours || neighbourReleases_.contains(packet.sender);
    if (hasRoom) neighbourReleases_[packet.sender] = *outcome.senderRuns;
  }
  if (outcome.completed) accept(outcome.completed);
  return outcome;
}

bool Updater::isOutdated(DeviceId neighbour) const {
  const auto known = neighbourReleases_.find(neighbour);
  return known != neighbourReleases_.end() && known->second < oldestHeard_;
}

double Updater::nextTurn() const { return std::min(nextLook_, spreader_.nextPacket()); }

std::optional<std::vector<std::uint8_t>> Updater::poll() {
  if (uptime() >= nextLook_) {
    for (auto& [file, update] : folder_.look()) {
      const std::uint64_t release = update->label.release;
      const api::Standing& now = state_.standing();
      if (now.wants(release)) {
        accept(std::move(update));
      } else if (release > now.floor) {
        warnOf(Error(fmt::format("release {} has failed here before", release), {file}), "it is ignored");
      } else if (!(kept_.settled && kept_.settled->label == update->label) &&
                 !(kept_.latest && kept_.latest->label == update->label)) {
        warnOf(Error(fmt::format("release {} is not newer than release {}", release, now.floor), {file}),
               "it is ignored");
      }
    }
    nextLook_ = uptime() + std::min(longestLookSeconds, vm::PaceRules::heartbeatPeriods * options_.period);
  }
  return spreader_.poll(uptime());
}

void Updater::accept(std::shared_ptr<const Update> update) {
  io::tell(fmt::format("received release {}\n", update->label.release));
  state_.offer(update->label.release);
  // A node takes a release below its latest only if that has failed here, and those further on may still need it.
  kept_.failed = ifNewer(kept_.failed ? kept_.failed : kept_.latest, update->label.release);
  kept_.latest = std::move(update);
  kept_.openTrials = 0;
  save();
  publish();
}

void Updater::beforeRound() {
  if (!state_.hasCandidate()) return;
  const UpdateLabel label = kept_.latest->label;
  // The trial is on the disk before the image is so much as parsed, in case that ends the process.
  if (!settledDevice_) kept_.fallback = {state_.running(), device_.snapshot()};
  kept_.trialStart = device_.rounds();
  ++kept_.openTrials;
  if (!save()) {
    --kept_.openTrials;
    return;
  }
  try {
    Device next = deviceFor(*kept_.latest);
    next.inherit(device_);
    noteChangeOfMessages(next);
    std::swap(device_, next);
    if (!settledDevice_) settledDevice_ = std::move(next);
  } catch (const Error& error) {
    return refuse(label.release, error.diagnostic().message);
  }
  openTrial(0);
}

void Updater::openTrial(std::uint64_t roundsRun) {
  onTrial_ = kept_.latest;
  const std::uint64_t rounds = onTrial_->label.trialRounds;
  state_.beginTrial(rounds - std::min(rounds, roundsRun));
  io::tell(fmt::format("running release {}, on trial\n", state_.running()));
  publish();
}

/// A fingerprint tells only layouts apart. Where it stays and the meaning changes, an old value could spoil new state.
void Updater::noteChangeOfMessages(const Device& next) {
  const Program& from = device_.program();
  if (from.info().fingerprint != next.program().info().fingerprint ||
      vm::compareMessages(*from.compiled(), *next.program().compiled()) == vm::MessageChange::None) {
    return;
  }
  oldestHeard_ = kept_.latest->label.release;
  for (const DeviceId neighbour : device_.neighbours()) neighbourReleases_.emplace(neighbour, 0);
}

void Updater::afterRound(bool succeeded) {
  if (!state_.isOnTrial()) return;
  if (!succeeded) {
    settledDevice_->inherit(device_);
    device_ = *std::exchange(settledDevice_, std::nullopt);
    oldestHeard_ = settledOldestHeard_;
    return refuse(state_.running(), "a round of its trial failed");
  }
  if (!state_.countRound()) return;
  settledDevice_.reset();
  settledOldestHeard_ = oldestHeard_;
  kept_ = {.settled = onTrial_, .latest = ifNewer(kept_.latest, state_.running()), .failed = kept_.failed};
  save();
  io::tell(fmt::format("release {} has passed its trial\n", state_.running()));
  publish();
}

void Updater::refuse(std::uint64_t release, const std::string& reason) {
  state_.refuse(release);
  warn(fmt::format("refused release {}: {}; going on with release {}", release, reason, state_.running()));
  folder_.reconsider([this](std::uint64_t passedOver) { return state_.standing().wants(passedOver); });
  kept_.openTrials = 0;
  save();
  publish();
}

bool Updater::save() {
  kept_.refused = state_.standing().refused;
  try {
    folder_.save(kept_);
    savingFails_ = false;
  } catch (const Error& error) {
    if (!std::exchange(savingFails_, true)) warnOf(error, "no trial begins until this file can be written");
  }
  return !savingFails_;
}

/// An update that has failed here is passed on too, since the cause may be this node's alone.
void Updater::publish() {
  std::vector<std::shared_ptr<const Update>> offers{kept_.settled, kept_.latest, kept_.failed};
  std::erase(offers, nullptr);
  spreader_.stand(state_.standing(), offers, uptime());
}

}  // namespace shoal::node
