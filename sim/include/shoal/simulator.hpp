#pragma once

#include <memory>
#include <string_view>

#include <shoal/policy.hpp>
#include <shoal/program.hpp>
#include <shoal/sample.hpp>
#include <shoal/scenario.hpp>

namespace shoal::sim {

class Simulation;

/// The scenario's params and sensors, to compile its program with.
CompileOptions optionsFor(const Scenario& scenario);

/// One run of a scenario, as `shoal run` does it. Faults are thrown as `shoal::Error`.
class Simulator {
 public:
  /// With more than one thread (0 is one for each core), the program's host functions must be thread-safe.
  Simulator(Program program, Scenario scenario, unsigned threads = 1);
  Simulator(Simulator&& other) noexcept;
  Simulator& operator=(Simulator&& other) noexcept;
  ~Simulator();

  /// On every device.
  void bind(std::string_view hole, std::string_view action);
  void bind(std::string_view hole, const Policy& policy);

  /// Runs the events and rounds before `time`. After a failed round it can only be assigned to or destroyed.
  void runUntil(double time);
  Sample sample();

 private:
  Program program_;
  std::unique_ptr<Simulation> simulation_;
};

}  // namespace shoal::sim
