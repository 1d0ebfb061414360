#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "learn/experiment/runner.hpp"
#include "learn/statistics.hpp"
#include "learn/tune.hpp"
#include "policy/table_decider.hpp"
#include "sim/parallel.hpp"

namespace shoal::learn {
namespace {

using Outcome = Evaluation::Outcome;

/// Episodes run in batches of this many for each thread, and are then added up in order.
constexpr std::size_t batchForEachThread = 32;

struct Entrant {
  std::string name;
  EpisodeRunner runner;
  policy::Deciders deciders;  ///< For the experiment's holes, in place of the runner's own.
  std::vector<Tuning::Param> tuned;
};

/// What one episode leaves.
struct Played {
  double score = 0;
  std::uint64_t decisions = 0;
  std::uint64_t unseen = 0;
  std::vector<double> times;
  std::vector<double> metrics;  ///< All of them, for each of `times`.
  std::vector<double> sums;     ///< Of each metric, over the periods that are scored.
};

/// Counts how often a policy meets a state that it lacks.
class CountingDecider final : public vm::Decider {
 public:
  CountingDecider(policy::TableDecider& policy, Played& counts) : policy_(&policy), counts_(&counts) {}

  vm::Choice choose(const vm::Question& question) override {
    const vm::Choice choice = policy_->choose(question);
    ++counts_->decisions;
    if (choice.state == policy::StateIndex::none) ++counts_->unseen;
    return choice;
  }

 private:
  policy::TableDecider* policy_;
  Played* counts_;
};

void addPolicy(const Experiment& experiment, const EvaluationOptions& options, std::vector<Entrant>& entrants) {
  EpisodeRunner runner(experiment, experiment.evaluation, options.monitor);
  const vm::Hole hole = runner.holes().front();
  const policy::Deciders bound = runner.boundDeciders(0);
  if (options.policy) {
    entrants.push_back({"policy", runner, policy::makeDeciders(runner.policiesIn(*options.policy, options.monitor))});
  } else if (std::ranges::any_of(bound, [](const auto& decider) { return decider != nullptr; })) {
    entrants.push_back({"policy", runner});
  } else {
    options.monitor.warn({.severity = Diagnostic::Severity::Warning,
                          .message = fmt::format("there is no policy for `{}`, so only baselines are run", hole.name),
                          .location = {.file = experiment.name},
                          .hint = "train one with `shoal train`, and name it with `--policy`"});
  }
  if (experiment.baselines.empty() && !options.alone) {
    entrants.push_back(
        {"default", std::move(runner), policy::Deciders(bound.size(), std::make_shared<vm::FixedAction>(0))});
  }
}

Entrant baselineEntrant(const Baseline& baseline, const Experiment& experiment, const EvaluationOptions& options) {
  const Monitor monitor{options.monitor.warn,
                        [&](double /*done*/, const std::string& news) {
                          options.monitor.progress(0, fmt::format("tuning `{}`, {}", baseline.name, news));
                        },
                        options.monitor.poll};
  const auto tuning = baseline.tuning
                          ? tuneSetup(experiment, *baseline.tuning, {.threads = options.threads, .monitor = monitor})
                          : std::nullopt;
  if (!tuning) return {baseline.name, EpisodeRunner(experiment, baseline.setup, options.monitor)};
  return {.name = baseline.name,
          .runner = EpisodeRunner(experiment, withParams(baseline.setup, tuning->params), options.monitor),
          .tuned = tuning->params};
}

void checkContender(const std::string& name, const std::vector<std::string>& names, const std::string& file) {
  if (std::ranges::count(names, name) > 0) return;
  throw Error(fmt::format("there is no contender `{}` to compare with", name), {.file = file},
              didYouMean(name, names, "the contenders are"));
}

std::vector<Entrant> entrantsOf(const Experiment& experiment, const EvaluationOptions& options) {
  std::vector<Entrant> entrants;
  if (!experiment.hole.empty()) {
    addPolicy(experiment, options, entrants);
  } else if (options.policy) {
    throw Error("the experiment names no hole for the policy", {.file = experiment.name},
                "add a line `hole = \"NAME\"`");
  } else if (!experiment.evaluation.program.empty()) {
    entrants.push_back({"program", EpisodeRunner(experiment, experiment.evaluation, options.monitor)});
  }
  const auto baselines = options.alone ? std::span<const Baseline>() : experiment.baselines;
  std::vector<std::string> names;
  for (const Entrant& entrant : entrants) names.push_back(entrant.name);
  for (const Baseline& baseline : baselines) names.push_back(baseline.name);
  if (names.empty()) throw Error("the experiment has no program to evaluate", {.file = experiment.name});
  // Before any baseline is tuned, which can take minutes.
  if (!options.against.empty()) checkContender(options.against, names, experiment.name);
  for (const Baseline& baseline : baselines) entrants.push_back(baselineEntrant(baseline, experiment, options));
  return entrants;
}

Played play(const Entrant& entrant, std::size_t scene, std::uint64_t seed, const EvaluationOptions& options) {
  Played played;
  const policy::Deciders deciders = entrant.deciders.empty() ? entrant.runner.boundDeciders(scene) : entrant.deciders;
  Episode episode{scene, seed, deciders};
  for (auto& decider : episode.deciders) {
    if (auto* table = dynamic_cast<policy::TableDecider*>(decider.get())) {
      decider = std::make_shared<CountingDecider>(*table, played);
    }
  }
  const std::size_t metrics = entrant.runner.scenario(scene).metrics.size();
  if (options.keepMetrics) played.sums.resize(metrics);
  episode.afterPeriod = [&](const Period& period) {
    for (std::size_t metric = 0; period.isScored && metric < played.sums.size(); ++metric) {
      played.sums[metric] += period.metric(metric);
    }
    if (!options.keepCurves) return;
    played.times.push_back(period.time);
    for (std::size_t metric = 0; metric < metrics; ++metric) played.metrics.push_back(period.metric(metric));
  };
  played.score = entrant.runner.play(episode);
  return played;
}

void add(const Played& played, const std::vector<sim::Metric>& metrics, Outcome& outcome) {
  for (std::size_t metric = 0; metric < played.sums.size(); ++metric) {
    auto known = std::ranges::find(outcome.metrics, metrics[metric].name, &Evaluation::Metric::name);
    if (known == outcome.metrics.end()) known = outcome.metrics.insert(known, {metrics[metric].name});
    known->sums.push_back(played.sums[metric]);
  }
  outcome.scores.push_back(played.score);
  outcome.decisions += played.decisions;
  outcome.unseen += played.unseen;
}

/// The latest period that has ended by this time. Nothing before the first ends, or after the last.
std::optional<std::size_t> lastPeriodBy(const Played& played, double time) {
  constexpr double slack = 1 + 1e-14;  // 3 · 0.1 is a hair above 0.3.
  const auto next = std::ranges::upper_bound(played.times, time * slack);
  if (next == played.times.begin() || time > played.times.back() * slack) return std::nullopt;
  return static_cast<std::size_t>(next - played.times.begin()) - 1;
}

/// Until `summarise`, curves hold sums.
void addCurves(const Played& played, const std::vector<sim::Metric>& metrics, Outcome& outcome) {
  for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
    if (outcome.curves.size() == metric) {
      outcome.curves.push_back({metrics[metric].name, played.times, std::vector<double>(played.times.size())});
    }
    // Where the duration or the period is drawn, the curve keeps those of its times that lie within every episode.
    Evaluation::Curve& curve = outcome.curves[metric];
    Evaluation::Curve kept{curve.metric};
    for (std::size_t point = 0; point < curve.times.size(); ++point) {
      const std::optional<std::size_t> period = lastPeriodBy(played, curve.times[point]);
      if (!period) continue;
      kept.times.push_back(curve.times[point]);
      kept.values.push_back(curve.values[point] + played.metrics[*period * metrics.size() + metric]);
    }
    curve = std::move(kept);
  }
}

/// `against` may be null.
void summarise(Outcome& outcome, const Outcome& first, const Outcome* against, std::size_t strata) {
  outcome.mean = estimateMean(outcome.scores, strata);
  outcome.ratio = estimateRatio(first.scores, outcome.scores, strata);
  outcome.difference = estimateDifference(first.scores, outcome.scores, strata);
  if (against != nullptr) {
    outcome.against = {estimateRatio(outcome.scores, against->scores, strata),
                       estimateDifference(outcome.scores, against->scores, strata)};
  }
  std::erase_if(outcome.metrics, [&](const auto& metric) { return metric.sums.size() < outcome.scores.size(); });
  for (Evaluation::Metric& metric : outcome.metrics) metric.mean = estimateMean(metric.sums, strata);
  for (Evaluation::Curve& curve : outcome.curves) {
    for (double& value : curve.values) value /= static_cast<double>(outcome.scores.size());
  }
}

void runEpisodes(const std::vector<Entrant>& entrants, const EvaluationOptions& options, Evaluation& evaluation) {
  const std::size_t episodes = evaluation.episodeSeeds.size();
  const std::size_t jobs = episodes * entrants.size();
  const std::size_t batchSize = batchForEachThread * sim::usableThreads(options.threads);
  const auto sceneOf = [&](std::size_t job) { return job / entrants.size() % evaluation.scenarios.size(); };
  for (std::size_t first = 0; first < jobs; first += batchSize) {
    std::vector<Played> batch(std::min(batchSize, jobs - first));
    const auto playJob = [&](std::size_t i) {
      const std::size_t job = first + i;
      batch[i] =
          play(entrants[job % entrants.size()], sceneOf(job), evaluation.episodeSeeds[job / entrants.size()], options);
    };
    sim::forEach(batch.size(), options.threads, playJob, options.monitor.poll);
    std::size_t job = first;
    for (const Played& played : batch) {
      Evaluation::Contender& contender = evaluation.contenders[job % entrants.size()];
      const auto& metrics = entrants[job % entrants.size()].runner.scenario(sceneOf(job)).metrics;
      add(played, metrics, contender.total);
      add(played, metrics, contender.byScenario[sceneOf(job)]);
      if (options.keepCurves) addCurves(played, metrics, contender.byScenario[sceneOf(job)]);
      ++job;
    }
    options.monitor.progress(static_cast<double>(job) / static_cast<double>(jobs),
                             fmt::format("episode {} of {}", job / entrants.size(), episodes));
  }
}

}  // namespace

Evaluation evaluate(const Experiment& experiment, const EvaluationOptions& options) {
  const std::vector<Entrant> entrants = entrantsOf(experiment, options);
  Evaluation evaluation{.hole = experiment.hole,
                        .score = experiment.score.metric,
                        .seed = experiment.evaluationSeed,
                        .scenarios = entrants.front().runner.sceneNames(),
                        .against = options.against,
                        .tuning = options.tuning};
  if (experiment.evaluationEpisodes < evaluation.scenarios.size()) {
    options.monitor.warn({.severity = Diagnostic::Severity::Warning,
                          .message = fmt::format("the scenario `{}` gets no episode, so the total leaves it out",
                                                 evaluation.scenarios[experiment.evaluationEpisodes]),
                          .location = {.file = experiment.name},
                          .hint = "the scenarios share `evaluation.episodes`: make it a multiple of their number"});
  }
  const SeedUse use = options.tuning ? SeedUse::Tuning : SeedUse::Evaluation;
  for (std::size_t episode = 0; episode < experiment.evaluationEpisodes; ++episode) {
    evaluation.episodeSeeds.push_back(episodeSeed(use, experiment.evaluationSeed, episode));
  }
  const std::size_t scenes = evaluation.scenarios.size();
  for (const Entrant& entrant : entrants) {
    evaluation.contenders.push_back({.name = entrant.name, .byScenario = std::vector<Outcome>(scenes)});
    if (!entrant.tuned.empty()) evaluation.tuned.emplace(entrant.name, entrant.tuned);
  }
  runEpisodes(entrants, options, evaluation);

  const Evaluation::Contender& first = evaluation.contenders.front();
  const auto chosen = std::ranges::find(evaluation.contenders, options.against, &Evaluation::Contender::name);
  const Evaluation::Contender* against = options.against.empty() ? nullptr : &*chosen;
  for (Evaluation::Contender& contender : evaluation.contenders) {
    summarise(contender.total, first.total, against != nullptr ? &against->total : nullptr, scenes);
    for (std::size_t scene = 0; scene < scenes; ++scene) {
      summarise(contender.byScenario[scene], first.byScenario[scene],
                against != nullptr ? &against->byScenario[scene] : nullptr, 1);
    }
    if (std::isfinite(contender.total.mean.value)) continue;
    options.monitor.warn({.severity = Diagnostic::Severity::Warning,
                          .message = fmt::format("the score of `{}` is not finite in some episodes", contender.name),
                          .location = experiment.score.origin,
                          .hint = "bound the metric, as in `min(abs(result - ideal), 200)`"});
  }
  return evaluation;
}

}  // namespace shoal::learn
