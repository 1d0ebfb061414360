// The spreading of updates on a simulated radio and clock, and the forms in which they are stored.
#include <doctest/doctest.h>

#include <algorithm>
#include <functional>

#include "base/random.hpp"
#include "io/files.hpp"
#include "tools/node/spreader.hpp"
#include "tools/node/update_folder.hpp"
#include "vm/wire/bytes.hpp"

namespace shoal::node {
namespace {

using Buffer = std::vector<std::uint8_t>;
using SharedUpdate = std::shared_ptr<const Update>;

constexpr SigningKey ownerKey{{1}};
constexpr SigningKey strangerKey{{2}};
constexpr double airStep = 0.05;

Buffer noise(std::size_t size, std::uint64_t seed) {
  Buffer bytes(size);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::uint8_t>(mix(seed, i));
  return bytes;
}

SharedUpdate signedNoise(std::uint64_t release, std::size_t size, const SigningKey& key = ownerKey) {
  return std::make_shared<const Update>(signUpdate(noise(size, release), release, 10, key));
}

/// As device 99 of the owner's network would send it.
Buffer packetOf(std::uint8_t mark, const Buffer& body) {
  Buffer packet{mark, 99};
  const PublicKey owner = publicKeyOf(ownerKey);
  for (const std::uint8_t byte : Bytes(owner.bytes).first(8)) packet.push_back(byte);
  for (const std::uint8_t byte : body) packet.push_back(byte);
  if (mark == 0xD2) vm::appendChecksum(packet);
  return packet;
}

Spreader::Outcome takeBytes(Spreader& node, const Buffer& bytes, double now = 0) {
  const auto packet = openUpdatePacket(bytes);
  return packet ? node.take(*packet, now) : Spreader::Outcome();
}

/// The unfinished updates of which the node keeps pieces, as its next status would tell them.
std::vector<UpdateStatus::Lack> gatheredBy(Spreader node) {
  const Buffer status = node.poll(1e9).value();
  return openUpdatePacket(status).value().status.lacks;
}

/// Nodes in a line, each of which runs whatever it has gathered.
struct SpreadingLine {
  SpreadingLine(std::size_t count, double lossRate, std::uint64_t lossSeed)
      : held(count), loss(lossRate), seed(lossSeed) {
    for (DeviceId id = 0; id < count; ++id) nodes.emplace_back(Spreader::Rules{id, publicKeyOf(ownerKey), 8000, 10});
  }

  void give(std::size_t node, const SharedUpdate& update) {
    held[node] = update;
    nodes[node].stand({update->label.release, update->label.release, {}}, {update}, now);
  }
  void hear(std::size_t node, const Buffer& packet) {
    if (const SharedUpdate update = takeBytes(nodes[node], packet, now).completed) give(node, update);
  }
  void step() {
    now += airStep;
    for (std::size_t from = 0; from < nodes.size(); ++from) {
      const auto packet = nodes[from].poll(now);
      if (!packet) continue;
      sentBytes += packet->size();
      longestPacket = std::max(longestPacket, packet->size());
      for (const std::size_t to : {from - 1, from + 1}) {
        if (to < nodes.size() && uniform(mix(seed, draws++)) >= loss) hear(to, *packet);
      }
    }
  }
  bool reaches(const SharedUpdate& update, const std::function<void()>& meanwhile = [] {}) {
    const auto has = [&](const SharedUpdate& own) { return own && own->label == update->label; };
    for (const double end = now + 600; now < end && !std::ranges::all_of(held, has); step()) meanwhile();
    return std::ranges::all_of(held,
                               [&](const SharedUpdate& own) { return has(own) && own->image() == update->image(); });
  }
  std::size_t bytesIn(double seconds) {
    sentBytes = 0;
    for (const double end = now + seconds; now < end;) step();
    return sentBytes;
  }

  std::vector<Spreader> nodes;
  std::vector<SharedUpdate> held;
  double loss;
  std::uint64_t seed;
  std::uint64_t draws = 0;
  double now = 0;
  std::size_t sentBytes = 0;
  std::size_t longestPacket = 0;
};

TEST_CASE("a node that goes back says so at once, however lately it spoke") {
  SpreadingLine line(2, 0, 1);
  line.nodes[0].stand({2, 2, {}}, {}, 0);
  CHECK(takeBytes(line.nodes[1], line.nodes[0].poll(0).value_or(Buffer())).senderRuns == 2U);
  line.nodes[0].stand({0, 0, {2}}, {}, 0);
  CHECK(takeBytes(line.nodes[1], line.nodes[0].poll(0).value_or(Buffer())).senderRuns == 0U);
}

TEST_CASE("an update crosses a lossy line in small packets, and the line is quiet before and after") {
  for (const std::size_t size : {1U, 1024U, 1025U, 40'000U}) {
    for (const double loss : {0.0, 0.2, 0.5}) {
      INFO(size, " bytes, loss ", loss);
      SpreadingLine line(6, loss, size);
      for (Spreader& node : line.nodes) node.stand({}, {}, 0);
      CHECK(line.bytesIn(30) > 0);
      CHECK(line.bytesIn(100) == 0);
      const SharedUpdate update = signedNoise(3, size);
      line.give(0, update);
      CHECK(line.reaches(update));
      CHECK(line.longestPacket + 33 + 41 + 7 <= 1232);  // With a position, a seal and the longest id.
      line.bytesIn(60);
      CHECK(line.bytesIn(100) < 6 * 14 * 25);  // A status from each node, every 7.5 to 10 s.
    }
  }
}

TEST_CASE("lies, forgeries and replays neither block an update nor are kept") {
  SpreadingLine line(3, 0.2, 1);
  const SharedUpdate update = signedNoise(20, 30'000);
  const SharedUpdate forged = signedNoise(20, 30'000, strangerKey);
  const SharedUpdate forgedNewer = signedNoise(maxRelease, 30'000, strangerKey);
  const SharedUpdate twin = std::make_shared<const Update>(signUpdate(noise(30'000, 0), 20, 10, ownerKey));
  std::vector<SharedUpdate> unfinished{twin, signedNoise(21, 2000), signedNoise(22, 2000)};
  for (std::uint64_t release = 1; release < 10; ++release) unfinished.push_back(signedNoise(release, 2000));
  line.give(0, update);
  std::size_t turn = 0;
  CHECK(line.reaches(update, [&] {
    const std::size_t node = ++turn % 3;
    for (const auto& fake : {forged, forgedNewer}) line.hear(node, packetOf(0xD1, fake->pieces[turn % 30]));
    line.hear(node, packetOf(0xD1, unfinished[turn % unfinished.size()]->pieces[0]));
    line.hear(node, packetOf(0xD2, {0, 0, 0, 0, 0}));  // It has nothing, and so asks for the first pieces for ever.
    line.hear(node, packetOf(0xD2, {127, 127, 0, 1, 127, 0}));  // It has a release that nobody signed.
    const std::vector<UpdateStatus::Lack> gathered = gatheredBy(line.nodes[node]);
    CHECK(gathered.size() <= Spreader::maxGathered);
    CHECK(std::ranges::count(gathered, maxRelease, &UpdateStatus::Lack::release) == 0);
  }));
}

TEST_CASE("however much is asked of a node, it keeps to its rate") {
  SpreadingLine line(1, 0, 1);
  line.give(0, signedNoise(1, 30'000));
  while (line.now < 100) {
    line.hear(0, packetOf(0xD2, {0, 0, 0, 0, 0}));
    line.step();
  }
  CHECK(line.sentBytes > 400'000);
  CHECK(line.sentBytes < 802'000);
}

TEST_CASE("a piece is taken only if it is newer, has not failed, and has every byte as it was signed") {
  Spreader node({0, publicKeyOf(ownerKey), 8000, 10});
  node.stand({5, 5, {7}}, {}, 0);
  const auto takes = [&](const Buffer& piece) { return takeBytes(node, packetOf(0xD1, piece)).completed != nullptr; };
  for (const std::uint64_t release : {4U, 5U, 7U}) CHECK_FALSE(takes(signedNoise(release, 9)->pieces[0]));
  const Buffer piece = signedNoise(6, 9)->pieces[0];
  for (std::size_t at = 0; at < piece.size(); ++at) {
    Buffer damaged = piece;
    damaged[at] ^= 0x10U;
    CHECK_FALSE(takes(damaged));
    CHECK_FALSE(takes({piece.begin(), piece.begin() + static_cast<std::ptrdiff_t>(at)}));
  }
  CHECK(gatheredBy(node).empty());
  CHECK(takes(piece));
}

TEST_CASE("the stored forms of version 1 are read") {
  const PublicKey owner = readPublicKey("tests/fixtures/public-key-v1.pub");
  CHECK(publicKeyOf(readSigningKey("tests/fixtures/signing-key-v1.txt")).bytes == owner.bytes);
  const std::string text = io::readFile("tests/fixtures/update-v1.update", maxUpdateFileBytes, "update");
  const Update update = readUpdate(Buffer(text.begin(), text.end()), owner, "update");
  CHECK(update.label.release == 2);
  CHECK(update.label.trialRounds == 10);
  CHECK(update.pieces.size() == 2);

  const KeptUpdates kept = UpdateFolder("tests/fixtures/updates-v1", owner).load();
  CHECK(kept.settled->image() == update.image());
  CHECK(kept.latest->label.release == 3);
  CHECK(kept.refused == std::set<std::uint64_t>{3});
  CHECK(kept.fallback.release == 2);
}

}  // namespace
}  // namespace shoal::node
