#include <bit>
#include <cmath>

#include "tests/api/c_device.hpp"
#include "tests/api/support.hpp"

namespace shoal {
namespace {

/// A message of version 2, from a device with an id below 128, that claims another lifetime.
Bytes claiming(Bytes message, float lifetime) {
  for (std::size_t i = 0; i < 4; ++i) {
    message[16 + i] = static_cast<std::uint8_t>(std::bit_cast<std::uint32_t>(lifetime) >> (8 * i));
  }
  return resealed(message);
}

TEST_CASE("a device says when its next round is due, and whether to send") {
  Device device(Program::compile("val n = counter()\nif (n < 3) nextRound(n)\nsend(n == 2)"), 0,
                {.period = 0.5, .heartbeat = 4});
  CHECK(device.nextRound() < 0);
  CHECK_FALSE(device.shouldSend());
  std::vector<double> sentAt;
  for (double time = 10; time < 20; time = device.nextRound()) {
    device.run(time);
    if (device.shouldSend()) sentAt.push_back(time);
  }
  CHECK(sentAt == std::vector<double>{11, 15, 19});
  CHECK(device.rounds() == 2 + 14);
}

TEST_CASE("a round that is a little late does not delay the next") {
  Device device(Program::compile("nextRound(5)"), 0);
  device.run(0.25, 0);
  CHECK(device.nextRound() == 5);
  device.run(30, 5);
  CHECK(device.nextRound() == 35);
}

TEST_CASE("a silent device sends before a sleep that would outlast its last message") {
  Device device(Program::compile("send(time() == 0)\nif (time() == 2) nextRound(100)"), 0);
  for (const double time : {0, 1, 2}) {
    device.run(time);
    CHECK(device.shouldSend() == (time != 1));
  }
}

TEST_CASE("only a change wakes a device, and no sooner than a period after its round") {
  const auto program = Program::compile(
      "nextRound(1000, onChange = true)\n(sumHood(nbr(sense(\"n\", 0))), sense(\"s\", \"\"), position())");
  Device neighbour(Program::compile("sumHood(nbr(sense(\"n\", 0)))"), 1);
  Device device(program, 0);
  const auto hear = [&](double time, double n) {
    neighbour.setSensor("n", n);
    neighbour.run(time);
    REQUIRE(device.receive(neighbour.message(), time));
  };
  const auto runAt = [&](double time) {
    CHECK(device.nextRound() == doctest::Approx(time).epsilon(1e-12));
    device.run(device.nextRound());
  };
  device.setSensor("s", "text");
  device.setSensor("n", NAN);
  device.run(0);
  device.setSensor("s", "text");
  device.setSensor("n", NAN);
  device.setPosition(0, 0);
  CHECK(device.nextRound() == 1000);
  CHECK(device.wakesOnChange());
  device.setSensor("s", "other");
  CHECK_FALSE(device.wakesOnChange());
  runAt(1);
  device.clearSensor("n");
  runAt(2);
  device.setPosition(0, 1);
  runAt(3);
  hear(7, 0);
  runAt(7);
  hear(9, 0);
  hear(11, 1);
  runAt(11);
  hear(12, 1);
  runAt(17);
  CHECK(device.neighbours().empty());
  runAt(1017);
}

TEST_CASE("a change of height alone wakes a device") {
  Device device(Program::compile("nextRound(1000, onChange = true)\nposition()", {.dimensions = 3}), 0);
  device.setPosition(1, 2, 3);
  device.run(0);
  device.setPosition(1, 2, 3);
  CHECK(device.nextRound() == 1000);
  device.setPosition(1, 2, 4);
  CHECK(device.nextRound() == 1);
}

TEST_CASE("an absurd lifetime is capped, and one that is no positive number is corrupt") {
  const auto program = Program::compile("nextRound(8)\ncountHoodPlus(nbr(true))");
  const Bytes message = firstMessage(program, 1);
  for (const float lifetime : {0.0F, -1.0F, NAN}) {
    CHECK(Device(program, 0).receive(claiming(message, lifetime), 0).dropped == Drop::Corrupt);
  }
  for (const auto& [claimed, kept] : {std::pair{1e-9F, 5.0}, {60.0F, 60.0}, {1e30F, 2e6}, {INFINITY, 2e6}}) {
    Device device(program, 0, {.period = 2});
    REQUIRE(device.receive(claiming(message, claimed), 0));
    device.run(kept);
    CHECK(device.result() == Value(1));
    device.run(kept + 0.01);
    CHECK(device.result() == Value(0));
  }
}

TEST_CASE("a wait that is no positive, finite num fails the round, and changes nothing") {
  Device device(Program::compile("nextRound(sense(\"wait\", 3))"), 0);
  device.run(0);
  for (const double wait : {0.0, -1.0, HUGE_VAL, std::nan("")}) {
    device.setSensor("wait", wait);
    CHECK_FAULT(device.run(3), "a wait must be a positive, finite num");
    CHECK(device.nextRound() == 3);
  }
  device.setSensor("wait", 1e-300);
  device.run(3);
  CHECK(device.nextRound() == 3.001);
  CHECK_FAULT(Device(device.program(), 0, {.period = 0}), "`period`");
  CHECK_FAULT(Device(device.program(), 0, {.heartbeat = NAN}), "`heartbeat`");
}

TEST_CASE("the C API takes the settings of pace, and refuses a switch that is not 0 or 1") {
  const auto program = viaC::compile("1", {});
  viaC::Device device(program.get(), 0, {.period = 2, .heartbeat = 7, .sendsOnlyChanges = true, .reactive = true});
  device.run(0);
  CHECK(device.nextRound() == 2);
  CHECK(device.shouldSend());
  device.run(2);
  CHECK(device.nextRound() == 9);
  CHECK_FALSE(device.shouldSend());
  const shoal_config half{SHOAL_REACTIVE, 0.5};
  shoal_device* made = nullptr;
  CHECK(shoal_device_new(program.get(), 0, &half, 1, &made) == SHOAL_MISUSE);
  CHECK(shoal_device_next_round(device.handle(), nullptr) == SHOAL_MISUSE);
}

TEST_CASE("version 2 of a message and of a snapshot still opens") {
  const Program program = Program::compileFile("tests/fixtures/wire-v2.agg");
  const DeviceOptions options{.epoch = 1000, .sendsOnlyChanges = true};
  CHECK(firstMessage(program, 2, options) == fixture("message-v2.bin"));

  // It ran at 0 s, heard that message at 0.5 s, and ran again at 1 s.
  Device restored(program, 1, options);
  restored.restore(fixture("snapshot-v2.bin"));
  CHECK_FALSE(restored.shouldSend());
  CHECK(restored.nextRound() == 9);
  CHECK(restored.wakesOnChange());
  restored.run(9);
  CHECK(restored.result() == Value::tuple({3, 3, 8.5}));
  CHECK_FALSE(restored.shouldSend());
  restored.run(17);
  CHECK(restored.shouldSend());
}

}  // namespace
}  // namespace shoal
