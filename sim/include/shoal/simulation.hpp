#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <shoal/batch_callback.hpp>
#include <shoal/online_options.hpp>
#include <shoal/policy.hpp>
#include <shoal/program.hpp>
#include <shoal/sample.hpp>
#include <shoal/scenario.hpp>

namespace shoal::vm {
struct Cell;
class Heap;
}  // namespace shoal::vm

// Faults are thrown as `shoal::Error`. Whatever names a type of `vm` is for Shoal's other libraries.
namespace shoal::sim {

class Audience;
class Engine;
struct Plan;
struct Preview;

/// The scenario's params, sensors and columns, to compile its program with.
CompileOptions optionsFor(const Scenario& scenario);

/// The times at which `--every` samples: `every`, 2·`every`, … below `duration`, then `duration`. Throws
/// `shoal::Error` if there would be absurdly many.
std::vector<double> sampleTimes(double duration, double every);

/// A scenario with its program, and with its `where` and metric expressions compiled against that. It never changes,
/// and copies are cheap, so any number of simulations, on any threads, can start from one.
class CompiledScenario {
 public:
  /// Throws for a faulty expression, for an output that the scenario needs and lacks, and for a run past the limits.
  CompiledScenario(Scenario scenario, const Program& program);
  CompiledScenario(Scenario scenario, std::shared_ptr<const vm::Program> program,
                   std::shared_ptr<const Preview> preview = {});

  const Scenario& scenario() const;
  /// What is allowed but is probably a mistake, such as an event after the end.
  std::vector<Diagnostic> warnings() const;

  const std::shared_ptr<const vm::Program>& program() const;
  const Plan& plan() const { return *plan_; }

  using Compiler = std::function<std::shared_ptr<const vm::Program>(const Scenario&)>;
  /// Params are constants of a program, so where `[vary]` draws one, each seed needs the program compiled again.
  void recompileWith(Compiler compiler) { compiler_ = std::move(compiler); }
  /// What a run from this seed starts from: under `[vary]`, with that seed's draws.
  CompiledScenario drawnFor(std::uint64_t seed) const;

 private:
  Compiler compiler_;
  std::shared_ptr<const Plan> plan_;
};

struct RunOptions {
  std::optional<std::uint64_t> seed;  ///< Replaces the scenario's, also for the draws of `[vary]`.
  /// At most this many; 0 means one for each core. The results do not depend on it. With more than one, the program's
  /// host functions must be thread-safe. A program with a hole in training runs on one.
  unsigned threads = 1;
  /// Takes no short cut: every message goes through an inbox, and rounds run singly, in the order of their times. The
  /// results are the same.
  bool plain = false;
};

/// One device, as it stands between rounds.
struct DeviceState {
  DeviceId id = 0;
  double x = 0;  ///< With `y` and `z`, its coordinates: on the globe, degrees and a height.
  double y = 0;
  bool alive = true;
  /// What its last round left; null if it has not fired since it started. Valid until the simulation changes.
  const vm::Cell* record = nullptr;
  double firedAt = 0;  ///< The time of that round.
  double z = 0;
  Point point;  ///< Where it is on the map, which suits drawing.
};

/// What followed from a device's last round, in a run whose devices sleep, keep silent or count their costs.
struct DevicePace {
  bool sent = true;
  double nextRound = 0;        ///< As things stand. Infinity if that is never.
  bool wakesOnChange = false;  ///< Whether a change could bring it forward.
};

/// The latest message that a device holds from one neighbour.
struct Retained {
  DeviceId from = 0;
  double sentAt = 0;
  double range = 0;
  const vm::Cell* record = nullptr;  ///< Only the places that are sent have a meaning. Valid like a device's.
};

struct Link {
  DeviceId from = 0;  ///< The lower id, or in a directed network the sender.
  DeviceId to = 0;
  double length = 0;
};

/// An event of the scenario that has happened, with the devices that it chose.
struct AppliedEvent {
  double time = 0;
  std::size_t index = 0;          ///< In `Scenario::events`.
  std::vector<DeviceId> devices;  ///< By rising id.
};

struct Statistics {
  /// How many of the rounds took each short cut.
  struct ShortCuts {
    std::uint64_t inPlace = 0;    ///< They read their neighbours' records where they lie, with no inbox.
    std::uint64_t reordered = 0;  ///< They ran in a causal order, and not in the order of their times.
    std::uint64_t steady = 0;     ///< Their lists of neighbours were those of an earlier period.
    std::uint64_t lockstep = 0;   ///< They ran together with others, instruction by instruction.
    std::uint64_t parallel = 0;   ///< They were in parts of the network that threads shared out.
    std::uint64_t pulled = 0;     ///< Their devices move, and they worked out what had reached them, with no inbox.
  };

  std::uint64_t rounds = 0;       ///< Of all devices together.
  std::uint64_t droppedKeys = 0;  ///< Left out by `spawn`.
  ShortCuts shortCuts;

  Statistics& operator+=(const Statistics& other);
};

/// Rewrites a record of the old program as one of the new, into `recordWidth()` zeroed cells and an empty heap. It is
/// given devices' own records and the messages that they hold.
using RecordConverter = std::function<void(const vm::Cell* from, vm::Cell* to, vm::Heap& heap)>;

/// One run of a scenario. Devices are numbered from 0 by rising id, dead ones included: that number is an `index`.
class Simulation {
 public:
  /// Lays the network out, at time 0, before any event. Throws past a limit.
  explicit Simulation(const CompiledScenario& compiled, const RunOptions& options = {});
  Simulation(const Program& program, Scenario scenario, unsigned threads = 1);
  /// A copy goes on just as the original would. It shares only the compiled scenario and what the holes are bound to.
  Simulation(const Simulation& other);
  Simulation& operator=(const Simulation& other);
  Simulation(Simulation&& other) noexcept;
  Simulation& operator=(Simulation&& other) noexcept;
  ~Simulation();

  // Stepping

  /// Runs all events and rounds before `time`, which may be past the scenario's duration. How a run is cut into calls
  /// changes nothing, and `k * period` is exactly the k-th whole period. A failed round throws, naming the device and
  /// the time; the simulation can then only be assigned to or destroyed.
  void runUntil(double time);
  /// Applies the scenario's events of this very time, which `runUntil` has left for its next call.
  void applyDueEvents();
  /// For Shoal's other libraries. Under `sync`, at a whole period: applies the events that are due, and tells the
  /// audience what the rounds that come next will ask at their first call of the hole.
  void rehearse(std::size_t hole, std::shared_ptr<Audience> audience);

  // Changing

  /// On every device.
  void bind(std::string_view hole, std::string_view action);
  void bind(std::string_view hole, const Policy& policy);
  void bindBatches(std::string_view hole, BatchCallback callback);
  /// `hole` is an index into `vm::Program::holes`. Null gives the default.
  void bind(std::size_t hole, std::shared_ptr<vm::Decider> decider);
  /// Gives each device an `OnlineLearner` for a hole of the program's `learnedHoles`. With no policy it starts from the
  /// hole's default. The simulation then runs on one thread, and cannot be copied until the hole is bound anew.
  void learn(std::string_view hole, const OnlineOptions& options = {}, const Policy* start = nullptr);
  /// What the device with this index has learned, as the text of a policy file.
  std::string learnedPolicy(std::size_t index) const;
  /// Applies the event now, whatever its `at`, and returns the devices that it chose. A `set` may name a sensor that
  /// is new; the program reads it once it is reloaded. If this throws, nothing has changed.
  std::vector<DeviceId> apply(const Event& event);
  /// Restarts every device with another program, and drops the bindings. If this throws, nothing has changed.
  void reload(const Program& program);
  /// The same, but with a converter the devices keep their state.
  void reload(std::shared_ptr<const vm::Program> program, const RecordConverter& convert = {});

  // Asking

  const CompiledScenario& compiled() const;
  /// Its `sensorTypes` are as of the start, or of the last `reload`.
  const Scenario& scenario() const;
  const vm::Program& program() const;
  /// The scenario's, with the sensors that `apply` has added.
  const std::map<std::string, Type>& sensorTypes() const;
  double time() const;
  Statistics statistics() const;
  /// What has happened so far that is probably a mistake, such as a `pick` that found too few devices.
  std::vector<Diagnostic> warnings() const;
  const std::vector<AppliedEvent>& appliedEvents() const;

  /// Metrics and oracles are worked out when asked for, so those that nobody reads cost nothing. `number` is the
  /// metric's position in the scenario.
  double metric(std::size_t number);
  Sample sample();

  std::size_t deviceCount() const;
  std::optional<std::size_t> find(DeviceId id) const;
  DeviceState device(std::size_t index) const;
  /// The same device as an entry of a `Sample`, for those who would rather not hold all of them.
  Sample::Device sampleDevice(std::size_t index) const;
  /// What a round would sense now, so signals have their noise.
  std::map<std::string, Value> sensors(std::size_t index) const;
  /// A bool is 0 or 1, and any other type NaN.
  std::map<std::string, double> oracles(std::size_t index);
  /// `number` is the oracle's position in the scenario. For a device that the oracle leaves out, a num is NaN, and any
  /// other type is nothing.
  std::optional<Value> oracle(std::size_t number, std::size_t index);
  /// The signal at that position in the scenario, without its noise. Nothing where it has no value.
  std::optional<Value> signal(std::size_t number, std::size_t index) const;
  /// A num or bool signal without its noise, at any points of the map, now or at another time. Ids, sensors and
  /// readings are those of the device that is nearest now. It is NaN where it has no such value.
  std::vector<double> signalAt(std::size_t number, std::span<const Point> points,
                               std::optional<double> time = {}) const;
  /// Nothing for a dead device, or where all run and send as the schedule says.
  std::optional<DevicePace> pace(std::size_t index) const;
  /// Of `rounds`, `sent`, `sentBytes`, `received` and `energy`, those that the run counts, as metrics read them. It
  /// counts at least those that the scenario names or gives a price.
  std::vector<std::pair<std::string, double>> costs(std::size_t index) const;
  /// For how long a message may be held: `retain`, or the longest lifetime so far.
  double longestLifetime() const;
  /// What a round of this device would see if it fired now, by rising id.
  std::vector<Retained> retained(std::size_t index) const;
  /// Between live devices, each once, sorted. In a directed network, each direction is a link.
  std::vector<Link> links();

 private:
  std::unique_ptr<Engine> engine_;
};

}  // namespace shoal::sim
