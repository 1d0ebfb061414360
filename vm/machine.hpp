#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <shoal/limits.hpp>

#include "vm/heap.hpp"
#include "vm/program.hpp"

namespace shoal::vm {

/// The neighbours whose messages a device holds, by rising id, as arrays of `count` entries. The VM reads them in
/// place, so the arrays of cells must be readable for `fieldBlock` entries past their end.
struct Neighbours {
  std::size_t count = 0;
  const Cell* const* records = nullptr;  ///< Only the places that are sent are read.
  const Cell* ids = nullptr;
  const Cell* ranges = nullptr;
  const Cell* lags = nullptr;
  const Cell* vectorsX = nullptr;
  const Cell* vectorsY = nullptr;
  const Cell* const* oracles = nullptr;  ///< Each neighbour's row, laid out like `Round::oracles`.
};

/// All that one round reads. `Program::uses` tells which parts matter.
struct Round {
  double id = 0;
  double time = 0;
  double deltaTime = 0;
  double x = 0;
  double y = 0;
  std::uint64_t randomKey = 0;     ///< From `roundKey`.
  const Cell* sensors = nullptr;   ///< Laid out by `Program::sensors`.
  const Cell* oracles = nullptr;   ///< Laid out by `Program::oracles`.
  const Cell* previous = nullptr;  ///< The device's last record; null in its first round.
  Neighbours neighbours;
};

/// The most rounds that `Machine::runTogether` takes.
inline constexpr std::size_t lockstepWidth = 8;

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
  /// where the devices part ways or one fails, and the caller then runs them singly.
  bool runTogether(std::span<const Round> rounds, Cell* const* next, Heap* const* heaps);

  /// Null gives the default action. At first, a hole is bound to its shipped policy, if it has one.
  void bind(std::size_t hole, std::shared_ptr<Decider> decider);
  void setLimits(const Limits& limits);

  /// How many keys `spawn` has left out, in all rounds that succeeded.
  std::uint64_t droppedKeys() const;

 private:
  std::unique_ptr<Frame> frame_;
};

}  // namespace shoal::vm
