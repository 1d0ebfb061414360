#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <shoal/sample.hpp>

#include "sim/model.hpp"
#include "vm/heap.hpp"

namespace shoal::sim {

struct RunOptions {
  std::optional<std::uint64_t> seed;  ///< Replaces the scenario's.
  /// At most this many; 0 means one for each core. The results do not depend on it. Threads share the deciders that
  /// are bound, but a program with a trained hole always runs on one thread, in firing order.
  unsigned threads = 1;
  /// Takes no short cut: copies every message into an inbox, and runs rounds singly, in the order of their times.
  /// The results are the same; tests compare them.
  bool plain = false;
};

/// One device, as it stands between rounds.
struct DeviceState {
  DeviceId id = 0;
  double x = 0;
  double y = 0;
  bool alive = true;
  /// What its last round left; null if it has not fired since it started. Valid until the simulation changes.
  const vm::Cell* record = nullptr;
  double firedAt = 0;  ///< The time of that round.
};

/// The latest message that a device holds from one neighbour.
struct Retained {
  DeviceId from = 0;
  double sentAt = 0;
  double range = 0;
  const vm::Cell* record = nullptr;  ///< Only the places that are sent have a meaning. Valid like a device's.
};

struct Link {
  DeviceId from = 0;  ///< The lower id.
  DeviceId to = 0;
  double length = 0;
};

/// An event that has happened, with the devices that it chose.
struct AppliedEvent {
  double time = 0;
  std::optional<std::size_t> index;  ///< In `Scenario::events`; nothing if it came from `Simulation::apply`.
  std::vector<DeviceId> devices;     ///< By rising id.
};

struct Statistics {
  std::uint64_t rounds = 0;       ///< Of all devices together.
  std::uint64_t droppedKeys = 0;  ///< Left out by `spawn`.
};

/// Rewrites a record of the old program as one of the new, into `recordWidth()` zeroed cells and an empty heap. It is
/// given devices' own records and the messages that they hold.
using RecordConverter = std::function<void(const vm::Cell* from, vm::Cell* to, vm::Heap& heap)>;

class Engine;

/// One run of a model. Devices are numbered from 0 by rising id, dead ones included: that number is an `index`.
class Simulation {
 public:
  /// Lays the network out, at time 0, before any event. Throws `shoal::Error` past a limit.
  explicit Simulation(Model model, const RunOptions& options = {});
  /// A copy goes on just as the original would. It shares only the model and the deciders.
  Simulation(const Simulation& other);
  Simulation& operator=(const Simulation& other);
  Simulation(Simulation&& other) noexcept;
  Simulation& operator=(Simulation&& other) noexcept;
  ~Simulation();

  /// For every device. Null gives the default action. `hole` is an index into `Program::holes`.
  void bind(std::size_t hole, std::shared_ptr<vm::Decider> decider);

  /// Runs all events and rounds before `time`, which may be past the scenario's duration. How a run is cut into calls
  /// changes nothing, and `k * period` is exactly the k-th whole period. A failed round throws `shoal::Error`, naming
  /// the device and the time; the simulation can then only be assigned to or destroyed.
  void runUntil(double time);
  /// Applies the scenario's events of this very time, which `runUntil` has left for its next call.
  void applyDueEvents();
  /// Applies the event now, whatever its `at`, and returns the devices that it chose. A `set` may name a sensor that
  /// is new; the program reads it once it is reloaded. If this throws `shoal::Error`, nothing has changed.
  std::vector<DeviceId> apply(const Event& event);
  /// Goes on with another program, compiled with `compileOptions()`. Bindings are dropped. Without a converter, every
  /// device restarts. If this throws `shoal::Error`, nothing has changed.
  void reload(std::shared_ptr<const vm::Program> program, const RecordConverter& convert = {});
  /// The scenario's, with the sensors that `apply` has added.
  lang::Options compileOptions() const;

  const Model& model() const;
  double time() const;
  Statistics statistics() const;

  /// Metrics and oracles are worked out when asked for, so those that nobody reads cost nothing. `index` is the
  /// metric's place in the scenario.
  double metric(std::size_t index);
  Sample sample();

  std::size_t deviceCount() const;
  std::optional<std::size_t> find(DeviceId id) const;
  DeviceState device(std::size_t index) const;
  /// The same device as an entry of a `Sample`, for those who would rather not hold all of them.
  Sample::Device sampleDevice(std::size_t index) const;
  std::map<std::string, Value> sensors(std::size_t index) const;
  std::map<std::string, double> oracles(std::size_t index);
  /// What a round of this device would see if it fired now, by rising id.
  std::vector<Retained> retained(std::size_t index) const;
  /// Between live devices, each once, sorted.
  std::vector<Link> links();
  const std::vector<AppliedEvent>& appliedEvents() const;

 private:
  std::unique_ptr<Engine> engine_;
};

}  // namespace shoal::sim
