#include <cmath>
#include <stdexcept>

#include "tests/api/support.hpp"

namespace shoal {
namespace {

const char* const pick = R"(
hole pick() {
  observe level = sense("level", 0)
  observe odd = level % 2 == 1
  observe name = ""
  action first = 1
  action second = 2
  action third = 3
}
pick())";

Value after(Device& device, double time) {
  device.run(time);
  return device.result();
}

TEST_CASE("a program takes params, sensors, functions and imports from its host") {
  CompileOptions options{.params = {{"scale", 3}}, .sensors = {{"heat", Type::num()}, {"spare", Type::boolean()}}};
  options.functions.push_back(
      {"twice", {Type::num()}, Type::num(), [](auto arguments) { return 2 * arguments[0].asNum(); }});
  options.import = [](const std::string& path, const std::string& /*importer*/) {
    return path == "lib.agg" ? std::optional(SourceFile{path, "val offset = 100"}) : std::nullopt;
  };
  const auto program = Program::compile(R"(import "lib.agg"
param scale = 1
if (sense("heat") > 5) output("hot", true)
offset + scale * twice(sense("heat")))",
                                        options);
  CHECK(program.info().result == Type::num());
  CHECK(program.info().params.at("scale") == Value(3));
  CHECK(program.info().unreadSensors == std::vector<std::string>{"spare"});

  Device device(program, 1);
  CHECK_FAULT(device.result(), "before its first round");
  CHECK_FAULT(device.run(0), "heat");
  device.setSensor("spare", true);
  device.setSensor("heat", 7);
  CHECK(after(device, 0) == Value(142));
  CHECK(device.output("hot") == Value(true));
  device.setSensor("heat", 1);
  CHECK(after(device, 1) == Value(106));
  CHECK(!device.output("hot"));
  CHECK(device.outputs().empty());

  CHECK_FAULT(device.setSensor("heta", 1), "did you mean `heat`");
  CHECK_FAULT(device.setSensor("heat", "warm"), "has the type num, but was given a string");
  CHECK_FAULT(device.output("cold"), "no output `cold`");
  CHECK_FAULT(Program::compile("import \"other.agg\"\n1", options), "other.agg");
}

TEST_CASE("text alone cannot import a file from the disk") {
  CHECK_FAULT(Program::compile("import \"examples/rising/hole.agg\"\n1"), "import");
  CHECK(Program::compileFile("examples/rising/share.agg", {.sensors = {{"source", Type::boolean()}}})
            .info()
            .holes.contains("opt"));
}

TEST_CASE("diagnostics are data") {
  Diagnostic fault;
  try {
    Program::compile("val a = 1\na + gradeint(true)", {}, "mine.agg");
  } catch (const Error& error) {
    fault = error.diagnostic();
  }
  CHECK(fault.location.file == "mine.agg");
  CHECK(fault.location.line == 2);
  CHECK(fault.location.column == 5);
  CHECK(fault.hint.find("gradient") != std::string::npos);
  CHECK(Program::compile("val unused = 1\n2").warnings().size() == 1);
}

TEST_CASE("sensors of strings and collections keep each other's values") {
  Device device(Program::compile(R"((sense("a", "none"), sense("b", [0]), sense("c", (0, 0))))"), 0);
  for (int i = 0; i < 3; ++i) {
    device.setSensor("a", "text " + std::to_string(i));
    device.setSensor("b", Value::list({i, i}));
  }
  device.setSensor("c", Value::list({1, 2}));
  CHECK(after(device, 0).toString() == R"(("text 2", [2, 2], (1, 2)))");
  device.clearSensor("a");
  CHECK(after(device, 1).toString() == R"(("none", [2, 2], (1, 2)))");
}

TEST_CASE("a hole is rebound between rounds") {
  const auto program = Program::compile(pick);
  CHECK(program.info().holes.at("pick").actions.size() == 3);
  Device device(program, 4);
  CHECK(after(device, 0) == Value(1));
  device.bind("pick", "third");
  CHECK(after(device, 1) == Value(3));
  device.bind("pick", Policy::load("tests/fixtures/policy-v1.json"));
  CHECK(after(device, 2) == Value(2));

  device.bind("pick", [](const Decision& decision) {
    CHECK(decision.device == 4);
    return static_cast<std::size_t>(decision.observations[0].asNum());
  });
  device.setSensor("level", 2);
  CHECK(after(device, 3) == Value(3));
  device.setSensor("level", 3);
  CHECK_FAULT(device.run(4), "numbered 0 to 2");
  device.unbind("pick");
  CHECK(after(device, 4) == Value(1));

  CHECK_FAULT(device.bind("pick", "secnod"), "did you mean `second`");
  CHECK_FAULT(device.bind("other", "first"), "no hole `other`");
  Device unfit(Program::compile("hole pick() {\naction first = 1\naction second = 2\n}\npick()"), 0);
  CHECK_FAULT(unfit.bind("pick", Policy::load("tests/fixtures/policy-v1.json")), "policy-v1.json");
}

TEST_CASE("a callback cannot change the device that calls it") {
  Device device(Program::compile(pick), 0);
  device.bind("pick", [&](const Decision& /*decision*/) {
    device.unbind("pick");
    return std::size_t{0};
  });
  CHECK_FAULT(device.run(0), "a callback cannot change the device");
  device.unbind("pick");
  CHECK(after(device, 0) == Value(1));
}

TEST_CASE("a failed round changes nothing, and the next one runs") {
  CompileOptions options;
  options.functions.push_back({"risky", {Type::num()}, Type::num(), [](auto arguments) {
                                 if (arguments[0] == Value(2)) throw std::runtime_error("out of ink");
                                 return arguments[0];
                               }});
  const auto program = Program::compile(R"(
val seen = share([]) { x => self(x) + [countHood(true)] }
(seen, deltaTime(), [7][risky(sense("index", 0))]))",
                                        options);
  Device device(program, 0);
  device.run(0);
  device.receive(firstMessage(program, 1), 0);
  for (const int index : {1, 2}) {
    device.setSensor("index", index);
    const Bytes before = device.snapshot();
    const Bytes message = copyOf(device.message());
    CHECK_FAULT(device.run(100), index == 1 ? "program.agg:3" : "out of ink");
    CHECK(device.snapshot() == before);
    CHECK(copyOf(device.message()) == message);
  }
  device.setSensor("index", 0);
  CHECK(after(device, 3).toString() == "([1, 2], 3, 7)");
  CHECK_FAULT(device.run(2), "cannot follow");
  CHECK_FAULT(device.run(std::nan("")), "finite");
}

TEST_CASE("raising the memory allowance from zero gives clean errors until success") {
  const auto program = Program::compile(R"(
val mine = rep([]) { earlier => earlier + map(range(0, 40), i => toString(i) + "!") }
val heard = foldhood([], (all, more) => all + more) { nbr(mine) }
(size(heard), spawn([1, 2]) { key => (size(sort(heard)) + key, true) }))");
  const Bytes message = firstMessage(program, 1);
  const auto prepared = [&] {
    Device device(program, 0, {.epoch = 1});
    device.run(0);
    device.receive(message, 0);
    return device;
  };
  Device device = prepared();
  const Bytes before = device.snapshot();
  int failures = 0;
  for (std::size_t allowance = 0;; allowance += 8, ++failures) {
    REQUIRE(allowance < 1'000'000);
    device.setLimits({.memoryBytes = allowance});
    const std::string fault = errorOf([&] { device.run(1); });
    if (fault.empty()) break;
    REQUIRE_MESSAGE(fault.find("memory") != std::string::npos, fault);
    REQUIRE(device.snapshot() == before);
  }
  CHECK(failures > 100);
  Device unlimited = prepared();
  unlimited.run(1);
  CHECK(device.result().toString() == "(120, [1: 121, 2: 122])");
  CHECK(device.snapshot() == unlimited.snapshot());

  for (std::size_t allowance = 0;; allowance += 8) {
    REQUIRE(allowance < 1'000'000);
    Device small(program, 0, {.limits = {.memoryBytes = allowance}});
    const Receipt receipt = small.receive(message, 0);
    REQUIRE((receipt || receipt.dropped == Drop::Oversized));
    const std::string fault = errorOf([&] { small.restore(before); });
    if (fault.empty()) break;
    REQUIRE_MESSAGE(fault.find("memory") != std::string::npos, fault);
  }
}

TEST_CASE("the limits on steps, messages and keys hold on both sides") {
  const auto program = Program::compile("size(self(nbr(range(mid(), 1000))))");
  const std::size_t size = firstMessage(program, 0).size();
  CHECK(firstMessage(program, 0, {.limits = {.messageBytes = size}}).size() == size);
  CHECK_FAULT(firstMessage(program, 0, {.limits = {.messageBytes = size - 1}}), "message");
  CHECK_FAULT(firstMessage(program, 0, {.limits = {.steps = 10}}), "steps");

  Device device(Program::compile("size(spawn(range(0, 5)) { key => (key, false) })"), 0, {.limits = {.spawnKeys = 3}});
  CHECK(after(device, 0) == Value(3));
  CHECK(device.droppedKeys() == 2);
}

TEST_CASE("a program tells which parts of a link it reads") {
  const auto reads = [](const char* source) {
    const ProgramInfo info = Program::compile(source).info();
    return std::pair(info.readsRanges, info.readsVectors);
  };
  CHECK((reads("sumHood(nbr(1))") == std::pair(false, false)));
  CHECK((reads("sumHood(nbrRange())") == std::pair(true, false)));
  CHECK((reads("sumHood(nbrVector())") == std::pair(false, true)));
}

TEST_CASE("arguments that make no sense are refused") {
  const auto program = Program::compile("1");
  CHECK_FAULT(Device(program, maxDeviceId + 1), "2^53");
  CHECK_FAULT(Device(program, 0, {.retain = -1}), "retain");
  CHECK_FAULT(Device(program, 0, {.epoch = std::uint64_t{1} << 48U}), "epoch");
  Device device(program, maxDeviceId);
  CHECK_FAULT(device.setPosition(0, INFINITY), "finite");
  CHECK_FAULT(device.receive({}, 0, {.range = std::nan("")}), "range");
}

}  // namespace
}  // namespace shoal
