#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/frame/experiments.hpp"
#include "io/columns.hpp"
#include "io/files.hpp"
#include "learn/results_text.hpp"
#include "tools/report/comparison.hpp"
#include "tools/report/learning.hpp"

namespace shoal::cli {
namespace {

constexpr std::size_t settingsShown = 10;

std::string table(const learn::Sweep& sweep, const std::filesystem::path& folder) {
  std::vector<std::vector<std::string>> rows{{"setting"}};
  for (const std::string& key : sweep.keys) rows[0].push_back(printable(key));
  rows[0].insert(rows[0].end(), {printable(sweep.score), "95% interval"});
  const std::vector<std::size_t> ranking = learn::ranking(sweep);
  for (const std::size_t number : std::span(ranking).first(std::min(ranking.size(), settingsShown))) {
    const learn::Sweep::Setting& setting = sweep.settings[number];
    std::vector<std::string>& row = rows.emplace_back(1, std::to_string(number + 1));
    for (const std::string& value : setting.values) row.push_back(printable(value));
    row.insert(row.end(), {io::shortNum(setting.total.value, 4), intervalText(setting.total, 4)});
  }

  std::string text = fmt::format("the best {} of {}", rows.size() - 1, io::counted(sweep.settings.size(), "setting"));
  if (sweep.reused > 0) text += fmt::format(" ({} already finished)", sweep.reused);
  const std::string tie = report::tieNote(sweep);
  if (!tie.empty()) text += "; " + tie;
  text += fmt::format("\n\n{}\nwrote {}\n", io::alignColumns(rows, "r"), printable((folder / "results.csv").string()));
  if (sweep.settings[sweep.best].policy.empty()) return text;
  return text + fmt::format("{} is {}; these scores chose it, so measure it with `shoal eval`\n",
                            tie.empty() ? "the best policy" : "the first of the tied policies",
                            printable((folder / "best.json").string()));
}

class Sweep final : public Command {
 public:
  void declare(Options& options) override {
    options
        .add("-o,--output", "FOLDER", "Where to keep the results; settings that it already holds are skipped",
             into(folder_))
        .required();
    experiment_.declare(options);
    experiment_.declareSeed(options, "seed", "Override the seed of training");
  }

  int run() override {
    tools::ConsoleMonitor monitor;
    const std::optional<learn::Sweep> sweep = learn::sweep(
        experiment_.file, experiment_.overrides,
        {.folder = folder_, .threads = experiment_.threads, .monitor = monitor.hooks(), .joinCluster = true});
    monitor.clear();
    if (!sweep) return 0;

    // Not checked beforehand: it may lie in the folder, and if it fails, a second run has nothing else left to do.
    if (!experiment_.report.empty()) {
      experiment_.checkOutputs({});
      io::writeFile(experiment_.report, report::sweepReport({experiment_.file, experiment_.overrides}, *sweep));
    }
    if (experiment_.format == "table") io::print(table(*sweep, folder_));
    if (experiment_.format == "csv") io::print(learn::sweepCsv(*sweep));
    if (experiment_.format == "json") io::print(learn::sweepJson(*sweep));
    return 0;
  }

 private:
  ExperimentOptions experiment_;
  std::string folder_;
};

}  // namespace

CommandEntry sweepCommand() {
  return {"sweep", "Train and score a grid of settings, on all cores or under mpirun",
          "shoal sweep examples/rising/rep.toml -o search\n"
          "mpirun -n 8 shoal sweep examples/rising/rep.toml -o search",
          std::make_unique<Sweep>()};
}

}  // namespace shoal::cli
