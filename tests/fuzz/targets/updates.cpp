// The target for what a node that takes updates reads: packets from the network, and update files.
#include <algorithm>
#include <array>
#include <cstdint>

#include "tests/fuzz/targets/targets.hpp"
#include "tools/node/spreader.hpp"
#include "vm/wire/bytes.hpp"

namespace shoal::fuzz {
namespace {

constexpr node::SigningKey fuzzedOwner{{7}};

std::shared_ptr<const node::Update> signedRelease(std::uint64_t release) {
  const std::vector<std::uint8_t> image(node::pieceDataBytes + 9, static_cast<std::uint8_t>(release));
  return std::make_shared<const node::Update>(node::signUpdate(image, release, 1, fuzzedOwner));
}

/// The only two that the owner has signed.
const std::shared_ptr<const node::Update>& genuine(std::uint64_t release) {
  static const std::array all{signedRelease(1), signedRelease(2)};
  return all.at(release - 1);
}

node::Spreader spreaderOn(std::uint64_t release) {
  static const node::PublicKey owner = node::publicKeyOf(fuzzedOwner);
  node::Spreader spreader({release, owner, 1e6, 1});
  spreader.stand({release, release, {}}, {genuine(release)}, 0);
  return spreader;
}

}  // namespace

/// An update file, or packets that each follow their size in two bytes.
void runUpdate(std::string_view input) {
  const std::vector<std::uint8_t> bytes(input.begin(), input.end());
  if (input.starts_with("SHUP")) {
    const node::Update update = node::readUpdate(bytes, node::publicKeyOf(fuzzedOwner), "input");
    return require(update.file() == genuine(1)->file() || update.file() == genuine(2)->file(), "it was signed");
  }
  node::Spreader spreader = spreaderOn(1);
  double now = 0;
  for (vm::ByteReader in(bytes); in.rest().size() >= 2;) {
    const std::size_t size = in.fixed(2);
    const node::Bytes given = in.take(std::min(size, in.rest().size()));
    // With the checksum put right, a changed status gets past it.
    std::vector<std::uint8_t> mended(given.begin(), given.end());
    mended.resize(mended.size() - std::min(mended.size(), vm::checksumBytes));
    vm::appendChecksum(mended);
    for (const node::Bytes variant : {given, node::Bytes(mended)}) {
      const auto packet = node::openUpdatePacket(variant);
      if (!packet) continue;
      const auto completed = spreader.take(*packet, now += 1).completed;
      require(!completed || completed->file() == genuine(2)->file(), "only the newer, signed update is taken");
      const auto reply = spreader.poll(now);
      if (!reply) continue;
      require(reply->size() < 1200, "a packet fits a datagram");
      const node::UpdateStatus status = node::openUpdatePacket(*reply).value().status;
      for (const node::UpdateStatus::Lack& lack : status.lacks) {
        require(lack.release == 2 && lack.digest == genuine(2)->label.digest, "only its pieces are kept");
      }
    }
  }
}

Inputs updateSeeds() {
  const std::vector<std::uint8_t> file = genuine(2)->file();
  Inputs seeds{{file.begin(), file.end()}, ""};
  node::Spreader newer = spreaderOn(2);
  node::Spreader older = spreaderOn(1);
  for (int step = 0; step < 4; ++step) {
    if (const auto packet = older.poll(step)) newer.take(node::openUpdatePacket(*packet).value(), step);
    const auto packet = newer.poll(step * 0.002);
    if (!packet) continue;
    seeds.back() += {static_cast<char>(packet->size()), static_cast<char>(packet->size() >> 8U)};
    seeds.back().append(packet->begin(), packet->end());
  }
  return seeds;
}

}  // namespace shoal::fuzz
