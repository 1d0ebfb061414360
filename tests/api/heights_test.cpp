#include <array>
#include <cmath>

#include "tests/api/c_device.hpp"
#include "tests/api/support.hpp"

namespace shoal {
namespace {

TEST_CASE("a host gives three coordinates, and a snapshot keeps them") {
  const auto program = Program::compile("(position(), sumHoodPlus(nbrVector()))", {.dimensions = 3});
  Device other(program, 2);
  other.run(0);
  Device device(program, 1);
  CHECK(device.snapshot()[4] == 1);
  device.setPosition(1, 2, 3);
  device.receive(other.message(), 0, {7, 2, 3, -6});
  Device restored(program, 1);
  restored.restore(device.snapshot());
  restored.run(1);
  CHECK(restored.result() == Value::tuple({Value::tuple({1, 2, 3}), Value::tuple({2, 3, -6})}));

  Device earlier(program, 1);
  earlier.restore(fixture("snapshot-v2-heights.bin"));
  earlier.run(1);
  CHECK(earlier.result() == restored.result());

  CHECK_FAULT(device.setPosition(0, 0, NAN), "finite");
  CHECK_FAULT(device.receive(other.message(), 1, {1, 0, 0, HUGE_VAL}), "finite");
  CHECK_FAULT(Program::compile("1", {.dimensions = 4}), "2 or 3");
}

TEST_CASE("structs that have grown unpack into the members that they were released with") {
  Link link{7, 2, 3, -6};
  auto& [range, x, y] = link;
  x = range + y;
  CHECK(link.x == 10);
  const auto [device, neighbour, observations] = Decision{4, 5};
  CHECK((device == 4 && neighbour == 5U && observations.empty()));
  const auto& [observed, actions, perNeighbour] = HoleInfo{{}, {"wait"}, true};
  CHECK((observed.empty() && actions.size() == 1 && perNeighbour));
}

TEST_CASE("a host in C gives three coordinates") {
  using viaC::check;
  using viaC::made;
  const char* const source = "100 * position()._3 + sumHoodPlus(nbrVector())._3";
  const auto options = made(shoal_options_free, shoal_options_new);
  check(shoal_options_dimensions(options.get(), 3));
  const auto program = made(shoal_program_free, shoal_program_compile, source, nullptr, options.get());
  viaC::Device device(program.get(), 1, {});
  const auto same = Program::compile(source, {.dimensions = 3});
  shoal::Device other(same, 2);
  other.run(0);
  const std::array<double, 3> vector{2, 3, -6};
  check(shoal_device_set_position_3d(device.handle(), 1, 2, 3));
  check(shoal_device_receive_3d(device.handle(), other.message().data(), other.message().size(), 0, 7, vector.data()));
  device.run(1);
  const auto result = made(shoal_value_free, shoal_device_result, device.handle());
  double heights = 0;
  check(shoal_value_num(result.get(), &heights));
  CHECK(heights == 294);
}

}  // namespace
}  // namespace shoal
