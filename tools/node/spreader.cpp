#include "tools/node/spreader.hpp"

#include <algorithm>
#include <utility>

#include "base/random.hpp"

namespace shoal::node {

namespace {

/// A node asks for `longestList` pieces at a time, and asks again when half of them could have come.
constexpr double piecesBetweenStatuses = 8;

/// The pieces that the status asks for. Its sender may not have seen any of this update yet.
UpdateStatus::Numbers piecesLacked(const UpdateStatus& status, const UpdateLabel& label) {
  for (const UpdateStatus::Lack& lack : status.lacks) {
    if (lack.release == label.release && lack.digest == label.digest) return lack.pieces;
  }
  UpdateStatus::Numbers first;
  while (first.size() < UpdateStatus::longestList) first.push_back(first.size());
  return first;
}

}  // namespace

void Spreader::stand(api::Standing standing, const std::vector<std::shared_ptr<const Update>>& offers, double now) {
  // A node that goes back must say so before its next message, which neighbours would take for the newer release's.
  if (standing.running < standing_.running) statusDue_ = freeAt_ = now;
  standing_ = std::move(standing);
  offers_.clear();
  for (const auto& update : offers) offers_.push_back({update});
  std::erase_if(gatherings_, [&](const Gathering& partial) { return !standing_.wants(partial.label.release); });
  // A node with no update speaks up too, so that newer neighbours know its release before its first message.
  hurry(now);
}

Spreader::Outcome Spreader::take(const UpdatePacket& packet, double now) {
  if (packet.sender == rules_.id || !packet.isFor(rules_.owner)) return {};
  return packet.piece ? takePiece(*packet.piece, now) : takeStatus(packet.status, now);
}

Spreader::Outcome Spreader::takePiece(const Piece& piece, double now) {
  auto gathering = std::ranges::find(gatherings_, piece.label, &Gathering::label);
  const bool isKnown = gathering != gatherings_.end();
  if (!standing_.wants(piece.label.release) || (isKnown && gathering->pieces.contains(piece.index))) return {};
  if (!piece.isSignedBy(rules_.owner)) return {.isForged = true};

  if (!isKnown) {
    // The oldest gives way, so no replay of older releases can keep a newer one from becoming whole.
    if (gatherings_.size() == maxGathered) {
      const auto oldest =
          std::ranges::min_element(gatherings_, {}, [](const Gathering& partial) { return partial.label.release; });
      if (piece.label.release <= oldest->label.release) return {};
      gatherings_.erase(oldest);
    }
    gathering = gatherings_.insert(gatherings_.end(), {piece.label, {}});
  }
  gathering->pieces[piece.index].assign(piece.bytes.begin(), piece.bytes.end());
  hurry(now);
  if (gathering->pieces.size() < piece.label.pieceCount()) return {};
  Update update{piece.label, {}};
  for (auto& [index, gathered] : gathering->pieces) update.pieces.push_back(std::move(gathered));
  gatherings_.erase(gathering);
  return {.completed = std::make_shared<const Update>(std::move(update))};
}

Spreader::Outcome Spreader::takeStatus(const UpdateStatus& status, double now) {
  if (std::ranges::any_of(status.offered, [&](std::uint64_t release) { return standing_.wants(release); })) hurry(now);
  Offer* best = nullptr;
  for (Offer& offer : offers_) {
    const std::uint64_t release = offer.update->label.release;
    if (status.standing.wants(release) && (best == nullptr || release > best->update->label.release)) best = &offer;
  }
  if (best != nullptr) {
    for (const std::uint64_t index : piecesLacked(status, best->update->label)) {
      if (index < best->update->pieces.size()) best->asked.insert(index);
    }
  }
  return {.senderRuns = status.standing.running};
}

double Spreader::shortestSilence() const { return piecesBetweenStatuses * pieceDataBytes / rules_.bytesPerSecond; }

void Spreader::hurry(double now) {
  silence_ = shortestSilence();
  statusDue_ = std::min(statusDue_, std::max(now, lastStatus_ + silence_));
}

bool Spreader::isAsked() const {
  return std::ranges::any_of(offers_, [](const Offer& offer) { return !offer.asked.empty(); });
}

double Spreader::nextPacket() const { return isAsked() ? freeAt_ : std::max(freeAt_, statusDue_); }

std::optional<std::vector<std::uint8_t>> Spreader::poll(double now) {
  if (now < nextPacket()) return std::nullopt;
  std::vector<std::uint8_t> packet = now >= statusDue_ ? statusPacket(rules_.id, rules_.owner, nextStatus(now))
                                                       : piecePacket(rules_.id, rules_.owner, nextPiece());
  freeAt_ = now + (static_cast<double>(packet.size()) / rules_.bytesPerSecond);
  return packet;
}

Bytes Spreader::nextPiece() {
  do {
    nextOffer_ = (nextOffer_ + 1) % offers_.size();
  } while (offers_[nextOffer_].asked.empty());
  Offer& offer = offers_[nextOffer_];
  const auto later = offer.asked.lower_bound(offer.next);
  const std::size_t index = later != offer.asked.end() ? *later : *offer.asked.begin();
  offer.asked.erase(index);
  offer.next = index + 1;
  return offer.update->pieces[index];
}

UpdateStatus Spreader::nextStatus(double now) {
  UpdateStatus status{.standing = standing_};
  for (const Offer& offer : offers_) status.offered.push_back(offer.update->label.release);
  for (const Gathering& gathering : gatherings_) {
    UpdateStatus::Numbers lacked;
    for (std::size_t index = 0; index < gathering.label.pieceCount() && lacked.size() < UpdateStatus::longestList;
         ++index) {
      if (!gathering.pieces.contains(index)) lacked.push_back(index);
    }
    status.lacks.push_back({gathering.label.release, gathering.label.digest, std::move(lacked)});
  }

  // Uneven waits keep neighbours that heard the same news from speaking at once.
  const double longest = std::max(rules_.longestSilence, shortestSilence());
  const double wait = std::min(silence_, longest) * (1 - (uniform(mix(rules_.id, statuses_++)) / 4));
  // A network that has never had an update soon carries nothing but messages.
  const bool fallsSilent = silence_ > longest && standing_.floor == 0 && offers_.empty();
  statusDue_ = fallsSilent ? never : now + wait;
  lastStatus_ = now;
  silence_ = 2 * std::min(silence_, longest);
  return status;
}

}  // namespace shoal::node
