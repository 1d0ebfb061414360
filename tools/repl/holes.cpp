// The commands that bind holes and train them.

#include <fmt/format.h>

#include <algorithm>

#include "io/columns.hpp"
#include "io/usage.hpp"
#include "learn/experiment/learner_keys.hpp"
#include "policy/policy.hpp"
#include "sim/scenario/variation.hpp"
#include "tools/repl/shell.hpp"
#include "tools/shared/inputs.hpp"
#include "tools/shared/monitor.hpp"

namespace shoal::repl {
namespace {

constexpr std::size_t defaultEpisodes = 200;
constexpr std::size_t comparedEpisodes = 20;

/// The session's scenario as the one scene of an experiment. `settings` has the keys of `[learner]`, `policy` and
/// `score`.
learn::Experiment experimentOn(sim::Scenario scenario, const std::string& hole, io::Setting settings) {
  learn::Experiment experiment{.name = std::string(typedName), .hole = hole, .seed = scenario.seed};
  if (const io::Setting* score = settings.find("score")) {
    experiment.score = {.metric = score->text(), .origin = score->location()};
    settings.erase("score");
  } else {
    sim::amend(scenario, [](sim::Scenario& drawn) {
      if (drawn.metrics.empty()) drawn.metrics.push_back({.name = "nothing", .value = {.text = "0"}});
    });
    experiment.score.metric = scenario.metrics.front().name;
  }
  const io::Setting model = settings.table("policy");
  settings.erase("policy");
  experiment.learner = learn::readLearner(settings, 1);
  learn::readModel(model, experiment.learner);
  if (settings.find("episodes") == nullptr) experiment.learner.episodes = defaultEpisodes;
  experiment.training.scenes = {{"scenario", std::move(scenario)}};
  experiment.evaluationEpisodes = comparedEpisodes;
  return experiment;
}

/// The rest of the command: `KEY=VALUE`, any number of times.
io::Setting readSettings(Arguments& arguments) {
  io::Setting settings;
  while (!arguments.atEnd()) {
    std::string assignment = arguments.token("");
    if (assignment.find('=') == std::string::npos) arguments.fail("expected KEY=VALUE, as in `episodes=500`");
    settings.apply(assignment.starts_with("learner.") ? assignment.substr(assignment.find('.') + 1) : assignment);
  }
  return settings;
}

/// Makes the hole's default a baseline, and prints how it and the policy score on seeds that training never saw.
void compareWithDefault(learn::Experiment& experiment, const vm::Hole& hole, const std::string& policy) {
  const std::string usual = hole.continuous ? "default" : hole.actions.front();
  learn::Setup unlearned = experiment.evaluation;
  unlearned.bindings.push_back({.hole = hole.name, .action = usual});
  experiment.baselines.push_back({usual, std::move(unlearned)});
  const learn::Evaluation evaluation =
      learn::evaluate(experiment, {.policy = learn::PolicyFile{"policy", policy}, .threads = 0});
  io::print(fmt::format("{} on {} unseen seeds: {} with the policy, {} with `{}` alone\n", printable(evaluation.score),
                        comparedEpisodes, io::shortNum(evaluation.contenders.front().total.mean.value, 4),
                        io::shortNum(evaluation.contenders.back().total.mean.value, 4), usual));
}

}  // namespace

const vm::Hole& Shell::readHole(Arguments& arguments) const {
  const vm::Program& program = *session_.live().program;
  const std::string name = arguments.word("a hole's name");
  if (const auto hole = program.findHole(name)) return program.holes[*hole];
  std::vector<std::string> names;
  for (const vm::Hole& hole : program.holes) names.push_back(hole.name);
  arguments.fail(
      fmt::format("the program reaches no hole `{}`", name),
      names.empty() ? "define a val that calls it" : fmt::format("it reaches `{}`", fmt::join(names, "`, `")));
}

void Shell::bind(Arguments& arguments) {
  const vm::Program& program = *session_.live().program;
  if (arguments.atEnd()) {
    if (program.holes.empty()) io::print("the program reaches no hole\n");
    for (const vm::Hole& hole : program.holes) {
      io::print(fmt::format("{}, {}; {}\n", hole.name, session_.bindingText(hole),
                            hole.continuous ? "it chooses " + hole.continuous->name
                                            : fmt::format("its actions are {}", fmt::join(hole.actions, ", "))));
    }
    return;
  }
  const vm::Hole& hole = readHole(arguments);
  if (!arguments.skip("=")) arguments.fail("expected `=` after the hole's name");
  if (arguments.atEnd()) {
    session_.unbind(hole.name);
    return;
  }
  const std::string choice = arguments.rest("an action or a policy file");
  try {
    const tools::Binding loaded =
        tools::loadBinding(program, program.findHole(hole.name).value(), choice, session_.scenario().rounds.period,
                           tools::PolicyFiles::Replaceable);
    session_.bind({hole, choice, loaded.decider});
  } catch (const io::UsageError&) {
    arguments.fail(fmt::format("the hole `{}` has no action `{}`", hole.name, choice),
                   hole.continuous
                       ? "give `default`, or a policy file"
                       : fmt::format("give one of `{}`, or a policy file", fmt::join(hole.actions, "`, `")));
  }
}

void Shell::train(Arguments& arguments) {
  const vm::Program& program = *session_.live().program;
  if (program.holes.empty()) arguments.fail("the program reaches no hole", "define a val that calls one");
  Arguments peek = arguments;
  const bool isNamed = program.holes.size() != 1 || (!peek.atEnd() && peek.token("").find('=') == std::string::npos);
  const vm::Hole hole = isNamed ? readHole(arguments) : program.holes.front();
  io::Setting settings = readSettings(arguments);

  const bool isScored = !session_.scenario().metrics.empty();
  sim::Scenario scenario = session_.changedScenario();
  std::erase_if(scenario.params, [&](const sim::NamedValue& param) {
    return std::ranges::find(program.params, param.name, &vm::Param::name) == program.params.end();
  });
  learn::Experiment experiment = experimentOn(std::move(scenario), hole.name, std::move(settings));
  const learn::LearnerSettings learner = learn::settledLearner(experiment, {&hole, 1});
  if (!isScored && (learner.isSearch() || learner.readsScoreAsReward())) {
    throw Error(fmt::format("{} needs a score, but the scenario has no metric",
                            learner.algorithm == learn::LearnerSettings::Algorithm::CrossEntropy
                                ? "cross-entropy search"
                                : "this training"));
  }
  // Not a name of a file: diagnostics count the lines of what `:save` would write.
  experiment.training.program = "session";
  experiment.training.programText = programText(std::filesystem::current_path());
  for (const auto& [name, binding] : session_.bindings()) {
    if (name == hole.name || !program.findHole(name)) continue;
    learn::Binding other{.hole = name, .action = binding.choice, .policyText = binding.policy};
    if (binding.policy) other.policy = binding.choice;
    experiment.training.bindings.push_back(std::move(other));
  }
  experiment.evaluation = experiment.training;

  tools::ConsoleMonitor monitor;
  const auto training = learn::train(experiment, {.threads = 0, .monitor = monitor.hooks(), .stop = wasInterrupted});
  monitor.clear();
  if (!training) throw Interrupted();
  session_.bind(
      {hole, "the trained policy", policy::loadPolicy(training->policy, hole, "the trained policy"), training->policy});
  const learn::TrainingStep& last = training->steps.back();
  io::print(fmt::format("trained `{}` by {} on {}, {}and bound it\n", hole.name, training->algorithm,
                        io::counted(last.episodes, "episode"),
                        training->learnedTables ? fmt::format("met {}, ", io::counted(last.states, "state")) : ""));
  if (isScored) compareWithDefault(experiment, hole, training->policy);
  policy_ = training->policy;
}

}  // namespace shoal::repl
