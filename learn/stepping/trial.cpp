#include "learn/stepping/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "base/random.hpp"
#include "sim/core/clock.hpp"

namespace shoal::learn {
namespace {

/// Of one observation. A network has room for four such.
constexpr std::size_t maxObservedStrings = 64;
/// Some strings are met only now and then, or only after other choices than the default.
constexpr std::size_t trialsForStrings = 4;
constexpr std::size_t trialsForLinks = 16;
/// Of `[vary]`. They only read the scenario, so there can be more of them.
constexpr std::size_t drawsForDevices = 64;

bool isNearlyWhole(double periods) { return sim::Clock::same(periods, std::round(periods)); }

class TrialDecider final : public vm::Decider {
 public:
  explicit TrialDecider(vm::Hole hole) : strings(hole.observations.size()), hole_(std::move(hole)) {}

  vm::Choice choose(const vm::Question& question) override {
    ++agents;
    for (std::size_t i = 0; i < strings.size(); ++i) {
      const bool isKept = hole_.observations[i].type == Type::string() && strings[i].size() <= maxObservedStrings;
      if (isKept) strings[i].emplace(question.observations[i].text());
    }
    if (!explores) return {};
    if (!hole_.continuous) return {.action = static_cast<std::uint32_t>(draw() % hole_.actions.size())};
    for (std::size_t k = 0; k < question.corrections.size(); ++k) {
      question.corrections[k] = (uniform(draw()) - 0.5) * (hole_.continuous->high[k] - hole_.continuous->low[k]);
    }
    return {};
  }

  void learn(DeviceId device, bool /*firstRound*/, std::span<const vm::Step> steps,
             std::span<const std::uint64_t> reached) override {
    if (reached.size() > 1 && !reachedTwice) reachedTwice = device;
    if (!steps.empty() && !isNearlyWhole(steps.front().time) && !betweenPeriods) betweenPeriods = device;
  }

  bool explores = false;
  std::size_t agents = 0;
  std::optional<DeviceId> reachedTwice;
  std::optional<DeviceId> betweenPeriods;
  std::vector<std::set<std::string>> strings;  ///< For each observation.

 private:
  std::uint64_t draw() { return mix(1, ++draws_); }

  vm::Hole hole_;
  std::uint64_t draws_ = 0;
};

void checkSteppable(const Experiment& experiment, const EpisodeRunner& runner, const vm::Hole& hole) {
  for (std::size_t scene = 0; scene < runner.sceneCount(); ++scene) {
    const sim::Scenario& scenario = runner.scenario(scene);
    if (scenario.rounds.schedule == sim::Rounds::Schedule::Sync) continue;
    throw Error(
        fmt::format("the hole `{}` cannot be stepped in the scenario `{}`, whose schedule is not `sync`: what a "
                    "device observes there depends on what others decided earlier in the same period",
                    hole.name, runner.sceneNames()[scene]),
        {.file = scenario.name}, R"(set `rounds.schedule` to "sync")");
  }
  if (experiment.learner.reward == LearnerSettings::Reward::Hole && !hole.hasReward) {
    throw Error(fmt::format("the hole `{}` cannot be stepped, since it has no `reward`", hole.name),
                experiment.holeOrigin, R"(give it a line `reward o => …`, or set `learner.reward` to "score")");
  }
}

void checkGivenStrings(const ObservedStrings& given, const vm::Hole& hole) {
  for (const auto& [name, values] : given) {
    const auto observation = std::ranges::find(hole.observations, name, &vm::Hole::Observation::name);
    if (observation == hole.observations.end() || observation->type != Type::string()) {
      throw Error(fmt::format("the hole `{}` observes no string `{}`", hole.name, printable(name)));
    }
    if (std::set(values.begin(), values.end()).size() < values.size()) {
      throw Error(fmt::format("the strings of `{}` have one twice", name));
    }
  }
}

std::size_t mostDevicesIn(const sim::Scenario& scenario) {
  std::size_t most = scenario.network.deviceCount();
  for (std::uint64_t seed = 0; seed < drawsForDevices && scenario.varies("network"); ++seed) {
    most = std::max(most, scenario.withSeed(seed).network.deviceCount());
  }
  return most;
}

/// A training meets thousands of seeds, so the margin must cover the rare one whose devices crowd together. It must
/// also cover the links that other decisions than the default bring about.
std::size_t roomForLinks(const EpisodeRunner& runner, std::size_t scene, const vm::Hole& hole) {
  const auto decider = std::make_shared<TrialDecider>(hole);
  std::vector<std::size_t> peaks(trialsForLinks);
  for (std::size_t trial = 0; trial < peaks.size(); ++trial) {
    const auto afterPeriod = [&](const Period& /*period*/) {
      peaks[trial] = std::max(peaks[trial], std::exchange(decider->agents, 0));
    };
    decider->agents = 0;
    runner.play({scene, episodeSeed(SeedUse::Training, 0, trial), {decider}, afterPeriod});
  }
  const auto [least, most] = std::ranges::minmax(peaks);
  return most + std::max(most / 2, 2 * (most - least)) + 8;
}

}  // namespace

Error reachedTwiceError(const std::string& hole, DeviceId device, const Location& origin) {
  return Error(fmt::format("the hole `{}` cannot be stepped, since device {} reaches it more than once in a round, and "
                           "a step gives each agent one action",
                           hole, device),
               origin, "call it once, and outside `alignedOn`, `spawn` and loops; or give each call a hole of its own");
}

Error unrehearsedError(const std::string& hole, DeviceId device, const Location& origin) {
  return Error(fmt::format("the hole `{}` cannot be stepped, since what it observes on device {} is not known when the "
                           "period starts",
                           hole, device),
               origin, "rounds must come at whole periods: wait a whole number of them, and do not wake on a change");
}

ObservedStrings tryStepping(const Experiment& experiment, const EpisodeRunner& runner, const ObservedStrings& given) {
  const vm::Hole hole = runner.holes().front();
  checkSteppable(experiment, runner, hole);
  checkGivenStrings(given, hole);
  const auto needsStrings = [&](const vm::Hole::Observation& observation) {
    return observation.type == Type::string() && !given.contains(observation.name);
  };

  ObservedStrings strings = given;
  const auto decider = std::make_shared<TrialDecider>(hole);
  const auto afterPeriod = [&](const Period& /*period*/) {
    if (decider->reachedTwice) throw reachedTwiceError(hole.name, *decider->reachedTwice, experiment.holeOrigin);
    if (decider->betweenPeriods) throw unrehearsedError(hole.name, *decider->betweenPeriods, experiment.holeOrigin);
  };
  const std::size_t turns = std::ranges::any_of(hole.observations, needsStrings) ? trialsForStrings : 1;
  for (std::size_t episode = 0; episode < turns * runner.sceneCount(); ++episode) {
    decider->explores = episode / runner.sceneCount() % 2 == 1;
    // The same seeds for every experiment, so that the columns do not change with its `seed`.
    runner.play({episode % runner.sceneCount(), episodeSeed(SeedUse::Training, 0, episode), {decider}, afterPeriod});
  }

  for (std::size_t i = 0; i < hole.observations.size(); ++i) {
    if (!needsStrings(hole.observations[i])) continue;
    const std::set<std::string>& met = decider->strings[i];
    if (met.size() > maxObservedStrings) {
      throw Error(fmt::format("the observation `{}` has more than {} values, and each would be a column",
                              hole.observations[i].name, maxObservedStrings),
                  experiment.holeOrigin, "observe a num, or list the values that matter in `strings`");
    }
    strings[hole.observations[i].name].assign(met.begin(), met.end());
  }
  return strings;
}

std::size_t suggestSlots(const EpisodeRunner& runner) {
  const vm::Hole hole = runner.holes().front();
  std::size_t slots = 1;
  for (std::size_t scene = 0; scene < runner.sceneCount(); ++scene) {
    const std::size_t devices = mostDevicesIn(runner.scenario(scene));
    slots =
        std::max(slots, hole.perNeighbour ? std::min(roomForLinks(runner, scene, hole), devices * devices) : devices);
  }
  return slots;
}

}  // namespace shoal::learn
