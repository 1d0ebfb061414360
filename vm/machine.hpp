#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <shoal/limits.hpp>

#include "vm/heap.hpp"
#include "vm/program.hpp"
#include "vm/round.hpp"

namespace shoal::vm {

/// The most rounds that `Machine::runTogether` takes.
inline constexpr std::size_t lockstepWidth = 8;

/// What became of the rounds that `Machine::runTogether` was given.
struct LockstepCounts {
  std::uint64_t rounds = 0;    ///< It ran these.
  std::uint64_t declined = 0;  ///< It left these to its caller.
  std::uint64_t turns = 0;     ///< Of loops, after `Machine::runTurnsTogether`.

  LockstepCounts& operator+=(const LockstepCounts& other) {
    rounds += other.rounds;
    declined += other.declined;
    turns += other.turns;
    return *this;
  }
};

struct Frame;

/// Runs rounds of one program, for any number of devices, on one thread. It keeps nothing of a device.
class Machine {
 public:
  explicit Machine(std::shared_ptr<const Program> program, const Limits& limits = {});
  Machine(Machine&& other) noexcept;
  Machine& operator=(Machine&& other) noexcept;
  ~Machine();

  /// Writes the device's next record to `recordWidth()` cells at `next`, and to `heap`, which is cleared first. Neither
  /// may be part of a record that `round` refers to. The caller commits by making them the device's own, so a round
  /// that fails, by throwing `shoal::Error`, has changed nothing.
  void run(const Round& round, Cell* next, Heap& heap);

  /// Does what `run` would for each of several rounds, none of which reads another's next record, by running each
  /// instruction for all of them at once. It is fastest if they have equally many neighbours. It declines, with false,
  /// where the devices part ways, one fails, or it does not know an instruction. The caller then runs them singly.
  bool runTogether(std::span<const Round> rounds, Cell* const* next, Heap* const* heaps);

  /// From now on, `run` does the same for the keys of a `spawn` and the elements of a `map`, where it can. The results
  /// are the same, and the machine takes more memory.
  void runTurnsTogether();

  /// Null gives the default action. At first, a hole is bound to its shipped policy, if it has one.
  void bind(std::size_t hole, std::shared_ptr<Decider> decider);
  const std::shared_ptr<Decider>& decider(std::size_t hole) const;
  /// Gives learners' steps their times, in periods of this many seconds.
  void timeSteps(double period);
  /// For rounds that are run only for their questions: from now on, each ends once this hole has put them. Its record
  /// is then unfinished, and the decider learns nothing.
  void haltAfter(std::optional<std::size_t> hole);
  /// Whether a round has ended so since the last call.
  bool takeHalted();
  void setLimits(const Limits& limits);

  /// Starts to bring into the cache what a round needs of the machine.
  void prefetch() const;

  /// How many keys `spawn` has left out, in all rounds that succeeded.
  std::uint64_t droppedKeys() const;
  LockstepCounts lockstepCounts() const;

 private:
  std::unique_ptr<Frame> frame_;
};

}  // namespace shoal::vm
