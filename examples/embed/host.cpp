// Three devices in a row, 2.5 apart, find their distance to the first.
#include <cstdio>
#include <vector>

#include <shoal/shoal.hpp>

int main() try {
  const auto program = shoal::Program::compile(R"(gradient(sense("source", false)))");

  std::vector<shoal::Device> devices;
  for (shoal::DeviceId id = 0; id < 3; ++id) devices.emplace_back(program, id);
  devices[0].setSensor("source", true);

  for (int second = 0; second < 5; ++second) {
    for (shoal::Device& device : devices) device.run(second);
    // The radio: each device hears the ones beside it.
    for (std::size_t i = 0; i + 1 < devices.size(); ++i) {
      devices[i].receive(devices[i + 1].message(), second, {.range = 2.5});
      devices[i + 1].receive(devices[i].message(), second, {.range = 2.5});
    }
  }

  for (std::size_t i = 0; i < devices.size(); ++i) std::printf("device %zu: %g\n", i, devices[i].result().asNum());
} catch (const shoal::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
