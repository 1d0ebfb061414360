#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <shoal/diagnostic.hpp>
#include <shoal/expression.hpp>
#include <shoal/space.hpp>
#include <shoal/value.hpp>

namespace shoal::io {
struct Instant;
}  // namespace shoal::io

namespace shoal::sim {

/// It is checked once the program's result and outputs are known.
using shoal::Expression;

/// A value for a param or a sensor. An array is a list if its items have one type and else a tuple, so `conform` it.
struct NamedValue {
  std::string name;
  Value value;
  Location location;
};

/// One sensor's first values in a network file.
struct SensorColumn {
  std::string name;
  Type type;                         ///< A num, bool or string.
  std::vector<bool> present;         ///< An empty cell leaves the value of `[sensors]`, if there is one.
  std::vector<double> nums;          ///< For a num or a bool.
  std::vector<std::string> strings;  ///< For a string.
  /// A cell that does not fit the type. It matters only if the sensor is used: tables have columns for people, too.
  std::optional<Diagnostic> fault;
  Location location;
  /// Where a file declares nums or bools as strings, a program's default for the sensor may ask for either type.
  std::optional<Type> otherType;

  /// Throws the `fault`, if there is one.
  std::optional<Value> at(std::size_t device) const;
  /// As the `otherType`, if that is the one `wanted`.
  std::optional<Value> at(std::size_t device, const Type& wanted) const;
};

/// The contents of a network file. Devices are numbered by rising id.
struct DeviceTable {
  /// Between two indices, and no pair has two. Unless the network is directed, it goes both ways and `from < to`.
  struct Link {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    std::optional<double> length;  ///< Else the distance.
  };

  std::vector<DeviceId> ids;
  std::vector<Point> positions;
  bool hasPositions = true;        ///< If not, every link has a length, and all are at (0, 0) or else on streets.
  std::vector<std::string> names;  ///< Empty, unless the file names its devices instead of numbering them.
  std::vector<SensorColumn> columns;
  std::vector<Link> links;          ///< Sorted. They add to those within `Network::range`.
  std::vector<std::string> labels;  ///< For people, so they may be blank or repeat. Empty if the file has none.
  bool isEdgeList = false;          ///< Then a link that an event joins has the length 1, like those listed with none.

  std::optional<std::size_t> indexOf(DeviceId id) const;
  /// Ignores case.
  const SensorColumn* findColumn(std::string_view sensor) const;
};

struct Network {
  /// Ids run row by row from (0, 0), and then layer by layer.
  struct Grid {
    std::size_t columns = 10;
    std::size_t rows = 10;
    double spacing = 1;
    double jitter = 0;
    std::size_t layers = 1;
  };
  struct Random {
    std::size_t devices = 0;
    double width = 0;
    double height = 0;
    double depth = 0;
    bool onStreets = false;  ///< Devices are drawn along the streets of the first map, and not in that box.
  };
  struct File {
    std::shared_ptr<const DeviceTable> table;
  };

  std::variant<Grid, Random, File> layout = Grid();
  std::optional<double> range = 1.5;  ///< Nothing where a file alone gives the links.
  bool shuffledIds = false;           ///< The seed permutes the ids 0 to n - 1. Never for a file.
  bool connected = false;             ///< Positions are drawn again until the network is connected. Never for a file.
  double loss = 0;
  double delay = 0;
  Location location;
  Space space;            ///< A scenario's `Point`s are points of it, and not coordinates.
  bool directed = false;  ///< A listed, cut or joined link goes one way.
  /// Those that are listed for a grid or a random layout, sorted. A file's are in its table.
  std::shared_ptr<const std::vector<DeviceTable::Link>> links;
  // What reading has found, which decides how the next file with places is read.
  bool statesCoordinates = false;
  bool statesDimensions = false;
  bool spaceIsSettled = false;

  // Where `rangeExpression` or `lossExpression` is given, `range` or `loss` is 0.
  std::optional<Expression> rangeExpression;  ///< Of the sender.
  std::optional<Expression> lossExpression;   ///< Of a link's `distance`.
  std::optional<Expression> rangingNoise;     ///< Likewise. It is a standard deviation.
  std::optional<double> burst;                ///< The mean length of a run of losses; else each is drawn by itself.

  std::size_t deviceCount() const;
  bool mayLose() const { return loss > 0 || lossExpression; }
  /// Whether a link may exist in one direction only.
  bool isOneWay() const { return directed || rangeExpression; }
};

struct Rounds {
  enum class Schedule : std::uint8_t { Async, Sync, Sequential, Poisson, Reactive };

  Schedule schedule = Schedule::Async;
  double period = 1;
  double retain = 5;
  Location location;
  std::optional<double> heartbeat;  ///< The longest silence, in seconds; else 10 periods.
  bool sendsOnlyChanges = false;
  std::optional<Expression> devicePeriod;  ///< Each device's own period, from its id, position and sensors.
};

/// What each thing that a device does takes from its battery.
struct Energy {
  double round = 0;
  double sent = 0;
  double byte = 0;  ///< For each byte that it sends.
  double received = 0;
  double second = 0;
  std::optional<double> capacity;  ///< A device that has spent this dies.
};

/// Every id in an event is that of a device of the network.
struct Event {
  using Pair = std::pair<DeviceId, DeviceId>;
  /// Another program, which spreads from the devices that it is given to.
  struct Update {
    std::string file;  ///< A source or an image. Files are releases 1, 2 and so on, in the order of their first events.
    std::uint32_t trialRounds = 0;
    Location location;
  };

  double at = 0;

  // Whom it affects: those of `devices` (all, if it is not given) that match `where`, and `pick` of these.
  std::optional<std::vector<DeviceId>> devices;  ///< Rising, with no repeats.
  std::optional<Expression> where;
  std::optional<std::size_t> pick;
  /// Picks only a device whose removal, with those picked before it, leaves the rest connected.
  bool keepConnected = false;

  // What happens to them: any of these.
  std::vector<NamedValue> set;
  std::optional<bool> alive;
  std::optional<Point> move;

  // An event with these has none of the above. Cuts come first.
  std::vector<Pair> cut;
  std::vector<Pair> join;

  Location location;
  std::optional<Update> update;  ///< Like `set`, it happens to the devices that the event affects.
};

// These two are in <shoal/terrain.hpp>.
struct Obstacle;
struct StreetMap;
/// Its contents are for the simulator alone.
struct Trace;

struct Mobility {
  enum class Model : std::uint8_t { None, Waypoint, Program, Trace, Streets };

  Model model = Model::None;
  double speed = 0;  ///< For `Waypoint` and `Streets`.
  Location location;
  std::shared_ptr<const StreetMap> streets;  ///< Null unless devices walk on streets.
  std::shared_ptr<const Trace> trace;  ///< Null unless they follow one. It moves only the devices that it has fixes of.
  std::optional<Expression> where;     ///< Which devices it is for, as they are after the events of time 0.
};

/// A table of a signal's values. Its contents are for the simulator alone.
struct Readings;

/// A sensor that varies. It has a `value` or `readings`, and is among `Scenario::sensorTypes`.
struct Signal {
  std::string name;
  Type type = Type::num();
  std::optional<Expression> value;
  std::shared_ptr<const Readings> readings;
  double noise = 0;  ///< The standard deviation of what a program senses.
  Location location;
};

struct Metric {
  enum class Reduce : std::uint8_t { Mean, Sum, Min, Max, Deviation, Median, Distinct };

  std::string name;
  Expression value;
  std::optional<Expression> over;
  Reduce reduce = Reduce::Mean;
  bool cumulative = false;  ///< It is the sum of its values at the ends of all whole periods so far.
};

struct Oracle {
  enum class Kind : std::uint8_t { DistanceFrom, HopsFrom, SumOf, Value };

  std::string name;
  Kind kind = Kind::DistanceFrom;
  std::string sensor;   ///< A bool sensor of the scenario; for `SumOf`, a num or bool sensor.
  std::string without;  ///< A bool sensor of the scenario, or empty.
  Location location;
  // For `Value`.
  Expression value;
  std::optional<Expression> over;
  std::optional<Metric::Reduce> reduce;  ///< Else each device has its own.
};

struct ScenarioLimits {
  std::size_t devices = 10'000'000;
  std::size_t links = 200'000'000;
  std::optional<std::size_t> memoryBytes;  ///< Else the machine's, or the cgroup's.
};

/// A network, and what happens to it. Loading checks all that can be checked without the program; copying is cheap.
struct Scenario {
  std::string name;  ///< The file's.
  std::uint64_t seed = 1;
  double duration = 60;
  std::vector<NamedValue> params;
  Network network;
  Rounds rounds;
  std::vector<NamedValue> sensors;  ///< Every device's first values. A file's cells override them.
  /// Every sensor of `sensors`, of the file's columns and of the events. A column is here as written and in lower case.
  std::map<std::string, Type> sensorTypes;
  std::vector<Event> events;  ///< By rising time, then in the file's order.
  Mobility mobility;
  std::vector<Oracle> oracles;  ///< These and the metrics are in the file's order.
  std::vector<Metric> metrics;
  ScenarioLimits limits;
  std::optional<Energy> energy;
  std::vector<Mobility> groups;  ///< Those of `[[mobility]]`. A device in none of them moves by `mobility`.
  std::shared_ptr<const std::vector<Obstacle>> obstacles;  ///< Null if there are none.
  std::vector<Diagnostic> warnings;          ///< About its files. `CompiledScenario::warnings` includes them.
  std::vector<Signal> signals;               ///< In the file's order.
  std::shared_ptr<const io::Instant> start;  ///< The date of time 0, if a file has dates.
  /// The program may change, as in the REPL. So a metric or an oracle that does not fit it fails only when it is read.
  bool isInteractive = false;

  // For `[vary]`.
  std::vector<std::string> drawn;  ///< What the seed `drawnFor` gives each key, as `key.path=value`.
  std::uint64_t drawnFor = 0;
  std::function<Scenario(std::uint64_t)> draw;  ///< Null if nothing varies. Use `withSeed`.

  /// Under `[vary]`, this reads the scenario again with that seed's draws. Of the changes made to the members since
  /// loading, it then keeps those to `params`, `duration` and `limits`.
  Scenario withSeed(std::uint64_t other) const;
  /// Whether `[vary]` draws this key, or one within it.
  bool varies(std::string_view key) const;
  std::optional<std::size_t> findSignal(std::string_view wanted) const;
};

// Each override is `key.path=value`. All three throw `shoal::Error`.

Scenario loadScenario(const std::filesystem::path& file, std::span<const std::string> overrides = {});
/// Paths in `text` are relative to the folder of `name`.
Scenario parseScenario(std::string text, const std::string& name = "scenario.toml",
                       std::span<const std::string> overrides = {});
/// A 10 by 10 grid, with `source` true on its first device and `target` on its last.
Scenario defaultScenario(std::span<const std::string> overrides = {});

/// One event for `Simulation::apply`, from the TOML of its keys, without `at`. Throws `shoal::Error`.
Event parseEvent(std::string text, Scenario scenario, const std::string& name = "event");

}  // namespace shoal::sim
