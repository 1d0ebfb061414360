#include "learn/experiment/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "api/compile.hpp"
#include "base/random.hpp"
#include "io/files.hpp"
#include "learn/digests.hpp"
#include "policy/binding.hpp"
#include "sim/core/releases.hpp"

namespace shoal::learn {
namespace {

/// With their use above them, a seed still fits in a num.
constexpr unsigned seedBits = 48;

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

template <typename Items>
std::vector<std::string> namesOf(const Items& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

/// An error that offers the `names` which `name` is not among.
[[noreturn]] void failToFind(const std::string& name, const std::vector<std::string>& names, std::string_view owner,
                             std::string_view what, const Location& origin) {
  throw Error(fmt::format("{} has no {} `{}`", owner, what, name), origin, didYouMean(name, names, "it has"));
}

std::size_t holeIndex(const vm::Program& program, const std::string& name, const Location& origin) {
  if (const auto found = program.findHole(name)) return *found;
  failToFind(name, namesOf(program.holes), "the program", "hole", origin);
}

std::size_t scoreMetric(const Scene& scene, const Score& score) {
  if (score.metric.empty() && score.origin.file.empty()) return 0;  // A study has no score.
  if (!hasScoredPeriod(scene.scenario, score)) {
    throw Error(fmt::format("the scenario `{}` ends before any whole period counts towards the score", scene.name),
                score.origin);
  }
  const std::vector<std::string> metrics = namesOf(scene.scenario.metrics);
  const auto found = std::ranges::find(metrics, score.metric);
  if (found != metrics.end()) return static_cast<std::size_t>(found - metrics.begin());
  failToFind(score.metric, metrics, fmt::format("the scenario `{}`", scene.name), "metric", score.origin);
}

void dropInheritedParams(const Setup& setup, const lang::Source& source, lang::Options& options) {
  if (setup.inheritedParams.empty()) return;
  lang::Options plain = options;
  plain.params.clear();
  const std::vector<std::string> declared = namesOf(api::compile(source, plain).program->params);
  for (const std::string& name : setup.inheritedParams) {
    if (!contains(declared, name)) options.params.erase(name);
  }
}

/// By the path, and the file that imports it.
using Imports = std::map<std::pair<std::string, std::string>, lang::Source>;

/// For an episode whose params are drawn. It compiles the texts that were read at the start, even if the files change.
sim::CompiledScenario::Compiler compilerOfDraws(const lang::Source& source, const lang::Options& first,
                                                Imports imports) {
  return [source, params = first.params, trainedHoles = first.trainedHoles,
          imports = std::move(imports)](const sim::Scenario& drawn) {
    lang::Options options = sim::compileOptions(drawn);
    std::erase_if(options.params, [&](const auto& param) { return !params.contains(param.first); });
    options.trainedHoles = trainedHoles;
    options.importer = [&](const std::string& path, const std::string& importer) {
      return imports.at({path, importer});
    };
    return api::compile(source, options).program;
  };
}

const policy::Policy& checkedPolicy(std::span<const policy::Policy> policies, const std::string& file,
                                    const ScoredScenario& scene, const vm::Hole& hole, const Monitor& monitor) {
  const policy::Policy& found = policy::policyFor(hole, policies, file);
  for (const Diagnostic& warning :
       changesSinceTraining(found, hole, scene.program(), scene.scenario().rounds.period, file)) {
    monitor.warn(warning);
  }
  return found;
}

}  // namespace

std::uint64_t episodeSeed(SeedUse use, std::uint64_t seed, std::size_t episode) {
  const auto tag = static_cast<std::uint64_t>(use);
  return tag << seedBits | mix(mix(seed, tag), episode) >> (64 - seedBits);
}

Error nanScoreError(const Score& score) {
  return Error(
      fmt::format("the score `{}` is NaN in an episode, so it cannot be learned from", score.metric), score.origin,
      "make the metric a number at all times: `infinity - infinity`, `0 / 0` and a mean over no devices are NaN");
}

EpisodeRunner::EpisodeRunner(const Experiment& experiment, const Setup& setup, const Monitor& monitor, bool forTraining)
    : holeNames_(experiment.holes()),
      holeOrigin_(experiment.holeOrigin),
      score_(experiment.score),
      poll_(monitor.poll),
      source_{setup.program.string(),
              setup.programText ? *setup.programText
                                : io::readText(setup.program, lang::maxSourceBytes, "program", setup.programOrigin)} {
  if (setup.scenes.empty()) throw Error("an experiment needs at least one scenario", {.file = experiment.name});
  recordInput("the hole", mixText(0, fmt::to_string(fmt::join(holeNames_, ","))));
  recordInput("the score", mixText(std::bit_cast<std::uint64_t>(score_.from), score_.metric));
  for (const Scene& scene : setup.scenes) addScene(scene, setup, monitor, forTraining);
}

void EpisodeRunner::addScene(const Scene& scene, const Setup& setup, const Monitor& monitor, bool forTraining) {
  lang::Options options = sim::compileOptions(scene.scenario);
  dropInheritedParams(setup, source_, options);
  if (forTraining) options.trainedHoles = holeNames_;
  std::uint64_t programDigest = mixFile(0, source_.text);
  Imports imports;
  options.importer = [&](const std::string& path, const std::string& importer) {
    lang::Source imported = imports[{path, importer}] = lang::importFromDisk(path, importer);
    programDigest = mixFile(programDigest, imported.text);
    return imported;
  };
  const lang::Compiled compiled = api::compile(source_, options);
  const auto& program = compiled.program;
  for (const Diagnostic& warning : compiled.warnings) monitor.warn(warning);
  recordInput("the program", programDigest);
  recordInput(fmt::format("scenario {} (`{}`)", scenes_.size() + 1, scene.name), sceneDigest(scene));

  CompiledScene added{scene.name, ScoredScenario(scene.scenario, program, score_, scoreMetric(scene, score_))};
  if (const auto& releases = added.scored.compiled().plan().releases) {
    recordInput(fmt::format("the updates of scenario {}", scenes_.size() + 1), releases->digest);
  }
  if (scene.scenario.draw) added.scored.recompileWith(compilerOfDraws(source_, options, std::move(imports)));
  for (const Diagnostic& warning : added.scored.warnings()) monitor.warn(warning);
  for (const vm::Hole& hole : program->holes) added.deciders.push_back(hole.shipped);
  for (const Binding& binding : setup.bindings) {
    if (!program->findHole(binding.hole) && contains(setup.inheritedHoles, binding.hole)) continue;
    added.deciders[holeIndex(*program, binding.hole, binding.origin)] = resolve(binding, added.scored, monitor);
  }
  scenes_.push_back(std::move(added));
}

std::shared_ptr<vm::Decider> EpisodeRunner::resolve(const Binding& binding, const ScoredScenario& scene,
                                                    const Monitor& monitor) {
  const vm::Hole& hole = scene.program().holes[holeIndex(scene.program(), binding.hole, binding.origin)];
  const std::string what = fmt::format("the binding of `{}`", binding.hole);
  if (binding.callback) return sim::batchDecider(hole, binding.callback);
  if (binding.policy.empty() && !policy::namesPolicyFile(binding.action, hole.actions, binding.folder)) {
    recordInput(what, mixText(0, binding.action));
    if (const auto action = policy::fixedAction(binding.action, hole))
      return std::make_shared<vm::FixedAction>(*action);
    if (hole.continuous) {
      throw Error(fmt::format("the hole `{}` has no actions, and there is no file `{}`", hole.name, binding.action),
                  binding.origin, "give `default`, or a policy file");
    }
    failToFind(binding.action, hole.actions, fmt::format("the hole `{}`", binding.hole), "action", binding.origin);
  }
  const std::filesystem::path file = binding.file();
  const std::string json =
      binding.policyText ? *binding.policyText : io::readText(file, policy::maxPolicyBytes, "policy", binding.origin);
  recordInput(what, mixFile(0, json));
  return makeDecider(checkedPolicy(policy::parsePolicies(json, file.string()), file.string(), scene, hole, monitor));
}

void EpisodeRunner::recordInput(const std::string& what, std::uint64_t digest) { inputs_[what] = digestText(digest); }

policy::Deciders EpisodeRunner::decidersOf(const Episode& episode) const {
  const CompiledScene& scene = scenes_[episode.scene];
  policy::Deciders deciders = scene.deciders;
  for (std::size_t i = 0; i < episode.deciders.size(); ++i) {
    const auto hole = scene.scored.program().findHole(holeNames_[i]);
    if (hole && episode.deciders[i]) deciders[*hole] = episode.deciders[i];
  }
  return deciders;
}

sim::Simulation EpisodeRunner::start(const Episode& episode, unsigned threads) const {
  return scenes_[episode.scene].scored.start(episode.seed, decidersOf(episode), threads);
}

double EpisodeRunner::play(const Episode& episode) const {
  const CompiledScene& scene = scenes_[episode.scene];
  try {
    return scene.scored.play(episode.seed, decidersOf(episode), [&](const Period& period) {
      poll_();
      if (episode.afterPeriod) episode.afterPeriod(period);
    });
  } catch (const Error& error) {
    throw inEpisode(error, episode.scene, episode.seed);
  }
}

Error EpisodeRunner::inEpisode(const Error& error, std::size_t scene, std::uint64_t seed) const {
  Diagnostic fault = error.diagnostic();
  fault.notes.push_back({.message = fmt::format("in an episode of `{}` with the seed {}", scenes_[scene].name, seed)});
  return Error(std::move(fault));
}

std::vector<std::string> EpisodeRunner::sceneNames() const { return namesOf(scenes_); }

const vm::Hole& EpisodeRunner::holeIn(std::size_t scene, const std::string& name) const {
  return program(scene).holes[holeIndex(program(scene), name, holeOrigin_)];
}

std::vector<vm::Hole> EpisodeRunner::holes() const {
  std::vector<vm::Hole> holes;
  holes.reserve(holeNames_.size());
  for (const std::string& name : holeNames_) holes.push_back(holeIn(0, name));
  return holes;
}

policy::Deciders EpisodeRunner::boundDeciders(std::size_t scene) const {
  policy::Deciders bound;
  for (const std::string& name : holeNames_) {
    const auto hole = program(scene).findHole(name);
    bound.push_back(hole ? scenes_[scene].deciders[*hole] : nullptr);
  }
  return bound;
}

std::vector<policy::Policy> EpisodeRunner::blankPolicies() const {
  std::map<std::string, Value> params;
  for (const vm::Param& param : program(0).params) params.emplace(param.name, param.value);
  std::optional<double> period = scenario(0).rounds.period;
  // A policy is not tied to a param or a period that varied in training.
  for (std::size_t scene = 1; scene < sceneCount(); ++scene) {
    if (period != scenario(scene).rounds.period) period.reset();
    for (const vm::Param& param : program(scene).params) {
      if (params.contains(param.name) && params.at(param.name) != param.value) params.erase(param.name);
    }
  }
  for (std::size_t scene = 0; scene < sceneCount(); ++scene) {
    if (scenario(scene).varies("rounds.period")) period.reset();
    std::erase_if(params, [&](const auto& param) { return scenario(scene).varies("params." + param.first); });
  }
  std::vector<policy::Policy> policies;
  for (const vm::Hole& hole : holes()) {
    policy::Policy& blank = policies.emplace_back(policy::blankPolicy(hole));
    blank.params = params;
    blank.period = period;
    // A sensor's type, and so an observation's, is for each scenario to decide.
    for (std::size_t scene = 1; scene < sceneCount(); ++scene) {
      policy::policyFor(holeIn(scene, hole.name), {&blank, 1}, scenario(scene).name);
    }
  }
  return policies;
}

std::vector<policy::Policy> EpisodeRunner::policiesIn(const PolicyFile& file, const Monitor& monitor) const {
  const std::vector<policy::Policy> all = policy::parsePolicies(file.json, file.name);
  std::vector<policy::Policy> policies;
  for (const std::string& name : holeNames_) {
    for (std::size_t scene = 0; scene < sceneCount(); ++scene) {
      const policy::Policy& found = checkedPolicy(all, file.name, scenes_[scene].scored, holeIn(scene, name), monitor);
      if (scene == 0) policies.push_back(found);
    }
  }
  return policies;
}

}  // namespace shoal::learn
