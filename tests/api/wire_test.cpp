#include <algorithm>
#include <cmath>
#include <random>

#include "tests/api/support.hpp"
#include "vm/wire/bytes.hpp"

namespace shoal {
namespace {

constexpr std::size_t headerBytes = 16;  // With an id below 128.

/// Has every kind of place and of type. The version 1 fixtures were written with it.
Program everything() { return Program::compileFile("tests/fixtures/wire-v1.agg"); }

/// Devices 1 and 2 after two rounds in which they hear each other.
std::vector<Device> acquainted(const Program& program) {
  std::vector<Device> devices;
  for (const DeviceId id : {1, 2}) devices.emplace_back(program, id, DeviceOptions{.epoch = 1000});
  devices[0].setSensor("label", "één");
  for (const double time : {0.0, 1.5}) {
    for (Device& device : devices) device.run(time);
    devices[0].receive(devices[1].message(), time, {2.5, 1.5, -2});
    devices[1].receive(devices[0].message(), time, {2.5, -1.5, 2});
  }
  return devices;
}

Receipt receiveBody(const char* source, const Bytes& body) {
  const auto program = Program::compile(source);
  Bytes message = firstMessage(program, 1);
  message.resize(headerBytes);
  message.insert(message.end(), body.begin(), body.end());
  vm::appendChecksum(message);
  return Device(program, 0).receive(message, 0);
}

Bytes mutated(Bytes bytes, std::size_t from, std::mt19937& random) {
  for (auto edits = 1 + (random() % 3); edits > 0; --edits) {
    const auto at = bytes.begin() + static_cast<std::ptrdiff_t>(from + (random() % (bytes.size() - from)));
    switch (random() % 4) {
      case 0: *at = static_cast<std::uint8_t>(random()); break;
      case 1: *at = static_cast<std::uint8_t>(random() % 6); break;
      case 2: bytes.insert(at, static_cast<std::uint8_t>(random() % 6)); break;
      default: bytes.erase(at);
    }
  }
  return resealed(bytes);
}

TEST_CASE("the benchmark programs send fewer bytes than FCPP's 42, 106 and 157") {
  const auto longest = [](const std::string& name) {
    return Program::compileFile("bench/programs/" + name + ".agg").info().longestMessage.value();
  };
  CHECK(longest("gradient") == 36);
  CHECK(longest("channel") == 63);
  CHECK(longest("regions") == 90);
}

TEST_CASE("a fingerprint follows what is sent, and not names, comments or state") {
  const auto of = [](const char* source) { return Program::compile(source).info().fingerprint; };
  const auto plain = of("sumHood(nbr(1))");
  CHECK(of("// note\ndef tell(x) = nbr(x)\nrep(0) { n => n + maxHood(tell(mid())) }") == plain);
  CHECK(of("countHood(nbr(true))") != plain);
  CHECK(of("sumHood(nbr(1) + nbr(2))") != plain);
  CHECK(of("alignedOn(1) { sumHood(nbr(1)) }") != plain);
  CHECK(of("if (mid() > 0) sumHood(nbr(1)) else 0") != of("if (mid() > 0) 0 else sumHood(nbr(1))"));
}

TEST_CASE("two programs with one layout hear each other, unless each has its own key") {
  const auto heard = [](const std::string& sender, const std::string& receiver) {
    Device device(Program::compile(receiver), 0);
    CHECK(device.receive(firstMessage(Program::compile(sender), 1), 0));
    device.run(0);
    return device.result();
  };
  const std::string distance = "share(infinity) { d => min(7, minHoodPlus(d + nbrRange())) }";
  const std::string count = "sumHood(nbr(1))";
  CHECK(heard(distance, count) == Value(8));
  CHECK(heard("alignedOn(\"distance\") { " + distance + " }", "alignedOn(\"count\") { " + count + " }") == Value(1));
}

TEST_CASE("each bad message is dropped, counted, and changes nothing") {
  const Program program = everything();
  std::vector<Device> devices = acquainted(program);
  Device& device = devices[0];
  const Bytes old = copyOf(devices[1].message());
  devices[1].run(2);
  const Bytes good = copyOf(devices[1].message());
  const Bytes before = device.snapshot();

  const auto expect = [&](const Bytes& bytes, Drop cause) {
    const auto count = device.dropped(cause);
    REQUIRE(device.receive(bytes, 2).dropped == cause);
    REQUIRE(device.dropped(cause) == count + 1);
  };
  for (std::size_t size = 0; size < good.size(); ++size) expect(copyOf(std::span(good).first(size)), Drop::Corrupt);
  for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
    Bytes flipped = good;
    flipped[bit / 8] ^= 1U << (bit % 8);
    expect(flipped, Drop::Corrupt);
  }
  Bytes changed = good;
  changed.push_back(0);
  expect(resealed(changed), Drop::Corrupt);
  changed = good;
  changed[0] = 0xA3;
  expect(resealed(changed), Drop::Foreign);
  expect(Bytes(Limits{}.messageBytes + 1, 0xA1), Drop::Oversized);
  expect(firstMessage(Program::compile("1"), 9), Drop::Foreign);
  expect(old, Drop::Replayed);
  expect(copyOf(device.message()), Drop::Own);

  CHECK(device.snapshot() == before);
  CHECK(senderOf(good) == 2);
  CHECK(device.receive(good, 2).sender == 2);
  CHECK(device.snapshot() != before);
}

TEST_CASE("a restarted device is heard at once, and its old messages never again") {
  const auto program = Program::compile("countHoodPlus(nbr(true))");
  Device first(program, 1, {.epoch = 1});
  for (int time = 0; time < 3; ++time) first.run(time);
  const Bytes second = firstMessage(program, 1, {.epoch = 2});

  Device device(program, 0, {.retain = 5, .replayWindow = 100});
  CHECK(device.receive(first.message(), 0));
  CHECK(device.receive(second, 1));
  CHECK(!device.receive(first.message(), 1));
  device.run(6);
  CHECK(device.result() == Value(1));
  device.run(6.001);
  CHECK(device.result() == Value(0));
  CHECK(device.neighbours().empty());
  CHECK(device.receive(second, 50).dropped == Drop::Replayed);
  // So a device whose clock went back is not shut out for ever.
  CHECK(device.receive(first.message(), 102));
}

TEST_CASE("rounding does not decide whether a message is retained") {
  const auto program = Program::compile("countHoodPlus(nbr(true))");
  Device device(program, 0, {.retain = 0.3});
  device.receive(firstMessage(program, 1), 0.1);
  device.run(0.4);
  CHECK(device.result() == Value(1));
}

TEST_CASE("the number of neighbours has a limit, and a silent one makes room") {
  const auto program = Program::compile("keys(toMap(nbr(0)))");
  Device device(program, 0, {.maxNeighbours = 2});
  CHECK(device.receive(firstMessage(program, 7), 0));
  CHECK(device.receive(firstMessage(program, 3), 0));
  CHECK(device.receive(firstMessage(program, 5), 1).dropped == Drop::Crowded);
  CHECK(device.receive(firstMessage(program, 7, {.epoch = 2}), 4));
  CHECK(device.receive(firstMessage(program, 5), 6));
  device.run(6);
  CHECK(device.result().toString() == "[5, 7]");

  for (DeviceId id = 10; id < 1000; ++id) device.receive(firstMessage(program, id), 10.0 * static_cast<double>(id));
  CHECK(device.snapshot().size() < 200);
}

TEST_CASE("a body must keep every rule of its layout") {
  const auto check = [](const char* source, const Bytes& sound, const std::vector<Bytes>& unsound) {
    const std::string program = source;
    CAPTURE(program);
    CHECK(receiveBody(source, sound));
    for (const Bytes& body : unsound) CHECK(receiveBody(source, body).dropped == Drop::Corrupt);
  };
  check("anyHood(nbr(true))", {1}, {{2}, {}, {1, 0}, {0x81, 0}});
  check("sumHood(nbr(1))", {3}, {{0, 1, 2}, {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x7F}, Bytes(11, 0xFF)});
  check("sumHood(size(nbr([1: true])))", {2, 4, 0, 6, 1}, {{2, 6, 0, 4, 1}, {2, 4, 0, 4, 1}, {2, 3, 0, 3, 1}});
  check("sumHood(size(nbr([()])))", {2, 0, 0}, {{0xFF, 0xFF, 0xFF, 0x7F}, {1, 1}});
  check("sumHood(size(nbr([])))", {0}, {{1}, {1, 0}});
  check("if (mid() > 0) countHood(true) else 0", {2}, {{3}});
  check("alignedOn(mid()) { countHood(true) }", {2, 4, 6}, {{2, 6, 4}, {2, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0x80}});
  check("exchange(0) { x => (sumHood(x), nbrId()) }", {2, 0, 0, 4, 4},
        {{2, 0, 0, 4}, {2, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x10, 0, 4, 4}});
}

TEST_CASE("scopes cannot nest without end") {
  const char* source = "def deep(n) = if (n > 0) deep(n - 1) else countHood(true)\ndeep(mid())";
  const auto program = Program::compile(source);
  const Bytes shallow = firstMessage(program, 1);
  const Bytes deeper = firstMessage(program, 2);
  const auto level = std::span(deeper).subspan(headerBytes, deeper.size() - shallow.size());
  const auto nested = [&](int levels) {
    Bytes body;
    for (int i = 0; i < levels; ++i) body.insert(body.end(), level.begin(), level.end());
    body.insert(body.end(), shallow.begin() + headerBytes, shallow.end() - vm::checksumBytes);
    return body;
  };
  CHECK(receiveBody(source, nested(256)));
  CHECK(receiveBody(source, nested(200'000)).dropped == Drop::Corrupt);
}

TEST_CASE("a NaN that looks like a pointer is only a NaN") {
  const auto program = Program::compile("toMap(nbr(0.5))");
  Bytes message = firstMessage(program, 1);
  std::fill_n(message.begin() + headerBytes + 1, 8, 0xFF);
  Device device(program, 0);
  CHECK(device.receive(resealed(message), 0));
  device.run(0);
  CHECK(std::isnan(device.result().items()[0].items()[1].asNum()));
}

TEST_CASE("whatever passes for a message or a snapshot can be run") {
  const Program program = everything();
  const std::vector<Device> devices = acquainted(program);
  std::mt19937 random(1);
  int messages = 0;
  int snapshots = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    Device device(program, 1);
    messages += device.receive(mutated(copyOf(devices[1].message()), headerBytes, random), 0) ? 1 : 0;
    device.run(0);
    if (!errorOf([&] { device.restore(mutated(devices[0].snapshot(), 9, random)); }).empty()) continue;
    ++snapshots;
    device.run(device.time());
    Device(program, 1).restore(device.snapshot());
  }
  CHECK(messages > 100);
  CHECK(snapshots > 100);
}

TEST_CASE("a restored device goes on as the saved one does, to the byte") {
  const Program program = everything();
  std::vector<Device> devices = acquainted(program);
  Device restored(program, 1, {.seed = 99, .epoch = 1000});
  restored.restore(devices[0].snapshot());
  CHECK(restored.result() == devices[0].result());
  CHECK(restored.outputs() == devices[0].outputs());
  for (int time = 2; time < 12; ++time) {
    REQUIRE(copyOf(restored.message()) == copyOf(devices[0].message()));
    restored.run(time);
    devices[0].run(time);
  }
  CHECK(restored.snapshot() == devices[0].snapshot());
}

TEST_CASE("a device that goes back to an old snapshot is still heard") {
  std::vector<Device> devices = acquainted(everything());
  const Bytes old = devices[0].snapshot();
  for (const int time : {2, 3}) devices[0].run(time);
  CHECK(devices[1].receive(devices[0].message(), 3));
  devices[0].restore(old);
  devices[0].run(4);
  CHECK(devices[1].receive(devices[0].message(), 4));
}

TEST_CASE("a snapshot that is damaged, newer or another's is refused") {
  const Program program = everything();
  std::vector<Device> devices = acquainted(program);
  const Bytes snapshot = devices[0].snapshot();
  for (std::size_t size = 4; size < snapshot.size(); ++size) {
    CHECK_FAULT(devices[0].restore(std::span(snapshot).first(size)), "damaged or cut short");
  }
  Bytes newer = snapshot;
  newer[4] = 3;
  CHECK_FAULT(devices[0].restore(resealed(newer)), "version 3");
  CHECK_FAULT(devices[0].restore(devices[1].message()), "not a snapshot");
  CHECK_FAULT(devices[0].restore(devices[1].snapshot()), "of device 2");
  CHECK_FAULT(Device(Program::compile("counter()"), 1).restore(snapshot), "another program");
  CHECK(devices[0].snapshot() == snapshot);
}

TEST_CASE("a snapshot cannot bring in more neighbours, or stranger links, than `receive` would") {
  const auto program = Program::compile("countHoodPlus(nbr(true))");
  Device saved(program, 0);
  for (const DeviceId id : {1, 2}) saved.receive(firstMessage(program, id), 0);
  Bytes snapshot = saved.snapshot();
  CHECK_FAULT(Device(program, 0, {.maxNeighbours = 1}).restore(snapshot),
              "more neighbours than the device's limit of 1");
  Device device(program, 0, {.maxNeighbours = 2});
  device.restore(snapshot);
  CHECK(device.neighbours().size() == 2);

  // The last link's range is followed by its x and y, the message, the count of the departed, and the checksum.
  std::uint8_t& range = snapshot[snapshot.size() - 5 - vm::checksumBytes];
  REQUIRE(range == 6);
  range = 5;  // From 1 to -1.
  CHECK_FAULT(device.restore(resealed(snapshot)), "damaged");
}

TEST_CASE("version 1 of a message and of a snapshot still opens") {
  const Program program = everything();
  std::vector<Device> devices = acquainted(program);
  CHECK(copyOf(devices[1].message()) == fixture("message-v1.bin"));

  Device restored(program, 1);
  restored.restore(fixture("snapshot-v1.bin"));
  CHECK(restored.receive(fixture("message-v1.bin"), 1.5).dropped == Drop::Replayed);
  restored.run(3);
  devices[0].run(3);
  CHECK(restored.result() == devices[0].result());
  CHECK(restored.output("rounds") == Value(3));
}

}  // namespace
}  // namespace shoal
