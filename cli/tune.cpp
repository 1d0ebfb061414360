#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/frame/experiments.hpp"
#include "cli/frame/outputs.hpp"
#include "io/columns.hpp"
#include "learn/tuning_text.hpp"

namespace shoal::cli {
namespace {

/// Ends with the lines to paste into the experiment.
std::string tuningSummary(const learn::Tuning& tuning) {
  std::string text =
      fmt::format("tuned {} on {}\n{} on validation seeds: {} before, {} after\n\n[params]\n",
                  io::counted(tuning.params.size(), "param"), io::counted(tuning.episodes, "episode"),
                  printable(tuning.metric), io::shortNum(tuning.startScore, 4), io::shortNum(tuning.score, 4));
  return text + learn::tunedParamsToml(tuning);
}

class Tune final : public Command {
 public:
  void declare(Options& options) override {
    experiment_.declareInputs(options);
    experiment_.declareSeed(options, "seed", "Override the seed of the search");
    declareFormat(options, experiment_.format);
  }

  int run() override {
    const learn::Experiment experiment = learn::loadExperiment(experiment_.file, experiment_.overrides);
    tools::ConsoleMonitor monitor;
    const auto tuning = learn::tune(experiment, {.threads = experiment_.threads, .monitor = monitor.hooks()});
    monitor.clear();
    if (!tuning) return exitInterrupted;
    if (experiment_.format == "table") io::print(tuningSummary(*tuning));
    if (experiment_.format == "csv") io::print(learn::tuningCsv(*tuning));
    if (experiment_.format == "json") io::print(learn::tuningJson(*tuning));
    return 0;
  }

 private:
  ExperimentOptions experiment_;
};

}  // namespace

CommandEntry tuneCommand() {
  return {"tune", "Search the params that have a range for the lowest score",
          "shoal tune experiment.toml\n"
          "shoal tune experiment.toml --set learner.episodes=5000 --format json",
          std::make_unique<Tune>()};
}

}  // namespace shoal::cli
