#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/core/program_runner.hpp"
#include "sim/core/releases.hpp"

namespace shoal::sim {

/// For a run that has updates. It runs each round with the release that the device is on, and translates between that
/// release's records and those of `Releases::shown`. An update travels whole, with any message.
class ReleaseRunner final : public ProgramRunner {
 public:
  explicit ReleaseRunner(const Releases& releases);

  void bind(std::size_t hole, std::shared_ptr<vm::Decider> decider) override {
    machines_.front().bind(hole, std::move(decider));
  }
  void run(World& world, Vertex vertex, const vm::Round& round, vm::Cell* next, vm::Heap& heap) override;
  std::uint64_t droppedKeys() const override;

 private:
  /// What a device on one release makes of the messages of another.
  struct Hearing {
    bool decodes = false;   ///< They have its fingerprint, and it has no reason to doubt their meaning.
    bool inherits = false;  ///< Those that it holds when it switches are carried over.
  };

  const vm::Program& programOf(std::size_t release) const { return *releases_.all[release].program; }
  void beginTrial(Rollout::Holder& holder, const vm::Cell* previous) const;
  const vm::Cell* carriedTo(std::size_t release, const vm::Cell* previous);
  const vm::Cell* fallbackOf(const Rollout::Holder& holder);
  void runRelease(std::size_t release, const vm::Round& round, const vm::Cell* previous, vm::Cell* next,
                  vm::Heap& heap);
  vm::Neighbours heardBy(std::size_t release, const vm::Round& round);
  const vm::Cell* translated(std::size_t release, const vm::Cell* message, const vm::Cell* previous);
  void show(std::size_t release, vm::Cell* record) const;

  const Releases& releases_;
  std::vector<vm::Machine> machines_;
  std::vector<std::vector<Hearing>> hearings_;  ///< By receiver, then sender.

  // Of one round.
  vm::Heap scratch_;
  std::vector<std::uint8_t> bytes_;
  std::vector<vm::Cell> sensors_;
  std::vector<const vm::Cell*> records_;
  std::array<std::vector<vm::Cell>, 6> columns_;
};

}  // namespace shoal::sim
