#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <shoal/stepping.hpp>

#include "api/lookup.hpp"
#include "learn/stepping/roster.hpp"
#include "learn/stepping/trial.hpp"
#include "sim/parallel.hpp"

namespace shoal::learn {
namespace {

constexpr std::size_t maxSteppedSlots = 100'000'000;  ///< Of all copies together.

const Setup& steppedSetup(const Experiment& experiment, const SteppingOptions& options) {
  if (experiment.hole.empty()) {
    throw Error("the experiment names no hole to step", {.file = experiment.name}, "add a line `hole = \"NAME\"`");
  }
  if (!experiment.moreHoles.empty()) {
    throw Error(fmt::format("the holes `{}` cannot be stepped together: what one observes may depend on what another "
                            "decides in the same round",
                            fmt::join(experiment.holes(), "`, `")),
                experiment.holeOrigin, "set `hole` to one of them, and bind the others");
  }
  if (options.copies == 0) throw Error("an environment needs at least one copy");
  const Setup& setup = options.evaluation ? experiment.evaluation : experiment.training;
  for (const Binding& binding : setup.bindings) {
    if (!binding.callback) continue;
    throw Error(fmt::format("a hole cannot be stepped while `{}` is bound to a function, since each round runs twice",
                            binding.hole),
                binding.origin, "bind it to a policy or an action");
  }
  return setup;
}

/// One simulation, and its run of episodes.
struct SteppedCopy {
  std::shared_ptr<Roster> roster;
  std::optional<sim::Simulation> simulation;
  std::size_t hole = 0;     ///< In the program of its scene.
  std::size_t periods = 0;  ///< Played in this episode.
  SteppedEpisode episode;
  std::optional<SteppedEpisode> ended;
  std::uint64_t seed = 0;   ///< Fixes the seeds of the episodes.
  std::size_t started = 0;  ///< Episodes since that was set.
};

}  // namespace

struct SteppedEnvironment::Parts {
  Parts(const Experiment& experiment, const SteppingOptions& given)
      : options(given),
        runner(experiment, steppedSetup(experiment, options), options.monitor, true),
        hole(runner.holes().front()),
        blank(runner.blankPolicies().front()),
        strings(tryStepping(experiment, runner, options.strings)),
        columns(hole, strings),
        rewardsScore(experiment.learner.reward == LearnerSettings::Reward::Score),
        pool(static_cast<unsigned>(std::min<std::size_t>(sim::usableThreads(options.threads), options.copies))) {
    slots = options.slots > 0 ? options.slots : suggestSlots(runner);
    if (slots > maxSteppedSlots / options.copies) {
      throw Error(fmt::format("{} copies of {} slots are past the limit of {} slots", options.copies, slots,
                              fmt::group_digits(maxSteppedSlots)));
    }
    vm::Hole rewarded = hole;
    rewarded.hasReward = !rewardsScore;
    copies.resize(options.copies);
    for (std::size_t i = 0; i < copies.size(); ++i) {
      copies[i].roster = std::make_shared<Roster>(rewarded, columns, experiment.holeOrigin);
      copies[i].roster->growTo(slots);
      copies[i].seed = experiment.seed + i;
    }
  }

  /// Runs the job on every copy. If it fails, some may be left halfway.
  template <class Job>
  void forEachCopy(Job job) {
    isReady = false;
    pool.run(copies.size(), [&](std::size_t number, unsigned /*thread*/) {
      try {
        job(number);
      } catch (const Error& error) {
        const SteppedEpisode& episode = copies[number].episode;
        throw runner.inEpisode(error, episode.scenario, episode.seed);
      }
    });
    for (const SteppedCopy& copy : copies) slots = std::max(slots, copy.roster->slots());
    for (const SteppedCopy& copy : copies) copy.roster->growTo(slots);
    isReady = true;
    warnOfUnknownString();
  }

  void warnOfUnknownString() {
    for (const SteppedCopy& copy : copies) {
      const auto& unknown = copy.roster->unknownString();
      if (!unknown || std::exchange(hasWarned, true)) continue;
      options.monitor.warn({.severity = Diagnostic::Severity::Warning,
                            .message = printable(fmt::format("the observation `{}` is {}, which has no column",
                                                             unknown->first, Value(unknown->second).toString())),
                            .hint = "list its values in `strings`"});
    }
  }

  void start(std::size_t number, std::optional<std::uint64_t> seed) {
    SteppedCopy& copy = copies[number];
    if (seed) {
      copy.seed = *seed;
      copy.started = 0;
    }
    copy.episode = {.scenario = fixedScene.value_or((number + copy.started) % runner.sceneCount()),
                    .seed = seed.value_or(episodeSeed(SeedUse::Training, copy.seed, copy.started))};
    ++copy.started;
    copy.periods = 0;
    copy.roster->clear();
    copy.simulation.emplace(runner.start({copy.episode.scenario, copy.episode.seed, {copy.roster}}));
    copy.hole = api::holeIndex(copy.simulation->program(), hole.name);
    rehearse(copy, *copy.simulation);
  }

  static void rehearse(SteppedCopy& copy, sim::Simulation& simulation) {
    copy.roster->beginRehearsal(simulation.deviceCount());
    simulation.rehearse(copy.hole, copy.roster);
    copy.roster->endRehearsal(simulation);
  }

  void step(std::size_t number, const double* actions) {
    SteppedCopy& copy = copies[number];
    copy.ended.reset();
    copy.roster->beginStep(actions);
    if (!copy.simulation || copy.episode.isOver) return;
    const ScoredScenario& scored = runner.scored(copy.episode.scenario);
    const double score = scored.playPeriod(*copy.simulation, ++copy.periods);
    copy.roster->endStep(*copy.simulation);
    copy.episode.time = copy.simulation->time();
    copy.episode.score += score;
    if (rewardsScore) copy.roster->rewardScore(score);
    rehearse(copy, *copy.simulation);
    if (copy.periods < wholePeriods(copy.simulation->scenario())) return;
    copy.roster->endEpisode();
    copy.episode.isOver = true;
    copy.ended = copy.episode;
    if (options.restarts) start(number, std::nullopt);
  }

  void checkActions(std::span<const double> actions, std::size_t width) const {
    if (actions.size() != copies.size() * slots * width) {
      throw Error(fmt::format("a step takes {} nums, but was given {}", copies.size() * slots * width, actions.size()));
    }
    const auto faulty =
        hole.continuous ? std::ranges::find_if(actions, [](double correction) { return std::isnan(correction); })
                        : std::ranges::find_if(actions, [&](double action) { return !sim::isActionOf(hole, action); });
    if (faulty == actions.end()) return;
    throw Error(fmt::format("the action in slot {} is {}", static_cast<std::size_t>(faulty - actions.begin()) / width,
                            Value(*faulty).toString()),
                {},
                hole.continuous
                    ? "a correction must be a number"
                    : fmt::format("those of `{}` are numbered 0 to {}", hole.name, hole.actions.size() - 1));
  }

  SteppingOptions options;
  EpisodeRunner runner;
  vm::Hole hole;
  policy::Policy blank;
  ObservedStrings strings;
  ObservationColumns columns;
  bool rewardsScore;
  sim::ThreadPool pool;
  std::vector<SteppedCopy> copies;
  std::size_t slots = 0;
  std::optional<std::size_t> fixedScene;
  bool isReady = false;
  bool hasWarned = false;
};

SteppedEnvironment::SteppedEnvironment(const Experiment& experiment, const SteppingOptions& options)
    : parts_(std::make_unique<Parts>(experiment, options)) {}

SteppedEnvironment::SteppedEnvironment(SteppedEnvironment&& other) noexcept = default;
SteppedEnvironment& SteppedEnvironment::operator=(SteppedEnvironment&& other) noexcept = default;
SteppedEnvironment::~SteppedEnvironment() = default;

const std::string& SteppedEnvironment::holeName() const { return parts_->hole.name; }
HoleInfo SteppedEnvironment::hole() const { return api::describeHole(parts_->hole); }
const ObservedStrings& SteppedEnvironment::strings() const { return parts_->strings; }
const std::map<std::string, Value>& SteppedEnvironment::params() const { return parts_->blank.params; }
std::optional<double> SteppedEnvironment::period() const { return parts_->blank.period; }
std::vector<std::string> SteppedEnvironment::scenarios() const { return parts_->runner.sceneNames(); }

std::size_t SteppedEnvironment::copies() const { return parts_->copies.size(); }
std::size_t SteppedEnvironment::slots() const { return parts_->slots; }
std::size_t SteppedEnvironment::observationWidth() const { return parts_->columns.width(); }
std::size_t SteppedEnvironment::actionWidth() const {
  return parts_->hole.continuous ? parts_->blank.outputCount() : 1;
}

void SteppedEnvironment::reset(std::span<const std::uint64_t> seeds, std::optional<std::size_t> scenario) {
  if (!seeds.empty() && seeds.size() != copies()) {
    throw Error(fmt::format("there must be a seed for each copy: {}, and not {}", copies(), seeds.size()));
  }
  if (scenario && *scenario >= parts_->runner.sceneCount()) {
    throw Error(fmt::format("there is no scenario {}, only 0 to {}", *scenario, parts_->runner.sceneCount() - 1));
  }
  parts_->fixedScene = scenario;
  parts_->forEachCopy([&](std::size_t number) {
    parts_->copies[number].ended.reset();
    parts_->copies[number].roster->beginStep(nullptr);
    parts_->start(number, seeds.empty() ? std::nullopt : std::optional(seeds[number]));
  });
}

void SteppedEnvironment::step(std::span<const double> actions) {
  if (!parts_->isReady) throw Error("there is no episode to step", {}, "call `reset` first");
  if (std::ranges::all_of(parts_->copies, [](const SteppedCopy& copy) { return copy.episode.isOver; })) {
    throw Error("the episode is over", {}, "call `reset` to start another");
  }
  parts_->checkActions(actions, actionWidth());
  const std::size_t stride = slots() * actionWidth();
  parts_->forEachCopy([&](std::size_t number) { parts_->step(number, actions.data() + number * stride); });
}

const Agents& SteppedEnvironment::agents(std::size_t copy) const { return parts_->copies.at(copy).roster->agents(); }

std::vector<DeviceId> SteppedEnvironment::deviceIds(std::size_t copy) const {
  const std::optional<sim::Simulation>& simulation = parts_->copies.at(copy).simulation;
  std::vector<DeviceId> ids;
  while (simulation && ids.size() < simulation->deviceCount()) ids.push_back(simulation->device(ids.size()).id);
  return ids;
}

const SteppedEpisode& SteppedEnvironment::episode(std::size_t copy) const { return parts_->copies.at(copy).episode; }
const std::optional<SteppedEpisode>& SteppedEnvironment::ended(std::size_t copy) const {
  return parts_->copies.at(copy).ended;
}

}  // namespace shoal::learn
