#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <shoal/learning.hpp>

#include "lang/compiler.hpp"
#include "learn/experiment/episode.hpp"
#include "policy/learners/learner.hpp"

namespace shoal::learn {

/// What an episode is for. Tuning is the choice among settings or params, and validation that among policies.
enum class SeedUse : std::uint8_t { Training = 1, Tuning, Evaluation, Validation };

/// The use stands in the top bits, so whatever the seeds, episodes of two uses never share one.
std::uint64_t episodeSeed(SeedUse use, std::uint64_t seed, std::size_t episode);

/// For a learner that reads the score, and finds it to be NaN.
Error nanScoreError(const Score& score);

struct Episode {
  std::size_t scene = 0;
  std::uint64_t seed = 0;
  /// For the experiment's holes, in their order. A hole with none, or with null, keeps what the setup binds.
  policy::Deciders deciders;
  AfterPeriod afterPeriod;
};

/// A setup, compiled once for each of its scenes. Any number of threads may play episodes in it at once.
class EpisodeRunner {
 public:
  /// `forTraining` also compiles the rewards and targets of the experiment's holes.
  EpisodeRunner(const Experiment& experiment, const Setup& setup, const Monitor& monitor, bool forTraining = false);

  /// Returns the score.
  double play(const Episode& episode) const;
  /// The episode at time 0, for the caller to step. Only this is open to an experiment that has no score.
  sim::Simulation start(const Episode& episode, unsigned threads = 1) const;

  /// The error with a note that names the episode. `play` adds that itself.
  Error inEpisode(const Error& error, std::size_t scene, std::uint64_t seed) const;
  /// The `Monitor::poll` that it was made with.
  const std::function<void()>& poll() const { return poll_; }

  std::size_t sceneCount() const { return scenes_.size(); }
  const ScoredScenario& scored(std::size_t scene) const { return scenes_[scene].scored; }
  const sim::Scenario& scenario(std::size_t scene) const { return scenes_[scene].scored.scenario(); }
  const vm::Program& program(std::size_t scene) const { return scenes_[scene].scored.program(); }
  std::vector<std::string> sceneNames() const;

  /// The experiment's holes. Throws `shoal::Error` if the program lacks one.
  std::vector<vm::Hole> holes() const;
  /// What the setup, or else the library, binds each of the experiment's holes to. Null where nothing does.
  policy::Deciders boundDeciders(std::size_t scene) const;
  /// For each of the experiment's holes, a policy that has learned nothing yet.
  std::vector<policy::Policy> blankPolicies() const;
  /// Throws `shoal::Error` unless the file has a policy for each of the experiment's holes that fits in every scene.
  std::vector<policy::Policy> policiesIn(const PolicyFile& file, const Monitor& monitor) const;

  /// A digest of each thing that decides how episodes go, by what a message would call it.
  const std::map<std::string, Value>& inputs() const { return inputs_; }

 private:
  struct CompiledScene {
    std::string name;
    ScoredScenario scored;
    policy::Deciders deciders;  ///< For each hole of the program.
  };

  void addScene(const Scene& scene, const Setup& setup, const Monitor& monitor, bool forTraining);
  std::shared_ptr<vm::Decider> resolve(const Binding& binding, const ScoredScenario& scene, const Monitor& monitor);
  policy::Deciders decidersOf(const Episode& episode) const;
  const vm::Hole& holeIn(std::size_t scene, const std::string& name) const;
  void recordInput(const std::string& what, std::uint64_t digest);

  std::vector<std::string> holeNames_;
  Location holeOrigin_;
  Score score_;
  std::function<void()> poll_;
  lang::Source source_;
  std::vector<CompiledScene> scenes_;
  std::map<std::string, Value> inputs_;
};

}  // namespace shoal::learn
