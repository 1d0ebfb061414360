#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "sim/core/world.hpp"
#include "vm/machine.hpp"

namespace shoal::sim {

/// Runs the plain engine's rounds, each with the program that its device has.
class ProgramRunner {
 public:
  virtual ~ProgramRunner() = default;

  /// Binds a hole of the program that the run starts with. An update brings its own policies.
  virtual void bind(std::size_t hole, std::shared_ptr<vm::Decider> decider) = 0;
  /// As `vm::Machine::run`, with the records and sensors of `World::program`.
  virtual void run(World& world, Vertex vertex, const vm::Round& round, vm::Cell* next, vm::Heap& heap) = 0;
  virtual std::uint64_t droppedKeys() const = 0;
};

/// A run that has no updates uses `machine`. That and the plan must outlive the result.
std::unique_ptr<ProgramRunner> programRunnerFor(const Plan& plan, vm::Machine& machine);

}  // namespace shoal::sim
