#include "learn/tune.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/random.hpp"
#include "learn/experiment/learner_keys.hpp"
#include "learn/validation.hpp"
#include "policy/learners/algebra/cma_es.hpp"
#include "sim/parallel.hpp"

namespace shoal::learn {
namespace {

/// The search's first deviation, as a share of each range.
constexpr double firstTuningSigma = 0.2;
/// Its widest, once it has a slope to follow. A wider search would straddle the folds of a range, whose mirror images
/// look like noise to it, and would drift from one to the next.
constexpr double widestTuningSigma = 0.15;

/// Folds the line onto 0 to 1 like a zigzag, so that a search past a bound still has a slope to follow. The tips are
/// cut flat, so that the bounds themselves can be found.
double foldIntoRange(double x) {
  constexpr double margin = 0.02;
  constexpr double width = 1 + 2 * margin;
  return std::clamp(std::abs(std::remainder(x + margin, 2 * width)) - margin, 0.0, 1.0);
}

/// With as many digits as a search can mean, so that what is printed is short, and is exactly what was scored.
double roundWithin(double num, double low, double high) {
  const int digits = 4 - static_cast<int>(std::floor(std::log10(high / 2 - low / 2)));
  num = std::strtod(fmt::format("{:.{}f}", num, std::max(digits, 0)).c_str(), nullptr);
  return std::clamp(num + 0.0, low, high);
}

/// The ranged params of a program. A point of the search says how far each of their nums is from its present value.
class ParamSpace {
 public:
  /// A param that the scenes give different values, or draw, is left to them.
  explicit ParamSpace(const EpisodeRunner& runner) {
    for (const vm::Param& param : runner.program(0).params) {
      bool isShared = !runner.scenario(0).varies("params." + param.name);
      for (std::size_t scene = 1; scene < runner.sceneCount(); ++scene) {
        const std::vector<vm::Param>& others = runner.program(scene).params;
        const auto same = std::ranges::find(others, param.name, &vm::Param::name);
        isShared = isShared && same != others.end() && same->value == param.value &&
                   !runner.scenario(scene).varies("params." + param.name);
      }
      if (!param.range || !isShared) continue;
      start_.push_back({param.name, param.value});
      low_.insert(low_.end(), param.range->low.begin(), param.range->low.end());
      high_.insert(high_.end(), param.range->high.begin(), param.range->high.end());
    }
  }

  std::size_t dimensions() const { return low_.size(); }
  const std::vector<Tuning::Param>& start() const { return start_; }

  std::vector<Tuning::Param> at(const policy::CmaEs::Point& point) const {
    std::vector<Tuning::Param> params = start_;
    std::size_t next = 0;
    for (Tuning::Param& param : params) param.value = moved(param.value, point, next);
    return params;
  }

 private:
  Value moved(const Value& value, const policy::CmaEs::Point& point, std::size_t& next) const {
    if (value.kind() == Type::Kind::Num) {
      const std::size_t i = next++;
      const double share = (value.asNum() / 2 - low_[i] / 2) / (high_[i] / 2 - low_[i] / 2);
      return roundWithin(std::lerp(low_[i], high_[i], foldIntoRange(share + point[i])), low_[i], high_[i]);
    }
    std::vector<Value> items;
    for (const Value& item : value.items()) items.push_back(moved(item, point, next));
    return value.withItems(std::move(items));
  }

  std::vector<Tuning::Param> start_;
  std::vector<double> low_;
  std::vector<double> high_;
};

/// Params are constants to the compiler, so each candidate is a program of its own. Its faults name its params.
template <typename Job>
auto runWithParams(const Experiment& experiment, const Setup& setup, const std::vector<Tuning::Param>& params,
                   const Monitor& monitor, Job job) {
  try {
    return job(EpisodeRunner(experiment, withParams(setup, params), {.poll = monitor.poll}));
  } catch (const Error& error) {
    Diagnostic fault = error.diagnostic();
    for (const auto& [name, value] : params) {
      fault.notes.push_back({.message = fmt::format("while tuning, with {} = {}", name, value.toString())});
    }
    throw Error(std::move(fault));
  }
}

}  // namespace

Setup withParams(Setup setup, const std::vector<Tuning::Param>& params) {
  for (Scene& scene : setup.scenes) {
    for (const Tuning::Param& param : params) {
      std::erase_if(scene.scenario.params, [&](const sim::NamedValue& given) { return given.name == param.name; });
      scene.scenario.params.push_back({.name = param.name, .value = param.value});
    }
  }
  return setup;
}

std::optional<Tuning> tuneSetup(const Experiment& experiment, const Setup& setup, const TuningOptions& options) {
  const EpisodeRunner untuned(experiment, setup, options.monitor);
  const ParamSpace space(untuned);
  if (space.dimensions() == 0) {
    throw Error(fmt::format("the program `{}` has no param to tune", setup.program.string()), setup.programOrigin,
                "give one a range, as in `param speed = 1 in 0..10`, and the same value in every scenario");
  }
  LearnerSettings settings = experiment.learner;
  settings.algorithm = LearnerSettings::Algorithm::CmaEs;
  const std::size_t scenes = untuned.sceneCount();
  const std::vector<double> startScores =
      validationScores(untuned, {}, validationEpisodes(settings, scenes), options.threads);
  const SceneWeights weights(startScores, scenes, settings.balance);
  const double startScore = weights.mean(startScores);
  if (std::isnan(startScore)) throw nanScoreError(experiment.score);
  Tuning best{
      .metric = experiment.score.metric, .params = space.start(), .score = startScore, .startScore = startScore};

  policy::CmaEs search(space.dimensions(), firstTuningSigma);
  bool hasVaried = false;
  for (std::size_t generation = 0, validatedAt = 0; best.episodes < settings.episodes; ++generation) {
    if (options.stop()) return std::nullopt;
    const auto points = search.sample(settings.population, mix(mixText(experiment.seed, "tune"), generation));
    std::vector<double> scores(points.size());
    const auto scorePoint = [&](std::size_t i) {
      runWithParams(experiment, setup, space.at(points[i]), options.monitor, [&](const EpisodeRunner& runner) {
        for (std::size_t n = generation * settings.trials; n < (generation + 1) * settings.trials; ++n) {
          scores[i] += weights.of(n) * runner.play({n % scenes, episodeSeed(SeedUse::Tuning, experiment.seed, n)});
        }
      });
    };
    sim::forEach(points.size(), options.threads, scorePoint, options.monitor.poll);
    search.update(scores, generation);
    if (std::ranges::any_of(scores, [&](double score) { return Value(score) != Value(scores.front()); })) {
      hasVaried = true;
      search.narrowTo(widestTuningSigma);
    }
    best.episodes += points.size() * settings.trials;

    if (best.episodes >= settings.episodes || isValidationDue(best.episodes, validatedAt, startScores.size())) {
      validatedAt = best.episodes;
      std::vector<Tuning::Param> params = space.at(search.estimate());
      const double score = runWithParams(experiment, setup, params, options.monitor, [&](const EpisodeRunner& runner) {
        return weights.mean(validationScores(runner, {}, startScores.size(), options.threads));
      });
      if (std::isfinite(score) && score < best.score) {
        best.params = std::move(params);
        best.score = score;
      }
    }
    const std::size_t total = std::max(settings.episodes, best.episodes);
    options.monitor.progress(
        static_cast<double>(best.episodes) / static_cast<double>(total),
        fmt::format("episode {} of {}, best {} {:.5g}", best.episodes, total, best.metric, best.score));
  }
  if (!hasVaried) {
    options.monitor.warn(
        {.severity = Diagnostic::Severity::Warning,
         .message = fmt::format("the score `{}` never varies among the candidates, so nothing was tuned", best.metric),
         .location = experiment.score.origin,
         .hint = "make the metric depend on the params that have a range"});
  }
  return best;
}

std::optional<Tuning> tune(const Experiment& experiment, const TuningOptions& options) {
  if (experiment.training.program.empty()) throw Error("tuning needs a `program`", {.file = experiment.name});
  return tuneSetup(experiment, experiment.training, options);
}

}  // namespace shoal::learn
