#include "tools/node/update_packet.hpp"

#include <algorithm>

#include "vm/wire/bytes.hpp"

namespace shoal::node {
namespace {

using Numbers = UpdateStatus::Numbers;

constexpr std::uint8_t pieceMark = 0xD1;
constexpr std::uint8_t statusMark = 0xD2;
/// So much of the public key tells the networks of two owners apart.
constexpr std::size_t ownerTagBytes = 8;

void writeNumbers(vm::ByteWriter& out, const Numbers& numbers) {
  out.varint(numbers.size());
  for (const std::uint64_t number : numbers) out.varint(number);
}

Numbers readNumbers(vm::ByteReader& in) {
  Numbers numbers(in.upTo(UpdateStatus::longestList));
  for (std::uint64_t& number : numbers) number = in.varint();
  return numbers;
}

void writeStatus(vm::ByteWriter& out, const UpdateStatus& status) {
  out.varint(status.standing.running);
  out.varint(status.standing.floor);
  Numbers highest(status.standing.refused.rbegin(), status.standing.refused.rend());
  if (highest.size() > UpdateStatus::longestList) highest.resize(UpdateStatus::longestList);
  writeNumbers(out, highest);
  writeNumbers(out, status.offered);
  out.varint(status.lacks.size());
  for (const UpdateStatus::Lack& lack : status.lacks) {
    out.varint(lack.release);
    for (const std::uint8_t byte : lack.digest) out.byte(byte);
    writeNumbers(out, lack.pieces);
  }
}

UpdateStatus readStatus(vm::ByteReader& in) {
  UpdateStatus status;
  status.standing.running = in.varint();
  status.standing.floor = in.varint();
  for (const std::uint64_t release : readNumbers(in)) status.standing.refused.insert(release);
  status.offered = readNumbers(in);
  status.lacks.resize(in.upTo(UpdateStatus::longestList));
  for (UpdateStatus::Lack& lack : status.lacks) {
    lack.release = in.varint();
    std::ranges::copy(in.take(sizeof(Digest)), lack.digest.begin());
    lack.pieces = readNumbers(in);
  }
  vm::expectWellFormed(in.rest().empty());
  return status;
}

Bytes tagOf(const PublicKey& owner) { return Bytes(owner.bytes).first(ownerTagBytes); }

void writeHead(vm::ByteWriter& out, std::uint8_t mark, DeviceId sender, const PublicKey& owner) {
  out.byte(mark);
  out.varint(sender);
  for (const std::uint8_t byte : tagOf(owner)) out.byte(byte);
}

}  // namespace

bool UpdatePacket::isFor(const PublicKey& owner) const { return std::ranges::equal(ownerTag, tagOf(owner)); }

std::optional<UpdatePacket> openUpdatePacket(Bytes bytes) try {
  if (bytes.empty() || (bytes[0] != pieceMark && bytes[0] != statusMark)) return std::nullopt;
  const std::optional<Bytes> content = bytes[0] == statusMark ? vm::stripChecksum(bytes) : bytes;
  if (!content) return std::nullopt;
  vm::ByteReader in(*content);
  const bool isStatus = in.byte() == statusMark;
  UpdatePacket packet{.sender = in.upTo(maxDeviceId), .ownerTag = in.take(ownerTagBytes)};
  if (isStatus) {
    packet.status = readStatus(in);
  } else {
    packet.piece = Piece::at(in.rest());
    vm::expectWellFormed(packet.piece && packet.piece->bytes.size() == in.rest().size());
  }
  return packet;
} catch (const vm::Malformed&) {
  return std::nullopt;
}

std::vector<std::uint8_t> statusPacket(DeviceId sender, const PublicKey& owner, const UpdateStatus& status) {
  std::vector<std::uint8_t> packet;
  vm::ByteWriter out(packet);
  writeHead(out, statusMark, sender, owner);
  writeStatus(out, status);
  vm::appendChecksum(packet);
  return packet;
}

std::vector<std::uint8_t> piecePacket(DeviceId sender, const PublicKey& owner, Bytes piece) {
  std::vector<std::uint8_t> packet;
  vm::ByteWriter out(packet);
  writeHead(out, pieceMark, sender, owner);
  for (const std::uint8_t byte : piece) out.byte(byte);
  return packet;
}

}  // namespace shoal::node
