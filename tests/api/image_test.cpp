#include <algorithm>
#include <iterator>

#include <shoal/shoal.h>

#include "tests/api/support.hpp"
#include "vm/program.hpp"
#include "vm/wire/bytes.hpp"

namespace shoal {
namespace {

Bytes storedImage() { return fixture("image-v1.shoal"); }

Bytes respelt(Bytes image, std::string_view word, std::string_view other) {
  const auto found = std::ranges::search(image, word);
  REQUIRE(!found.empty());
  std::ranges::copy(other, found.begin());
  return resealed(image);
}

/// Every result and message of four rounds, in which each device hears the others.
std::vector<std::pair<std::string, Bytes>> roundsOf(std::vector<Device>& devices) {
  std::vector<std::pair<std::string, Bytes>> rounds;
  for (int time = 0; time < 4; ++time) {
    for (Device& sender : devices) {
      sender.setSensor("heat", time);
      sender.setSensor("unread", false);
      sender.run(time);
      rounds.emplace_back(Value::tuple({sender.result(), *sender.output("heat"), sender.nextRound()}).toString(),
                          copyOf(sender.message()));
      for (Device& receiver : devices) receiver.receive(sender.message(), time, {.range = 1.5});
    }
  }
  return rounds;
}

Program compileFixture(const std::string& file) {
  return Program::compileFile(file, {.sensors = {{"heat", Type::num()}, {"unread", Type::boolean()}}});
}

std::vector<Device> threeDevicesOf(const Program& program) {
  std::vector<Device> devices;
  devices.reserve(3);
  for (DeviceId id = 0; id < 3; ++id) devices.emplace_back(program, id, DeviceOptions{.epoch = 1});
  return devices;
}

TEST_CASE("the image that a release stored does what its source does") {
  const Program source = compileFixture("tests/fixtures/image-v1.agg");
  const Program loaded = Program::loadFile("tests/fixtures/image-v1.shoal");
  std::vector<Device> compiled = threeDevicesOf(source);
  std::vector<Device> stored = threeDevicesOf(loaded);
  for (Device& device : compiled) {
    device.bind("steer", Policy::load("tests/api/inputs/networks.json"));
    device.bind("pick", Policy::load("tests/fixtures/policy-v1.json"));
    device.bind("side", "right");
  }
  CHECK(roundsOf(stored) == roundsOf(compiled));
  CHECK(stored[2].result().items().front() == 1.5);
  CHECK(stored[2].result().items().back() == "right");
  CHECK(loaded.info().params == source.info().params);
  CHECK(loaded.info().paramRanges.at("gain").high == std::vector{1.0});
  CHECK(loaded.info().unreadSensors == std::vector<std::string>{"unread"});
  CHECK(loaded.compiled()->trainedHoles.size() == 1);
}

TEST_CASE("each instruction and built-in that a release stored keeps its meaning") {
  const Program source = compileFixture("tests/fixtures/image-v1-instructions.agg");
  const Program loaded = Program::loadFile("tests/fixtures/image-v1-instructions.shoal");
  std::vector<Device> compiled = threeDevicesOf(source);
  std::vector<Device> stored = threeDevicesOf(loaded);
  for (Device& device : compiled) device.bind("gate", "shut");
  CHECK(roundsOf(stored) == roundsOf(compiled));
}

TEST_CASE("an image does not depend on the folder of its source, and is written again as it was read") {
  const Bytes image = makeImage(Program::compile("learnedGradient(mid() == 0, 2)", {}, "here/a.agg"));
  CHECK(makeImage(Program::compile("learnedGradient(mid() == 0, 2)", {}, "/else/where/a.agg")) == image);
  CHECK(makeImage(Program::load(image)) == image);
}

TEST_CASE("unbinding a hole goes back to what the image binds it to") {
  const Program program = Program::compile("hole h() { action a = 1; action b = 2; action c = 3 }; h()");
  Device device(Program::load(makeImage(program, {{"h", "b"}})), 0);
  device.bind("h", "c");
  device.run(0);
  CHECK(device.result() == 3);
  device.unbind("h");
  device.run(1);
  CHECK(device.result() == 2);
  CHECK_FAULT(makeImage(program, {{"h", "d"}}), "has no action `d`");
  CHECK_FAULT(makeImage(program, {{"h", Policy::load("tests/fixtures/policy-v1.json")}}), "does not fit");
}

TEST_CASE("a round that fails names its place in the source") {
  Device device(Program::load(makeImage(Program::compile("val a = [1]\n  a[mid()]", {}, "dir/list.agg"))), 3);
  CHECK_FAULT(device.run(0), "list.agg:2:3: error: ");
}

TEST_CASE("an image finds its host functions by name and type") {
  const HostFunction twice{"twice", {Type::num()}, Type::num(), [](auto given) { return 2 * given[0].asNum(); }};
  const Bytes image = makeImage(Program::compile("twice(mid())", {.functions = {twice}}));
  Device device(Program::load(image, {&twice, 1}), 4);
  device.run(0);
  CHECK(device.result() == 8);
  CHECK_FAULT(Program::load(image), "`twice`, of the type (num) -> num, which the host lacks");
  const HostFunction other{"twice", {Type::string()}, Type::num(), twice.call};
  CHECK_FAULT(Program::load(image, {&other, 1}), "but the host's has another");
}

TEST_CASE("what a later release adds to images is refused by its name") {
  CHECK_FAULT(Program::load(respelt(storedImage(), "Halt", "Warp")), "needs the instruction `Warp`");
  CHECK_FAULT(Program::load(respelt(storedImage(), "makeList", "makeTree")), "needs the built-in `makeTree`");
  CHECK_FAULT(Program::load(respelt(storedImage(), "network", "forests")), "needs the model `forests`");
  CHECK_FAULT(Program::load(respelt(storedImage(), "SHL\x01", "SHL\x02")), "needs the format `2`");
}

TEST_CASE("a damaged image is refused, and one with a new checksum too is refused or opens") {
  const Bytes image = storedImage();
  std::size_t refused = 0;
  std::size_t tried = 0;
  for (std::size_t at = vm::checksumBytes + 1; at < image.size() - vm::checksumBytes; at += 3, ++tried) {
    const Bytes cut(image.begin(), image.begin() + static_cast<std::ptrdiff_t>(at));
    CHECK_FAULT(Program::load(cut), "cut short or damaged");
    CHECK_THROWS_AS(Program::load(resealed(cut)), Error);
    Bytes changed = image;
    changed[at] ^= 1U << (tried % 8);
    CHECK_FAULT(Program::load(changed), "cut short or damaged");
    refused += errorOf([&] { Device(Program::load(resealed(changed)), 0); }).empty() ? 0 : 1;
  }
  CHECK(refused > tried / 4);
}

TEST_CASE("an image whose scopes nest without end is refused") {
  // No sites, and one layout that is one cell wide.
  Bytes image{0x89, 'S', 'H', 'L', 1, 0, 0, 1, 1};
  // A list of one place, which is a branch with one arm.
  const Bytes scope{1, 6, 'b', 'r', 'a', 'n', 'c', 'h', 1, 0, 'n', 1};
  for (int depth = 0; depth < 100'000; ++depth) std::ranges::copy(scope, std::back_inserter(image));
  vm::appendChecksum(image);
  CHECK_FAULT(Program::load(image), "nest more deeply than this build allows");
}

TEST_CASE("the C API refuses what is no image") {
  shoal_program* program = nullptr;
  CHECK(shoal_program_load("mid()", 5, nullptr, &program) == SHOAL_FAULT);
  CHECK(std::string(shoal_last_error()->message) == "this is not the image of a program");
  CHECK(shoal_program_load(nullptr, 5, nullptr, &program) == SHOAL_MISUSE);
  CHECK(program == nullptr);
}

}  // namespace
}  // namespace shoal
