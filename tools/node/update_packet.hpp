#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "api/update_state.hpp"
#include "tools/node/signed_update.hpp"

// The packets by which updates spread. docs/wire-format.md describes the bytes.
namespace shoal::node {

/// What a node tells its neighbours of the updates that it has and lacks.
struct UpdateStatus {
  using Numbers = std::vector<std::uint64_t>;
  struct Lack {
    std::uint64_t release = 0;
    Digest digest{};
    Numbers pieces;
  };

  /// No list in a packet is longer.
  static constexpr std::size_t longestList = 16;

  api::Standing standing;
  Numbers offered;
  std::vector<Lack> lacks;
};

/// It points into the bytes that it was opened from.
struct UpdatePacket {
  DeviceId sender = 0;
  Bytes ownerTag;
  std::optional<Piece> piece;
  UpdateStatus status;  ///< If it has no piece.

  /// Whether it claims to be of this owner's network.
  bool isFor(const PublicKey& owner) const;
};

/// Nothing unless the bytes have the form of such a packet. Safe on any bytes.
std::optional<UpdatePacket> openUpdatePacket(Bytes bytes);

std::vector<std::uint8_t> statusPacket(DeviceId sender, const PublicKey& owner, const UpdateStatus& status);
std::vector<std::uint8_t> piecePacket(DeviceId sender, const PublicKey& owner, Bytes piece);

}  // namespace shoal::node
