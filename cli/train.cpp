#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/frame/experiments.hpp"
#include "cli/frame/outputs.hpp"
#include "io/columns.hpp"
#include "io/files.hpp"
#include "io/usage.hpp"
#include "learn/results_text.hpp"
#include "policy/learners/ranking.hpp"
#include "tools/report/learning.hpp"

namespace shoal::cli {
namespace {

std::string meanScore(std::span<const learn::TrainingStep> steps) {
  double sum = 0;
  for (const learn::TrainingStep& step : steps) sum += step.score;
  return io::shortNum(sum / static_cast<double>(steps.size()), 4);
}

std::string tableSummary(const learn::Training& training) {
  const std::span steps(training.steps);
  // Whole turns through the scenarios, so that both ends have the same mix of them.
  const std::size_t turn = steps.front().scenario ? training.scenarios.size() : 1;
  const std::size_t end = std::min(steps.size(), std::max<std::size_t>(steps.size() / 10 / turn, 1) * turn);
  return fmt::format("trained `{}` by {} on {}, and met {}\n{} while exploring: {} at first, {} at last\n",
                     printable(training.hole), training.algorithm, io::counted(steps.back().episodes, "episode"),
                     io::counted(steps.back().states, "state"), printable(training.score), meanScore(steps.first(end)),
                     meanScore(steps.last(end)));
}

std::string networkSummary(const learn::Training& training) {
  return fmt::format(
      "trained `{}` by {} on {}, and kept the policy of episode {}\n"
      "{} on validation seeds: {} with the default, {} with the policy\n",
      printable(training.hole), training.algorithm, io::counted(training.steps.back().episodes, "episode"),
      training.validations[training.kept].episodes, printable(training.score), io::shortNum(training.defaultScore, 4),
      io::shortNum(training.keptScore(), 4));
}

std::string seedsSummary(const learn::Training& training) {
  if (training.seeds.size() < 2) return "";
  std::vector<double> scores;
  scores.reserve(training.seeds.size());
  for (const learn::SeedScore& seed : training.seeds) scores.push_back(seed.score);
  const std::vector<std::size_t> ranking = policy::lowestFirst(scores);
  const double median = (scores[ranking[(ranking.size() - 1) / 2]] + scores[ranking[ranking.size() / 2]]) / 2;
  return fmt::format("{} seeds: {} on validation seeds from {} to {}, median {}; the best is seed {}\n", scores.size(),
                     printable(training.score), io::shortNum(scores[ranking.front()], 4),
                     io::shortNum(scores[ranking.back()], 4), io::shortNum(median, 4), training.seed);
}

std::string summary(const learn::Training& training, const std::string& file) {
  return fmt::format("{}{}wrote {}\n", seedsSummary(training),
                     training.learnedTables ? tableSummary(training) : networkSummary(training), printable(file));
}

class Train final : public Command {
 public:
  void declare(Options& options) override {
    options.add("-o,--output", "POLICY.json", "Where to write the policy", outputInto(output_, ".json")).required();
    experiment_.declare(options);
    experiment_.declareSeed(options, "seed", "Override the seed of training");
    options.add("--seeds", "N", "Train with N seeds, and keep the policy that is best on the validation seeds",
                wholeInto(seeds_, 1, 1000));
    options.add("--from", "POLICY.json", "Start from a trained policy",
                [this](const std::string& file) { from_ = file; });
    options.flag("--resume", "Go on from POLICY.json.checkpoint, where an unfinished run saved its work", resume_);
    options.add("--checkpoint-every", "SECONDS", "How often to save the checkpoint (default: 5)",
                positiveInto(checkpointEvery_));
    options.add("--tables", "FILE.csv", "Write the learner's table as it stood after each episode",
                outputInto(tables_, ".csv"));
  }

  int run() override {
    const learn::Experiment experiment = learn::loadExperiment(experiment_.file, experiment_.overrides);
    for (const std::string& hole : experiment_.boundHoles) {
      if (std::ranges::count(experiment.holes(), hole) == 0) continue;
      throw io::UsageError(
          fmt::format("--bind: `{}` is the hole in training; to start from a policy, use `--from POLICY.json`", hole));
    }
    experiment_.checkOutputs({output_, checkpoint(), tables_});
    tools::ConsoleMonitor monitor;
    const learn::TrainingOptions options = trainingOptions(monitor.hooks());
    io::catchInterrupts();
    const std::optional<learn::Training> training = learn::train(experiment, options);
    monitor.clear();
    if (!training) {
      io::tell(options.checkpoint.empty() ? "stopped\n" : "stopped; run the same command with `--resume` to go on\n");
      return exitInterrupted;
    }

    io::writeFile(output_, training->policy);
    if (!tables_.empty()) io::writeFile(tables_, training->tables);
    if (!experiment_.report.empty()) {
      io::writeFile(experiment_.report, report::trainingReport({experiment_.file, experiment_.overrides}, *training));
    }
    for (std::size_t index = 0; index < options.seeds && !options.checkpoint.empty(); ++index) {
      std::filesystem::remove(learn::checkpointOfSeed(options.checkpoint, index));
    }
    if (experiment_.format == "table") io::print(summary(*training, output_));
    if (experiment_.format == "csv") io::print(learn::stepsCsv(*training));
    if (experiment_.format == "json") io::print(learn::trainingJson(*training));
    return 0;
  }

 private:
  /// Empty for a pipe or a device, which has no folder to keep one in.
  std::string checkpoint() const { return io::isStream(output_) ? "" : output_ + ".checkpoint"; }

  learn::TrainingOptions trainingOptions(learn::Monitor monitor) const {
    learn::TrainingOptions options{.threads = experiment_.threads,
                                   .monitor = std::move(monitor),
                                   .keepTables = !tables_.empty(),
                                   .resume = resume_,
                                   .stop = io::interrupted,
                                   .seeds = seeds_.value_or(1)};
    if (from_) options.from = {*from_, io::readText(*from_, policy::maxPolicyBytes, "policy")};
    options.checkpoint = checkpoint();
    if (checkpointEvery_) options.checkpointEvery = std::chrono::duration<double>(*checkpointEvery_);
    if (!resume_ && std::filesystem::exists(options.checkpoint)) {
      io::tell(Diagnostic{.severity = Diagnostic::Severity::Warning,
                          .message = "training starts from the beginning, and will replace this checkpoint",
                          .location = {.file = options.checkpoint.string()},
                          .hint = "`--resume` would go on from it"});
    }
    return options;
  }

  ExperimentOptions experiment_;
  std::string output_;
  std::string tables_;
  std::optional<std::string> from_;
  std::optional<std::uint64_t> seeds_;
  bool resume_ = false;
  std::optional<double> checkpointEvery_;
};

}  // namespace

CommandEntry trainCommand() {
  return {"train", "Learn a policy for a hole",
          "shoal train examples/rising/share.toml -o policy.json\n"
          "shoal train experiment.toml -o policy.json --seed 2 --set learner.episodes=5000 --resume",
          std::make_unique<Train>()};
}

}  // namespace shoal::cli
