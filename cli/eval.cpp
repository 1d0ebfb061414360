#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/frame/experiments.hpp"
#include "cli/frame/outputs.hpp"
#include "io/columns.hpp"
#include "io/files.hpp"
#include "learn/results_text.hpp"
#include "tools/report/comparison.hpp"
#include "tools/report/learning.hpp"

namespace shoal::cli {
namespace {

using learn::Evaluation;
using Row = std::vector<std::string>;

/// Calls `visit` with each contender's outcome in each scenario, and then in the total of several.
template <typename Visit>
void forEachOutcome(const Evaluation& evaluation, Visit visit) {
  const std::size_t scenarios = evaluation.scenarios.size();
  for (std::size_t scenario = 0; scenario < scenarios; ++scenario) {
    for (const Evaluation::Contender& contender : evaluation.contenders) {
      visit(printable(evaluation.scenarios[scenario]), contender, contender.byScenario[scenario]);
    }
  }
  for (const Evaluation::Contender& contender : evaluation.contenders) {
    if (scenarios > 1) visit("total", contender, contender.total);
  }
}

std::string scoreTable(const Evaluation& evaluation, const report::Comparisons& comparisons) {
  std::vector<Row> rows{
      {"scenario", "contender", "mean", "95% interval", comparisons.heading(), "95% interval", "unseen states"}};
  forEachOutcome(evaluation, [&](const std::string& scenario, const auto& contender, const auto& outcome) {
    const std::optional<learn::Estimate> figure = comparisons.figure(contender, outcome);
    const double unseen =
        100 * static_cast<double>(outcome.unseen) / static_cast<double>(std::max<std::uint64_t>(outcome.decisions, 1));
    rows.push_back({scenario, printable(contender.name),
                    outcome.scores.empty() ? "-" : io::shortNum(outcome.mean.value, 4), intervalText(outcome.mean, 4),
                    figure ? io::shortNum(figure->value, 3) : "-", figure ? intervalText(*figure, 3) : "-",
                    outcome.decisions > 0 ? io::shortNum(unseen, 2) + "%" : "-"});
  });
  // Only a table has states to miss.
  if (std::ranges::none_of(evaluation.contenders, [](const auto& each) { return each.total.decisions > 0; })) {
    for (Row& row : rows) row.pop_back();
  }
  if (evaluation.contenders.size() == 1) {
    for (Row& row : rows) row.erase(row.begin() + 4, row.begin() + 6);  // There is nothing to compare it with.
  }
  return io::alignColumns(rows, "llr");
}

/// Empty if the score is the only metric.
std::string metricTable(const Evaluation& evaluation) {
  std::vector<Row> rows;
  forEachOutcome(evaluation, [&](const std::string& scenario, const auto& contender, const auto& outcome) {
    for (const Evaluation::Metric& metric : outcome.metrics) {
      if (metric.name == evaluation.score) continue;
      rows.push_back({printable(metric.name), scenario, printable(contender.name), io::shortNum(metric.mean.value, 4),
                      intervalText(metric.mean, 4)});
    }
  });
  if (rows.empty()) return {};
  std::ranges::stable_sort(rows, {}, [](const Row& row) -> const std::string& { return row.front(); });
  rows.insert(rows.begin(), {"metric", "scenario", "contender", "mean", "95% interval"});
  return "\nthe other metrics, summed over the same periods\n\n" + io::alignColumns(rows, "lllr");
}

std::string table(const Evaluation& evaluation) {
  const report::Comparisons comparisons(evaluation);
  const std::size_t episodes = evaluation.contenders.front().total.scores.size();
  std::string text = fmt::format("{} on the same {}; lower is better\n\n{}", printable(evaluation.score),
                                 io::counted(episodes, evaluation.tuning ? "tuning episode" : "episode"),
                                 scoreTable(evaluation, comparisons));
  if (evaluation.contenders.size() > 1) text += fmt::format("\n{}\n", fmt::join(comparisons.verdicts(), "\n"));
  for (const std::string& note : report::tuningNotes(evaluation)) text += note + '\n';
  return text + metricTable(evaluation);
}

class Eval final : public Command {
 public:
  void declare(Options& options) override {
    options.add("--policy", "FILE", "The policy to compare (default: the one shipped with a library hole)",
                into(policy_));
    options.add("--against", "NAME", "Compare every contender with this one, such as a baseline", into(against_));
    experiment_.declare(options);
    experiment_.declareSeed(options, "evaluation.seed", "Take another set of unseen episodes");
    options.flag("--tuning", "Use the episodes that `sweep` chooses on, and leave the final ones unseen", tuning_);
    options.add("--scores", "FILE.csv", "Write each episode's seed and score", outputInto(scores_, ".csv"));
    options.add("--curves", "FILE.csv", "Write each metric over time, as the mean over the episodes",
                outputInto(curves_, ".csv"));
  }

  int run() override {
    const learn::Experiment experiment = learn::loadExperiment(experiment_.file, experiment_.overrides);
    experiment_.checkOutputs({scores_, curves_});
    tools::ConsoleMonitor monitor;
    learn::EvaluationOptions options{
        .threads = experiment_.threads,
        .monitor = monitor.hooks(),
        .keepCurves = !curves_.empty() || !experiment_.report.empty(),
        .tuning = tuning_,
        .keepMetrics = experiment_.format == "table" || experiment_.format == "json" || !experiment_.report.empty(),
        .against = against_};
    if (!policy_.empty()) options.policy = {policy_, io::readText(policy_, policy::maxPolicyBytes, "policy")};
    const Evaluation evaluation = learn::evaluate(experiment, options);
    monitor.clear();

    if (!scores_.empty()) io::writeFile(scores_, learn::scoresCsv(evaluation));
    if (!curves_.empty()) io::writeFile(curves_, learn::curvesCsv(evaluation));
    if (!experiment_.report.empty()) {
      io::writeFile(experiment_.report,
                    report::evaluationReport({experiment_.file, experiment_.overrides}, evaluation, options.policy));
    }
    if (experiment_.format == "table") io::print(table(evaluation));
    if (experiment_.format == "csv") io::print(learn::summaryCsv(evaluation));
    if (experiment_.format == "json") io::print(learn::evaluationJson(evaluation));
    return 0;
  }

 private:
  ExperimentOptions experiment_;
  std::string policy_;
  std::string against_;
  std::string scores_;
  std::string curves_;
  bool tuning_ = false;
};

}  // namespace

CommandEntry evalCommand() {
  return {"eval", "Compare a policy with baselines, on seeds that training never saw",
          "shoal eval examples/rising/share.toml --policy policy.json\n"
          "shoal eval experiment.toml --policy policy.json --against rule --set network.loss=0.1 --format csv",
          std::make_unique<Eval>()};
}

}  // namespace shoal::cli
