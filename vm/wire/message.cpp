#include "vm/wire/message.hpp"

#include <algorithm>
#include <bit>

#include "vm/wire/record.hpp"

namespace shoal::vm {
namespace {

[[gnu::flatten]] void writeHeader(ByteWriter& out, const Header& header) {
  out.byte(header.lifetime > 0 ? formatByteWithLifetime : formatByte);
  out.fixed(header.fingerprint, sizeof header.fingerprint);
  out.fixed(header.stamp.epoch, epochBytes);
  out.fixed(header.stamp.sequence, sizeof header.stamp.sequence);
  out.varint(header.sender);
  if (header.lifetime > 0) out.fixed(std::bit_cast<std::uint32_t>(header.lifetime), sizeof header.lifetime);
}

std::size_t framingSize(DeviceId sender, float lifetime) {
  ByteWriter counter;
  writeHeader(counter, {.sender = sender, .lifetime = lifetime});
  return counter.written() + checksumBytes;
}

MessageSizes operator+(const MessageSizes& a, const MessageSizes& b) {
  return {a.least + b.least, a.greatest && b.greatest ? std::optional(*a.greatest + *b.greatest) : std::nullopt};
}

constexpr MessageSizes nothing{0, 0};
constexpr MessageSizes counted{1, std::nullopt};

MessageSizes sizesOf(const Type& type) {
  switch (type.kind()) {
    case Type::Kind::Num: return {1, longestNumBytes};
    case Type::Kind::Bool: return {1, 1};
    case Type::Kind::Never:
    case Type::Kind::Tuple: {
      MessageSizes sum = nothing;
      for (const Type& part : type.parts()) sum = sum + sizesOf(part);
      return sum;
    }
    default: return counted;
  }
}

MessageSizes sizesOf(const std::vector<Place>& places);

MessageSizes sizesOfBranch(const Place& place) {
  std::size_t longestArm = 0;
  for (const auto& arm : place.arms) {
    const auto greatest = sizesOf(arm).greatest;
    if (!greatest) return counted;
    longestArm = std::max(longestArm, *greatest);
  }
  ByteWriter counter;
  counter.varint(place.arms.size());
  return {1, counter.written() + longestArm};
}

MessageSizes sizesOf(const std::vector<Place>& places) {
  MessageSizes sum = nothing;
  for (const Place& place : places) {
    if (!place.sent) continue;
    switch (place.kind) {
      case Place::Kind::Local: sum = sum + sizesOf(place.type); break;
      case Place::Kind::Branch: sum = sum + sizesOfBranch(place); break;
      case Place::Kind::PerNeighbour:
      case Place::Kind::Keyed: sum = sum + counted; break;
    }
  }
  return sum;
}

}  // namespace

std::size_t messageSize(const Program& program, const Cell* record, DeviceId sender, float lifetime) {
  ByteWriter counter;
  writeRecord(counter, program, Places::Sent, record);
  return framingSize(sender, lifetime) + counter.written();
}

MessageSizes messageSizes(const Program& program, DeviceId highestId) {
  const float lifetime = program.uses.nextRound || program.uses.send ? 1 : 0;
  return MessageSizes{framingSize(0, 0), framingSize(highestId, lifetime)} + sizesOf(program.layouts.front().places);
}

std::uint32_t messageFingerprint(const Program& program) {
  std::vector<std::uint8_t> description;
  ByteWriter out(description);
  describeRecord(out, program, Places::Sent);
  return checksum(description);
}

void encodeMessage(const Program& program, const Header& header, const Cell* record, std::vector<std::uint8_t>& bytes) {
  ByteWriter out = ByteWriter::over(bytes);
  writeHeader(out, header);
  writeRecord(out, program, Places::Sent, record);
  out.fixed(checksum(std::span(bytes).first(out.written())), checksumBytes);
  bytes.resize(out.written());
}

bool sendsOnlyNums(const Program& program) {
  return std::ranges::all_of(program.layouts.front().places, [](const Place& place) {
    return !place.sent || (place.kind == Place::Kind::Local && place.type.kind() == Type::Kind::Num);
  });
}

void decodeBody(const Program& program, std::span<const std::uint8_t> body, Cell* record, Heap& heap) {
  ByteReader in(body);
  readRecord(in, program, Places::Sent, record, heap);
  expectWellFormed(in.rest().empty());
}

}  // namespace shoal::vm
