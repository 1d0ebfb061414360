#include <thread>

#include "tests/api/support.hpp"

namespace shoal {
namespace {

/// The snapshots of a ring of devices after some rounds.
std::vector<Bytes> runRing(const Program& program, const Policy& policy) {
  constexpr DeviceId count = 8;
  std::vector<Device> devices;
  for (DeviceId id = 0; id < count; ++id)
    devices.emplace_back(program, id, DeviceOptions{.epoch = 1}).bind("pick", policy);
  for (int time = 0; time < 20; ++time) {
    for (DeviceId id = 0; id < count; ++id) {
      Device& device = devices[id];
      // Each round fails once, since a diagnostic also reads the shared program.
      device.setSensor("index", 1);
      errorOf([&] { device.run(time); });
      device.setSensor("index", 0);
      device.run(time);
      for (const DeviceId step : {DeviceId{1}, count - 1}) devices[(id + step) % count].receive(device.message(), time);
    }
  }
  std::vector<Bytes> snapshots;
  snapshots.reserve(count);
  for (const Device& device : devices) snapshots.push_back(device.snapshot());
  return snapshots;
}

const char* const source = R"(
hole pick() {
  observe level = mid() % 3
  observe odd = level == 1
  observe name = ""
  action first = "first"
  action second = "second"
  action third = "third"
}
(
  regions(2, (a, b) => a + b, 1, 0),
  gossip([pick() + "!"], union),
  process([mid()], 2) { key => ["a", "constant"] + [toString(key)] },
  [random()][sense("index", 0)]
))";

TEST_CASE("devices on many threads share one program and one policy, while others compile") {
  const auto program = Program::compile(source);
  const auto policy = Policy::load("tests/fixtures/policy-v1.json");
  std::vector<std::vector<Bytes>> found(8);
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < found.size(); ++i) {
      threads.emplace_back([&, i] { found[i] = runRing(i < 6 ? program : Program::compile(source), policy); });
    }
  }
  const std::vector<Bytes> wanted = runRing(program, policy);
  for (const auto& snapshots : found) CHECK(snapshots == wanted);
}

}  // namespace
}  // namespace shoal
