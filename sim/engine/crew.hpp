#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "sim/engine/world.hpp"
#include "vm/machine.hpp"
#include "vm/random.hpp"

namespace shoal::sim {

/// A message that a device holds.
struct Heard {
  Slot from = 0;
  Tick sentAt = 0;
  double range = 0;
  Point vector;
  const vm::Cell* record = nullptr;
};

/// A round that failed.
struct Failure {
  Tick tick = 0;
  std::uint32_t index = 0;
  Diagnostic diagnostic;

  bool precedes(Tick otherTick, std::uint32_t otherIndex) const {
    return tick < otherTick || (tick == otherTick && index < otherIndex);
  }
};

/// Adds the device and the time to a fault's message.
Diagnostic onDevice(Diagnostic diagnostic, const Device& device, double time);

/// The arrays that `vm::Neighbours` points into.
struct NeighbourArrays {
  std::vector<const vm::Cell*> records;
  std::vector<vm::Cell> ids;
  std::vector<vm::Cell> ranges;
  std::vector<vm::Cell> lags;
  std::vector<vm::Cell> vectorsX;
  std::vector<vm::Cell> vectorsY;
  std::vector<const vm::Cell*> oracles;

  /// Sizes `records` and the arrays that the program uses, and leaves out `ranges` unless asked.
  void resize(std::size_t count, const vm::Uses& uses, bool withRanges);

  /// Fills what the program uses of one entry, apart from the range.
  void set(std::size_t entry, const Heard& heard, Tick now, const vm::Uses& uses, const World& world,
           const Inputs& inputs) {
    records[entry] = heard.record;
    if (uses.ids) ids[entry] = {world.devices[heard.from].id};
    if (uses.lags) lags[entry] = {world.plan->clock.seconds(now - heard.sentAt)};
    if (uses.vectors) {
      vectorsX[entry] = {heard.vector.x};
      vectorsY[entry] = {heard.vector.y};
    }
    if (uses.neighbourOracles) oracles[entry] = inputs.oracles[heard.from];
  }

  /// Points `neighbours` at the entries from `first` on, apart from the ranges.
  void show(vm::Neighbours& neighbours, std::size_t first, std::size_t count, const vm::Uses& uses) const {
    neighbours.count = count;
    neighbours.records = records.data() + first;
    if (uses.ids) neighbours.ids = ids.data() + first;
    if (uses.lags) neighbours.lags = lags.data() + first;
    if (uses.vectors) {
      neighbours.vectorsX = vectorsX.data() + first;
      neighbours.vectorsY = vectorsY.data() + first;
    }
    if (uses.neighbourOracles) neighbours.oracles = oracles.data() + first;
  }
};

/// What one thread needs to run rounds. Its alignment keeps threads off each other's cache lines.
struct alignas(128) Worker {
  explicit Worker(const std::shared_ptr<const vm::Program>& program);

  /// Makes room to `gather` this many neighbours.
  void reserve(std::size_t count) {
    if (gathered.records.size() < count + vm::fieldBlock) gathered.resize(2 * count, uses, true);
  }
  void gather(std::size_t entry, const Heard& heard, Tick now, const World& world, const Inputs& inputs) {
    gathered.set(entry, heard, now, uses, world, inputs);
    gathered.ranges[entry] = {heard.range};
  }
  void showGathered(std::size_t count) {
    gathered.show(round.neighbours, 0, count, uses);
    round.neighbours.ranges = gathered.ranges.data();
  }

  /// Fills in `round`, apart from its neighbours and its previous record, and counts it as the device's latest.
  void begin(World& world, const Inputs& inputs, Slot slot, Tick period, Tick offset) {
    const Clock& clock = world.plan->clock;
    Device& device = world.devices[slot];
    const Tick now = period * clock.ticksPerPeriod() + offset;
    round.id = device.id;
    round.time = clock.time(period, offset);
    round.deltaTime = device.hasRecord() ? clock.seconds(now - device.firedAt) : 0;
    round.sensors = inputs.sensors[slot];
    round.oracles = inputs.oracles[slot];
    if (uses.position) {
      const Point position = world.topology.motion().position(slot, round.time);
      round.x = position.x;
      round.y = position.y;
    }
    if (uses.random) round.randomKey = vm::roundKey(world.seed, static_cast<DeviceId>(device.id), device.rounds);
    device.firedAt = now;
    ++device.rounds;
    ++rounds;
  }

  /// Notes that the device's latest round failed.
  void fail(const Error& error, const Device& device);

  vm::Machine machine;
  vm::Uses uses;
  vm::Round round;
  NeighbourArrays gathered;
  std::vector<vm::Cell> previous;  ///< With `spareHeap`, the last record of a device whose own is being overwritten.
  vm::Heap spareHeap;
  std::uint64_t rounds = 0;
  std::optional<Failure> failure;  ///< The earliest that this worker knows of.
};

/// The workers of one simulation, and their threads.
class Crew {
 public:
  Crew(const std::shared_ptr<const vm::Program>& program, unsigned threads);
  Crew(Crew&& other) noexcept;
  Crew& operator=(Crew&& other) noexcept;
  ~Crew();

  /// How many threads a run that asks for `threads` gets.
  static unsigned available(unsigned threads);

  std::vector<Worker>& workers() { return workers_; }
  const std::vector<Worker>& workers() const { return workers_; }

  /// Runs the tasks on all threads. Afterwards, every worker knows of the earliest failure.
  void run(const CausalOrder::Stage& stage, const std::function<void(Worker&, CausalOrder::Task)>& work);
  /// Throws the earliest failure, if there was one.
  void checkFailure() const;

 private:
  struct Threads;

  std::vector<Worker> workers_;
  std::unique_ptr<Threads> threads_;
};

}  // namespace shoal::sim
