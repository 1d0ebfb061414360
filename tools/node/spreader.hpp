#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "tools/node/update_packet.hpp"

namespace shoal::node {

/// One node's part in passing updates from neighbour to neighbour. It has no clock, socket or file of its own.
///
/// Nodes tell each other what they have and lack, often after news and ever more rarely without. A node sends the
/// pieces that any neighbour lacks, in turn and at a fixed rate. A status is not signed, so it can only add to what is
/// sent: no lie takes a piece's turn away, and none makes a node keep more than a few bytes.
class Spreader {
 public:
  struct Rules {
    DeviceId id = 0;
    PublicKey owner;
    double bytesPerSecond = 0;
    double longestSilence = 0;
  };
  struct Outcome {
    bool isForged = false;
    std::optional<std::uint64_t> senderRuns;  ///< The release that a status claims.
    std::shared_ptr<const Update> completed;
  };

  /// Only the owner's updates are gathered, but anyone can replay a piece of one that no neighbour has whole.
  static constexpr std::size_t maxGathered = 4;

  explicit Spreader(const Rules& rules) : rules_(rules) {}

  /// Says what the node wants from now on, and which updates it passes on.
  void stand(api::Standing standing, const std::vector<std::shared_ptr<const Update>>& offers, double now);
  Outcome take(const UpdatePacket& packet, double now);
  /// When `poll` will next have a packet. It may be infinity.
  double nextPacket() const;
  /// The packet to send now, if there is one.
  std::optional<std::vector<std::uint8_t>> poll(double now);

 private:
  static constexpr double never = std::numeric_limits<double>::infinity();

  struct Gathering {
    UpdateLabel label;
    std::map<std::size_t, std::vector<std::uint8_t>> pieces;
  };
  struct Offer {
    std::shared_ptr<const Update> update;
    std::set<std::size_t> asked;
    std::size_t next = 0;  ///< The turn goes to the first that is asked for from here on.
  };

  Outcome takePiece(const Piece& piece, double now);
  Outcome takeStatus(const UpdateStatus& status, double now);
  void hurry(double now);
  double shortestSilence() const;
  bool isAsked() const;
  Bytes nextPiece();
  UpdateStatus nextStatus(double now);

  Rules rules_;
  api::Standing standing_;
  std::vector<Offer> offers_;
  std::size_t nextOffer_ = 0;
  std::vector<Gathering> gatherings_;
  double silence_ = 0;
  double statusDue_ = never;
  double lastStatus_ = -never;
  double freeAt_ = -never;  ///< When the last packet has had its share of the rate.
  std::uint64_t statuses_ = 0;
};

}  // namespace shoal::node
