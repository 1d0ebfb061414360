// The simulation as a host has it, through the installed headers alone.

#include <doctest/doctest.h>

#include <shoal/simulator.hpp>

#include "tests/scratch_folder.hpp"

namespace shoal::sim::testing {

TEST_CASE("a host steps, changes, copies and asks a simulation") {
  const Scenario scenario =
      parseScenario("sensors.source = false\nmetrics.far = 'result'\n[network]\nrows = 1\ncolumns = 4");
  const auto compile = [&](const char* text) { return Program::compile(text, optionsFor(scenario)); };
  Simulation simulation(compile(R"(
    hole unit() { action one = 1; action ten = 10 }
    unit() * hopDistance(sense("source")))"),
                        scenario);
  simulation.apply({.devices = std::vector<DeviceId>{0}, .set = {{"source", true}}});
  simulation.runUntil(5);
  CHECK(simulation.metric(0) == 1.5);

  Simulation copy = simulation;
  copy.bind("unit", "ten");
  copy.apply({.join = {{0, 3}}});
  copy.runUntil(10);
  CHECK(copy.sampleDevice(3).result == Value(10));
  CHECK(copy.links().size() == 4);
  CHECK(simulation.sampleDevice(3).result == Value(3));

  copy.reload(compile("counter()"));
  copy.runUntil(12);
  CHECK(copy.metric(0) == 2);
  CHECK_THROWS_WITH_AS(simulation.bind("unti", "ten"), doctest::Contains("did you mean `unit`?"), Error);
}

TEST_CASE("a host's program finds a table's column in any case") {
  const ScratchFolder folder;
  folder.write("devices.csv", "id,x,y,HEAT\n1,0,0,21\n");
  const Scenario scenario = parseScenario("[network]\nrange = 1\npath = 'devices.csv'", folder.nameOf("scenario.toml"));
  Simulator simulator(Program::compile(R"(sense("Heat"))", optionsFor(scenario)), scenario);
  simulator.runUntil(1);
  CHECK(simulator.sample().devices[0].result == Value(21));
}

}  // namespace shoal::sim::testing
