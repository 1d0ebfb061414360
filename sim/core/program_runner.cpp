#include "sim/core/program_runner.hpp"

#include <utility>

#include "sim/core/release_runner.hpp"

namespace shoal::sim {
namespace {

class SingleProgramRunner final : public ProgramRunner {
 public:
  explicit SingleProgramRunner(vm::Machine& machine) : machine_(machine) {}

  void bind(std::size_t hole, std::shared_ptr<vm::Decider> decider) override {
    machine_.bind(hole, std::move(decider));
  }
  void run(World& /*world*/, Vertex /*vertex*/, const vm::Round& round, vm::Cell* next, vm::Heap& heap) override {
    machine_.run(round, next, heap);
  }
  std::uint64_t droppedKeys() const override { return machine_.droppedKeys(); }

 private:
  vm::Machine& machine_;
};

}  // namespace

std::unique_ptr<ProgramRunner> programRunnerFor(const Plan& plan, vm::Machine& machine) {
  if (plan.releases) return std::make_unique<ReleaseRunner>(*plan.releases);
  return std::make_unique<SingleProgramRunner>(machine);
}

}  // namespace shoal::sim
