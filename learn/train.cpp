#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "base/text.hpp"
#include "learn/advice.hpp"
#include "learn/checkpoint.hpp"
#include "learn/experiment/learner_keys.hpp"
#include "learn/results_text.hpp"
#include "learn/training_start.hpp"
#include "policy/learners/table.hpp"
#include "sim/parallel.hpp"

namespace shoal::learn {
namespace {

using Clock = std::chrono::steady_clock;

/// The training episodes of an experiment, which take its scenes in turn.
class SimulatedEnvironment final : public policy::Environment {
 public:
  SimulatedEnvironment(const EpisodeRunner& runner, const SceneWeights& weights, std::uint64_t seed, unsigned threads)
      : runner_(&runner), weights_(&weights), seed_(seed), threads_(sim::usableThreads(threads)) {}

  double play(std::size_t number, const policy::Deciders& deciders, const AfterPeriod& afterPeriod) const override {
    const double weight = weights_->of(number);
    Episode episode{number % runner_->sceneCount(), episodeSeed(SeedUse::Training, seed_, number), deciders};
    if (afterPeriod) episode.afterPeriod = [&](const Period& period) { afterPeriod(weight * period.score); };
    return weight * runner_->play(episode);
  }

  void forEach(std::size_t count, const std::function<void(std::size_t)>& job) const override {
    threads_.run(count, [&](std::size_t number, unsigned /*thread*/) { job(number); }, runner_->poll());
  }

 private:
  const EpisodeRunner* runner_;
  const SceneWeights* weights_;
  std::uint64_t seed_;
  mutable sim::ThreadPool threads_;  ///< They last, since a step may be over in a few milliseconds.
};

/// One training, from its start or a checkpoint to its policy.
class Trainer {
 public:
  Trainer(const TrainingStart& start, std::uint64_t seed, TrainingOptions options)
      : start_(&start),
        settings_(start.settings()),
        seed_(seed),
        options_(std::move(options)),
        environment_(start.learningRunner(), start.weights(), seed, options_.threads),
        advisor_(start, options_.monitor),
        work_(start.firstCheckpoint(seed, environment_, options_)),
        learner_(resumedLearner()) {}

  /// Gives nothing if it is stopped.
  std::optional<Training> run() {
    const bool isDefault = played() == 0 && !start_->isFromPolicy();
    if (work_.validations.empty()) validate(isDefault ? start_->defaultScores() : std::vector<double>());
    const std::size_t firstEpisode = played();
    Clock::time_point savedAt = Clock::now();
    while (played() < settings_.episodes) {
      const bool stopping = options_.stop();
      if (stopping || Clock::now() - savedAt >= options_.checkpointEvery) {
        save();
        savedAt = Clock::now();
      }
      if (stopping) return std::nullopt;
      if (const std::string divergence = takeStep(); !divergence.empty()) {
        advisor_.diverged(divergence, played(), work_.validations[work_.kept].episodes);
        return finish();
      }
      const bool isDue = isValidationDue(played(), work_.validations.back().episodes, start_->defaultScores().size());
      if (isDue && !settings_.learnsTables()) validate();
      showProgress(firstEpisode);
    }
    // So that a later seed can be resumed without training this one again.
    if (options_.seeds > 1) save();
    if (work_.validations.back().episodes < played() && !settings_.learnsTables()) validate();
    advisor_.conclude(*learner_, work_.signal);
    return finish();
  }

 private:
  std::size_t played() const { return work_.steps.empty() ? 0 : work_.steps.back().episodes; }

  std::unique_ptr<policy::Learner> resumedLearner() const {
    try {
      return policy::makeLearner(settings_, work_.learner, mixText(seed_, "explore"));
    } catch (const Error& error) {
      throw Error("the checkpoint is damaged: " + error.diagnostic().message, {.file = options_.checkpoint.string()});
    }
  }

  /// Returns why the learner cannot go on, if it cannot.
  std::string takeStep() {
    const std::size_t number = work_.steps.size();
    const policy::StepReport report = learner_->step(number, environment_);
    if (std::isnan(report.score)) advisor_.metNanScore();
    work_.signal.add(report.signal);
    TrainingStep step{played() + report.episodes, std::nullopt, report.score, report.reward, report.epsilon};
    if (report.episodes == 1) step.scenario = number % start_->runner().sceneCount();
    for (const policy::Table& table : learner_->tables()) step.states += table.size();
    work_.steps.push_back(step);
    if (options_.keepTables) keepTable();
    advisor_.watch(*learner_);
    return report.divergence;
  }

  /// Scores the greedy policies, unless their `scores` are known, and keeps them if they are no worse than the best.
  void validate(std::vector<double> scores = {}) {
    std::vector<policy::Policy> policies = learner_->policies();
    if (scores.empty()) scores = start_->validate(policy::makeDeciders(policies), options_.threads);
    const double score = start_->weights().mean(scores);
    work_.validations.push_back({played(), score});
    const double best = work_.validations[work_.kept].score;
    const bool isBest = std::isfinite(score) && !(score > best);
    if (work_.validations.size() > 1 && !isBest) return;
    work_.kept = work_.validations.size() - 1;
    if (!settings_.learnsTables()) work_.best = std::move(policies);
    keptScores_ = std::move(scores);
  }

  void keepTable() {
    work_.tables += tableRows(learner_->state().policies.front(), fmt::format("{},", played()));
    if (work_.tables.size() > maxTablesBytes) {
      throw Error("the tables of all episodes are past the limit of " + bytesText(maxTablesBytes),
                  {.file = start_->experiment().name},
                  "keep them only for a hole with few states, or for fewer episodes");
    }
  }

  /// The score is that of the last few turns through the scenarios, since single episodes jump about.
  void showProgress(std::size_t firstEpisode) const {
    const std::span steps(work_.steps);
    const auto recent =
        steps.last(std::min(steps.size(), steps.back().scenario ? 10 * start_->runner().sceneCount() : 1));
    double sum = 0;
    for (const TrainingStep& step : recent) sum += step.score;
    const std::size_t total = std::max(settings_.episodes, played());
    const std::string found = settings_.learnsTables()
                                  ? fmt::format("{} states", steps.back().states)
                                  : fmt::format("best in validation {:.5g}", work_.validations[work_.kept].score);
    options_.monitor.progress(
        static_cast<double>(played() - firstEpisode) / static_cast<double>(total - firstEpisode),
        fmt::format("episode {} of {}, {} {:.5g}, {}", played(), total, start_->experiment().score.metric,
                    sum / static_cast<double>(recent.size()), found));
  }

  void save() {
    if (options_.checkpoint.empty()) return;
    work_.learner = learner_->state();
    saveCheckpoint(options_.checkpoint, work_);
  }

  void checkReadable(const std::string& text) const {
    try {
      policy::parsePolicies(text, start_->experiment().name);
    } catch (const Error& error) {
      throw Error(error.diagnostic().message, start_->experiment().holeOrigin, "observe fewer or coarser values");
    }
  }

  Training finish() {
    const std::vector<policy::Policy> policies = settings_.learnsTables() ? learner_->policies() : work_.best;
    const policy::Deciders deciders = policy::makeDeciders(policies);
    // A table is handed back as it stands, so it is validated only here and at the start.
    const bool isNewTable = settings_.learnsTables() && work_.validations.back().episodes < played();
    if (keptScores_.empty() || isNewTable) keptScores_ = start_->validate(deciders, options_.threads);
    if (isNewTable) {
      work_.kept = work_.validations.size();
      work_.validations.push_back({played(), start_->weights().mean(keptScores_)});
    }
    advisor_.judge(work_, deciders, keptScores_, options_.threads);
    std::string text = policy::formatPolicies(policies);
    // A value takes at least two bytes, so a smaller policy is within every limit.
    if (text.size() > 2 * policy::maxPolicyValues) checkReadable(text);
    return {.hole = fmt::to_string(fmt::join(start_->experiment().holes(), ", ")),
            .algorithm = policies.front().training.at("algorithm").asString(),
            .score = start_->experiment().score.metric,
            .seed = seed_,
            .scenarios = start_->runner().sceneNames(),
            .steps = std::move(work_.steps),
            .policy = std::move(text),
            .tables = std::move(work_.tables),
            .learnedTables = settings_.learnsTables(),
            .validations = std::move(work_.validations),
            .kept = work_.kept,
            .defaultScore = start_->weights().mean(start_->defaultScores())};
  }

  const TrainingStart* start_;
  LearnerSettings settings_;
  std::uint64_t seed_;
  TrainingOptions options_;
  SimulatedEnvironment environment_;
  Advisor advisor_;
  Checkpoint work_;  ///< Its learner's state lags behind.
  std::unique_ptr<policy::Learner> learner_;
  std::vector<double> keptScores_;  ///< Of the kept validation. Empty if that was before the checkpoint.
};

/// The options for one of several seeds, which has its own checkpoint, warnings and share of the progress.
TrainingOptions optionsForSeed(const TrainingOptions& all, std::size_t index, std::uint64_t seed) {
  TrainingOptions options = all;
  if (all.seeds == 1) return options;
  options.checkpoint = checkpointOfSeed(all.checkpoint, index);
  options.resume = all.resume && (index == 0 || std::filesystem::exists(options.checkpoint));
  options.monitor.warn = [&all, seed](Diagnostic warning) {
    warning.notes.push_back({.message = fmt::format("in the training with the seed {}", seed)});
    all.monitor.warn(warning);
  };
  options.monitor.progress = [&all, index](double done, const std::string& news) {
    all.monitor.progress((static_cast<double>(index) + done) / static_cast<double>(all.seeds),
                         fmt::format("seed {} of {}, {}", index + 1, all.seeds, news));
  };
  return options;
}

}  // namespace

std::filesystem::path checkpointOfSeed(const std::filesystem::path& checkpoint, std::size_t index) {
  if (checkpoint.empty() || index == 0) return checkpoint;
  return fmt::format("{}-{}", checkpoint.string(), index + 1);
}

std::optional<Training> train(const Experiment& experiment, const TrainingOptions& options) {
  if (experiment.hole.empty()) {
    throw Error("the experiment names no hole to train", {.file = experiment.name}, "add a line `hole = \"NAME\"`");
  }
  if (options.seeds == 0) throw Error("a training needs at least one seed");
  const TrainingStart start(experiment, options);
  Training best;
  std::vector<SeedScore> seeds;
  for (std::size_t index = 0; index < options.seeds; ++index) {
    const std::uint64_t seed = experiment.seed + index;
    std::optional<Training> training = Trainer(start, seed, optionsForSeed(options, index, seed)).run();
    if (!training) return std::nullopt;
    seeds.push_back({training->seed, training->keptScore()});
    if (index == 0 || training->keptScore() < best.keptScore() || std::isnan(best.keptScore())) {
      best = std::move(*training);
    }
  }
  best.seeds = std::move(seeds);
  return best;
}

}  // namespace shoal::learn
