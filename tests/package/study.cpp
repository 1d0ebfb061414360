// Trains a policy and simulates with it, through the installed headers alone.
#include <cstdio>
#include <filesystem>

#include <shoal/learning.hpp>
#include <shoal/simulator.hpp>

int main(int /*argc*/, char** argv) {
  std::filesystem::current_path(argv[1]);
  const auto training = shoal::learn::train(shoal::learn::loadExperiment("rise.toml"));

  const auto scenario = shoal::sim::loadScenario("row.toml");
  const auto program = shoal::Program::compileFile("rise.agg", shoal::sim::optionsFor(scenario));
  const auto show = [&](const char* name, const auto& choice) {
    shoal::sim::Simulator simulator(program, scenario);
    simulator.bind("rise", choice);
    simulator.runUntil(20);
    std::printf("%s: %g\n", name, simulator.sample().devices[0].result.value().asNum());
  };
  show("follow", "follow");
  show("policy", shoal::Policy::parse(training.value().policy));
}
