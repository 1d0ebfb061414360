#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <shoal/learning.hpp>
#include <shoal/program.hpp>

// An experiment's hole, for a learner that is not Shoal's: it is shown what every device observes, and gives the
// actions.
namespace shoal::learn {

struct SteppingOptions {
  std::size_t copies = 1;   ///< Simulations that are stepped together.
  unsigned threads = 1;     ///< At most; 0 means one for each core. No result depends on it.
  bool evaluation = false;  ///< Plays the scenarios of evaluation, and not those of training.
  /// Whether a copy starts its next episode in the step that ends one. If not, it stays over until `reset`.
  bool restarts = false;
  /// The slots that each copy starts with. With 0, as many as trials of each scenario suggest.
  std::size_t slots = 0;
  /// The values of a string observation that get a column. The default is those that it has in the trials.
  std::map<std::string, std::vector<std::string>> strings;
  Monitor monitor;
};

/// The agents of one copy. An *agent* is a device, or a link of a hole that decides for each neighbour, from a round
/// that reaches the hole to the last of an unbroken run of such rounds. It keeps one *slot* all that time. A
/// device's slot is its place among the rising ids. Each array has an entry or a row for each slot, of zeros if that is
/// empty.
struct Agents {
  // The coming period.
  std::vector<std::uint8_t> present;
  std::vector<std::uint8_t> decides;  ///< Not while the hole's `when` is false or the device sleeps.
  std::vector<DeviceId> devices;
  std::vector<DeviceId> neighbours;  ///< Empty unless the agents are links.
  std::vector<double> observations;  ///< A bool is 0 or 1. A string has a 1 in the column of its value.
  std::vector<double> defaults;      ///< Of a continuous choice.

  // The last step. Where it ended an agent, the arrays above may already show the next one in that slot.
  std::vector<double> rewards;
  std::vector<std::uint8_t> terminated;  ///< Its next round does not reach the hole.
  /// Its device died or restarted, or its neighbour left. When the episode ends, this is set for every slot.
  std::vector<std::uint8_t> truncated;
  /// Only for an agent that was terminated or truncated: what it would have observed next if the episode ended, and
  /// otherwise what it observed last.
  std::vector<double> finalObservations;
};

struct SteppedEpisode {
  std::size_t scenario = 0;
  std::uint64_t seed = 0;
  double time = 0;
  double score = 0;  ///< So far. Once it is over, this is what `evaluate` gives for the same decisions.
  bool isOver = false;
};

/// A step is one period of the `sync` schedule. Faults are thrown as `shoal::Error`.
class SteppedEnvironment {
 public:
  /// Plays a trial episode of each scenario. Throws, with the reason, if the hole cannot be stepped.
  explicit SteppedEnvironment(const Experiment& experiment, const SteppingOptions& options = {});
  SteppedEnvironment(SteppedEnvironment&& other) noexcept;
  SteppedEnvironment& operator=(SteppedEnvironment&& other) noexcept;
  ~SteppedEnvironment();

  const std::string& holeName() const;
  HoleInfo hole() const;
  /// For each string observation, the values that have a column. Any other value has a 1 in none, and gets a warning.
  const std::map<std::string, std::vector<std::string>>& strings() const;
  /// The program's params and the time between rounds, where the scenarios agree on them, as a policy records them.
  const std::map<std::string, Value>& params() const;
  std::optional<double> period() const;
  std::vector<std::string> scenarios() const;

  std::size_t copies() const;
  /// Of each copy. It grows, at the end of a `reset` or a `step`, if a copy has more agents than it has room for.
  std::size_t slots() const;
  std::size_t observationWidth() const;
  std::size_t actionWidth() const;

  /// Starts an episode in each copy. With `seeds`, one for each copy, they are the simulations' own, and fix all later
  /// episodes too. Without, each copy goes on to its next episode, whose seed is one of training. Copies and episodes
  /// take the scenarios in turn, unless `scenario` fixes one until the next `reset`.
  void reset(std::span<const std::uint64_t> seeds = {}, std::optional<std::size_t> scenario = {});
  /// `actions` has, for each slot of each copy, the index of an action, or the correction to each component of a
  /// continuous choice. They count only where the agent decides, but if any is faulty, nothing changes. After any other
  /// fault, such as a failed round, it must be `reset`.
  void step(std::span<const double> actions);

  const Agents& agents(std::size_t copy) const;
  /// Of all the devices in a copy's episode, dead ones too, rising. Empty before the first `reset`.
  std::vector<DeviceId> deviceIds(std::size_t copy) const;
  const SteppedEpisode& episode(std::size_t copy) const;
  /// The episode that the last step ended, if it did.
  const std::optional<SteppedEpisode>& ended(std::size_t copy) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace shoal::learn
