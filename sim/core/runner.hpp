#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/core/signals.hpp"
#include "sim/core/world.hpp"
#include "sim/simulation.hpp"
#include "vm/machine.hpp"

namespace shoal::sim {

/// A message that has reached a device, or will.
struct Message {
  Vertex from = 0;
  Tick sentAt = 0;
  double range = 0;
  Point vector;
  const vm::Cell* record = nullptr;
  float lifetime = 0;  ///< As in `vm::PaceDecision`.
};

/// Adds the device and the time to a fault's message.
Diagnostic onDevice(Diagnostic diagnostic, const Device& device, double time);

/// Gives the device the output `velocity` of the round that made this record. Throws `shoal::Error` if it is not
/// finite.
void steerBy(World& world, Vertex vertex, const vm::Cell* record, double time);

/// What `vm::Neighbours` tells besides records and ranges. Only the arrays that the program uses are filled.
struct NeighbourFacts {
  std::vector<vm::Cell> ids;
  std::vector<vm::Cell> lags;
  std::vector<vm::Cell> vectorsX;
  std::vector<vm::Cell> vectorsY;
  std::vector<vm::Cell> vectorsZ;
  std::vector<const vm::Cell*> oracles;

  static bool areUsed(const vm::Uses& uses) { return uses.ids || uses.lags || uses.vectors || uses.neighbourOracles; }
  void resize(std::size_t count, const vm::Uses& uses);

  [[gnu::always_inline]] void set(std::size_t entry, const Message& message, Tick now, const vm::Uses& uses,
                                  const World& world, const Inputs& inputs) {
    if (uses.ids) ids[entry] = {world.devices[message.from].id};
    if (uses.lags) lags[entry] = {world.plan->clock.seconds(now - message.sentAt)};
    if (uses.vectors) {
      vectorsX[entry] = {message.vector.x};
      vectorsY[entry] = {message.vector.y};
      if (uses.vectorsZ) vectorsZ[entry] = {message.vector.z};
    }
    if (uses.neighbourOracles) oracles[entry] = inputs.oracles[message.from];
  }

  /// Points `neighbours` at the entries from `first` on.
  [[gnu::always_inline]] void show(vm::Neighbours& neighbours, std::size_t first, const vm::Uses& uses) const {
    if (uses.ids) neighbours.ids = ids.data() + first;
    if (uses.lags) neighbours.lags = lags.data() + first;
    if (uses.vectors) {
      neighbours.vectorsX = vectorsX.data() + first;
      neighbours.vectorsY = vectorsY.data() + first;
      if (uses.vectorsZ) neighbours.vectorsZ = vectorsZ.data() + first;
    }
    if (uses.neighbourOracles) neighbours.oracles = oracles.data() + first;
  }
};

/// The storage behind one round's `vm::Neighbours`.
struct NeighbourArrays {
  std::vector<const vm::Cell*> records;
  std::vector<vm::Cell> ranges;
  NeighbourFacts facts;
};

/// Collects the messages that one round sees. It is inlined because it runs once for each message.
class Gatherer {
 public:
  [[gnu::always_inline]] Gatherer(NeighbourArrays& arrays, std::size_t most, const vm::Uses& uses, const World& world,
                                  const Inputs& inputs, Tick now)
      : arrays_(arrays), uses_(uses), world_(world), inputs_(inputs), now_(now) {
    if (arrays_.records.size() < most + vm::fieldBlock) [[unlikely]] {
      arrays_.records.resize(2 * most + vm::fieldBlock);
      arrays_.ranges.resize(2 * most + vm::fieldBlock);
      arrays_.facts.resize(2 * most, uses);
    }
    records_ = arrays_.records.data();
    ranges_ = arrays_.ranges.data();
  }

  [[gnu::always_inline]] void add(const Message& message) {
    if (withFacts_) arrays_.facts.set(count_, message, now_, uses_, world_, inputs_);
    addWithoutFacts(message.record, message.range);
  }

  /// For a program that uses none.
  [[gnu::always_inline]] void addWithoutFacts(const vm::Cell* record, double range) {
    records_[count_] = record;
    ranges_[count_] = {range};
    ++count_;
  }

  [[gnu::always_inline]] void show(vm::Neighbours& neighbours) const {
    neighbours.count = count_;
    neighbours.records = records_;
    neighbours.ranges = ranges_;
    if (withFacts_) arrays_.facts.show(neighbours, 0, uses_);
  }

 private:
  NeighbourArrays& arrays_;
  const vm::Uses& uses_;
  const World& world_;
  const Inputs& inputs_;
  Tick now_;
  bool withFacts_ = NeighbourFacts::areUsed(uses_);
  const vm::Cell** records_ = nullptr;
  vm::Cell* ranges_ = nullptr;
  std::size_t count_ = 0;
};

/// Bounds the strings and collections that all the devices keep together.
class HeapBudget {
 public:
  explicit HeapBudget(const Plan& plan);

  void startPeriod() { bytes_ = 0; }
  /// For each record that a round makes.
  void add(const vm::Heap& heap) { bytes_ += heap.usedBytes() * periodsKept_; }
  /// Instead of `startPeriod`, where devices do not run once in each period: for each record that is replaced.
  void remove(const vm::Heap& heap) { bytes_ -= std::min(bytes_, heap.usedBytes() * periodsKept_); }
  void add(const HeapBudget& other) { bytes_ += other.bytes_; }
  bool isExceeded() const { return bytes_ > limit_; }
  Diagnostic fault() const;

 private:
  std::size_t limit_;
  std::size_t periodsKept_;  ///< How long a record lasts in transit, and so how many times it counts.
  std::size_t bytes_ = 0;
};

/// What one thread needs to run rounds.
struct Runner {
  explicit Runner(const Plan& plan)
      : machine(plan.program),
        uses(plan.program->uses),
        preview(plan.preview.get()),
        budget(plan),
        sensing(Sensing::of(plan)),
        readsMovement(uses.position && hasMovement(plan.scenario)) {
    machine.runTurnsTogether();
    if (plan.devicePeriod) devicePeriod.emplace(*plan.devicePeriod, plan);
    if (plan.leavesSchedule()) machine.timeSteps(plan.scenario.rounds.period);
  }

  /// Fills in a round, apart from its neighbours and its previous record, and counts it as the device's latest.
  [[gnu::always_inline]] void begin(vm::Round& round, World& world, const Inputs& inputs, Vertex vertex, Tick period,
                                    Tick offset) const {
    const Clock& clock = world.plan->clock;
    Device& device = world.devices[vertex];
    const Tick now = period * clock.ticksPerPeriod() + offset;
    const double sinceLast = device.hasRecord() ? clock.seconds(now - device.firedAt) : 0;
    fill(round, world, inputs, vertex, clock.time(period, offset), sinceLast);
    device.firedAt = now;
    ++device.rounds;
  }

  /// The filling alone, for a caller that knows the times.
  [[gnu::always_inline]] void fill(vm::Round& round, const World& world, const Inputs& inputs, Vertex vertex,
                                   double time, double sinceLast) const {
    const Device& device = world.devices[vertex];
    round.begin({.id = device.id,
                 .seed = world.seed,
                 .number = device.rounds,
                 .time = time,
                 .sinceLast = sinceLast,
                 .sensors = inputs.sensors[vertex],
                 .oracles = inputs.oracles[vertex]},
                uses, [&] { return world.topology.motion().position(vertex, time); });
  }

  /// The device's own period in seconds, as of a round at this time.
  double periodOf(const World& world, Vertex vertex, double time) {
    return devicePeriod ? ownPeriodOf(world, vertex, time) : world.plan->scenario.rounds.period;
  }
  double ownPeriodOf(const World& world, Vertex vertex, double time);
  /// Whether what a round senses can change with no event.
  bool sensesDrift() const { return sensing || readsMovement; }
  /// A hash of the sensors and the position that a round at this time would read.
  std::uint64_t sensedAt(World& world, const Inputs& inputs, Vertex vertex, double time) const;
  /// The same for a round that has its sensors.
  std::uint64_t sensedBy(const World& world, Vertex vertex, const vm::Round& round) const;

  Statistics statistics() const {
    Statistics all = counted;
    all.droppedKeys = machine.droppedKeys();
    all.shortCuts.lockstep = machine.lockstepCounts().rounds;
    return all;
  }

  vm::Machine machine;
  vm::Uses uses;
  const Preview* preview;
  vm::Heap spareHeap;  ///< For a program whose records need none of their own.
  HeapBudget budget;
  std::unique_ptr<Sensing> sensing;  ///< Null unless the program senses a signal.
  bool readsMovement;                ///< The program reads `position()`, and devices move.
  std::optional<Evaluator> devicePeriod;
  Statistics counted;
};

}  // namespace shoal::sim
