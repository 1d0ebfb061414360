#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/core/learners.hpp"
#include "sim/core/lifetimes.hpp"
#include "sim/core/pacing.hpp"
#include "sim/core/plan.hpp"
#include "sim/core/rollout.hpp"
#include "sim/core/schedule.hpp"
#include "sim/models/loss.hpp"
#include "sim/models/sensors.hpp"
#include "sim/models/topology.hpp"

namespace shoal::sim {

/// Rows of cells of one width.
class Rows {
 public:
  Rows() = default;
  Rows(std::size_t count, std::size_t width) : width_(width), cells_(count * width) {}

  std::size_t width() const { return width_; }
  vm::Cell* operator[](std::size_t row) { return cells_.data() + row * width_; }
  const vm::Cell* operator[](std::size_t row) const { return cells_.data() + row * width_; }
  /// The rows may move.
  void resize(std::size_t count) { cells_.resize(count * width_); }

 private:
  std::size_t width_ = 0;
  std::vector<vm::Cell> cells_;
};

/// Its alignment keeps it in one cache line, so that one `prefetch` fetches all of it.
struct alignas(32) Device {
  double id = 0;
  Tick phase = 0;        ///< In a periodic schedule.
  Tick firedAt = never;  ///< Also `never` from an event that stops or restarts it.
  std::uint32_t rounds = 0;
  std::uint32_t index : 31 = 0;
  std::uint32_t alive : 1 = 1;

  bool hasRecord() const { return firedAt != never; }
};

/// The state of a run, apart from records and messages.
struct World {
  const Plan* plan = nullptr;
  std::uint64_t seed = 0;
  Tick now = 0;
  double time = 0;  ///< `now` as it was asked for, which may be between two ticks.

  std::vector<Device> devices;   ///< By vertex.
  std::vector<Vertex> vertices;  ///< By index.
  std::size_t dead = 0;
  std::vector<double> totals;                      ///< By metric, for those that are cumulative.
  std::vector<std::vector<LinkLevel>> linkLevels;  ///< By sender, where losses come in bursts.
  /// The chance of loss on each of the first links, where it depends on the link and short cuts need it.
  std::shared_ptr<const std::vector<double>> firstLosses;
  std::size_t changes = 0;  ///< How many events have changed something. The random draws of the next depend on it.
  Schedule schedule;
  Topology topology;
  Sensors sensors;
  std::optional<Pacing> pacing;  ///< From when the plan first needs it.
  Lifetimes lifetimes;
  Rollout rollout;
  std::shared_ptr<Learners> learners;  ///< Null unless the devices learn. Then there is a `pacing`.

  const vm::Program& program() const { return *plan->program; }
  /// The index of the device with this id.
  std::optional<std::size_t> find(DeviceId id) const { return indexOfId(plan->scenario.network, id); }
  /// The device stops or restarts at this time, to which the topology has been advanced.
  void setAlive(Vertex vertex, bool alive, Tick tick, double seconds) {
    Device& device = devices[vertex];
    dead = dead + device.alive - (alive ? 1 : 0);
    device.alive = alive ? 1 : 0;
    device.firedAt = never;
    device.rounds = 0;  // Its `random()` starts again, as that of a real device does.
    topology.setAlive(vertex, alive, seconds);
    if (pacing) pacing->reset(*this, vertex, tick);
    if (learners) learners->stop(vertex);
  }
  Point position(Vertex vertex) const { return topology.motion().position(vertex, time); }
  Point vector(Vertex from, Vertex to) const { return topology.space().vector(position(from), position(to)); }
};

/// What the program reads of the sensors and oracles, by vertex.
struct Inputs {
  Rows sensors;
  Rows oracles;
  vm::Heap sensorHeap;
  vm::Heap oracleHeap;
};

}  // namespace shoal::sim
