#include "tools/report/learning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "io/columns.hpp"
#include "learn/statistics.hpp"
#include "tools/report/colours.hpp"
#include "tools/report/comparison.hpp"
#include "tools/report/page.hpp"
#include "tools/report/policy_view.hpp"

namespace shoal::report {
namespace {

using Points = std::vector<LineChart::Point>;

constexpr std::size_t mostCurvePoints = 200;
constexpr std::size_t settingsCharted = 10;

/// Under its heading stands all that the command changed in the experiment.
Page experimentPage(std::string_view verb, const ExperimentSource& experiment, Facts facts) {
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  if (!experiment.overrides.empty()) facts.emplace_back("Set", fmt::to_string(fmt::join(experiment.overrides, ", ")));
  return {fmt::format("{} {}", verb, std::filesystem::path(experiment.file).filename().string()), facts};
}

std::string percentage(double share) { return io::shortNum(100 * share, 3) + '%'; }

BarChart::Bar barOf(std::string name, const learn::Estimate& estimate) {
  return {std::move(name), estimate.value, Interval{estimate.low, estimate.high}};
}

std::string scoreLabel(const std::string& metric) { return fmt::format("{}, summed (lower is better)", metric); }

/// NaN is the worst score.
bool isBetter(double score, double other) { return score < other || (std::isnan(other) && !std::isnan(score)); }

/// One point for each `window` of them: their mean, in a band of their range.
Points averaged(const Points& points, std::size_t window) {
  if (window == 1) return points;
  Points means;
  for (std::size_t start = 0; start < points.size(); start += window) {
    NumRange xs;
    NumRange ys;
    for (const auto& point : std::span(points).subspan(start, std::min(window, points.size() - start))) {
      xs.add(point.x);
      ys.add(point.y);
    }
    means.push_back({xs.mean, ys.count > 0 ? ys.mean : std::nan(""), Interval{ys.low, ys.high}});
  }
  return means;
}

/// A line for each scenario, or one for all the steps.
template <typename Measure>
LineChart curves(const learn::Training& training, bool byScenario, std::size_t window, Measure measure) {
  std::vector<LineChart::Line> lines;
  for (const std::string& scenario : training.scenarios) lines.push_back({scenario});
  lines.emplace_back();
  for (const learn::TrainingStep& step : training.steps) {
    LineChart::Line& line = byScenario && step.scenario ? lines.at(*step.scenario) : lines.back();
    line.points.push_back({static_cast<double>(step.episodes), static_cast<double>(step.*measure)});
  }
  std::erase_if(lines, [](const auto& line) { return line.points.empty(); });
  for (auto& line : lines) line.points = averaged(line.points, window);
  return {std::move(lines)};
}

/// Steps of one episode take the scenarios in turn. A larger step has them all.
std::size_t stepsInTurn(const learn::Training& training) {
  return !training.steps.empty() && training.steps.front().scenario ? training.scenarios.size() : 1;
}

/// The greedy policy beside the episodes that trained it, and the holes' defaults.
Chart validationChart(const learn::Training& training, std::size_t window) {
  // Only whole turns can be compared with a validation, which has all the scenarios.
  const std::size_t turn = stepsInTurn(training);
  LineChart::Line exploring{"exploring"};
  for (const auto& step : std::span(training.steps).first(training.steps.size() / turn * turn)) {
    exploring.points.push_back({static_cast<double>(step.episodes), step.score});
  }
  exploring.points = averaged(exploring.points, window * turn);
  LineChart::Line greedy{"greedy, on validation seeds"};
  for (const auto& [episodes, score] : training.validations)
    greedy.points.push_back({static_cast<double>(episodes), score});
  LineChart::Line untrained{"the default, on those seeds",
                            {{0, training.defaultScore}, {greedy.points.back().x, training.defaultScore}}};
  const double kept = greedy.points.at(training.kept).x;
  return {"Score", "episode", scoreLabel(training.score),
          LineChart{{std::move(greedy), std::move(exploring), std::move(untrained)}, {kept}}};
}

Table scoreTable(const learn::Evaluation& evaluation) {
  const auto& contenders = evaluation.contenders;
  const bool several = evaluation.scenarios.size() > 1;
  Table table{{"contender", several ? "all scenarios" : "score"}};
  if (several) table.header.insert(table.header.end(), evaluation.scenarios.begin(), evaluation.scenarios.end());
  const Comparisons comparisons(evaluation);
  table.header.push_back(comparisons.heading());
  const bool hasTables = std::ranges::any_of(contenders, [](const auto& each) { return each.total.decisions > 0; });
  if (hasTables) table.header.emplace_back("unseen states");
  for (const auto& contender : contenders) {
    auto& row = table.rows.emplace_back(1, Table::Cell{contender.name});
    const auto addScore = [&](const auto& outcomeOf) {
      const learn::Estimate& mean = outcomeOf(contender).mean;
      row.push_back({withInterval(mean), std::ranges::none_of(contenders, [&](const auto& other) {
                       return isBetter(outcomeOf(other).mean.value, mean.value);
                     })});
    };
    addScore([](const auto& whose) -> const auto& { return whose.total; });
    for (std::size_t i = 0; several && i < evaluation.scenarios.size(); ++i) {
      addScore([i](const auto& whose) -> const auto& { return whose.byScenario[i]; });
    }
    const auto& total = contender.total;
    const auto figure = comparisons.figure(contender, total);
    row.push_back({figure ? withInterval(*figure) : ""});
    if (!hasTables) continue;
    row.push_back({total.decisions == 0
                       ? ""
                       : percentage(static_cast<double>(total.unseen) / static_cast<double>(total.decisions))});
  }
  return table;
}

/// A row for each metric in each scenario, and in the total of several; a column for each contender.
Table metricTable(const learn::Evaluation& evaluation) {
  Table table{{"metric", "scenario"}};
  for (const auto& contender : evaluation.contenders) table.header.push_back(contender.name);
  std::map<std::pair<std::string, std::string>, std::size_t> rowOf;
  for (std::size_t column = 2; const auto& contender : evaluation.contenders) {
    const auto add = [&](const std::string& scenario, const learn::Evaluation::Outcome& outcome) {
      for (const auto& metric : outcome.metrics) {
        const auto [row, isNew] = rowOf.emplace(std::pair(metric.name, scenario), table.rows.size());
        if (isNew) {
          table.rows.push_back({Table::Cell{metric.name}, Table::Cell{scenario}});
          table.rows.back().resize(table.header.size());
        }
        table.rows[row->second][column].text = withInterval(metric.mean);
      }
    };
    if (evaluation.scenarios.size() > 1) add("all scenarios", contender.total);
    for (std::size_t i = 0; i < evaluation.scenarios.size(); ++i) add(evaluation.scenarios[i], contender.byScenario[i]);
    ++column;
  }
  return table;
}

/// For each metric, a chart with a line for each contender.
std::vector<Chart> metricCharts(const learn::Evaluation& evaluation, std::size_t scenario) {
  std::vector<Chart> charts;
  for (const auto& contender : evaluation.contenders) {
    for (const auto& curve : contender.byScenario[scenario].curves) {
      auto chart = std::ranges::find(charts, curve.metric, &Chart::y);
      if (chart == charts.end()) {
        chart =
            charts.insert(chart, {curve.metric + " on " + evaluation.scenarios[scenario], "time (s)", curve.metric});
      }
      LineChart::Line line{contender.name};
      for (std::size_t i = 0; i < curve.times.size(); ++i) line.points.push_back({curve.times[i], curve.values[i]});
      std::get<LineChart>(chart->data).lines.push_back(std::move(line));
    }
  }
  return charts;
}

Chart settingBoxes(const learn::Sweep& sweep, std::size_t key) {
  BoxChart chart;
  for (const auto& setting : sweep.settings) {
    const std::string name = setting.values[key].empty() ? "not set" : setting.values[key];
    auto box = std::ranges::find(chart.boxes, name, &BoxChart::Box::name);
    if (box == chart.boxes.end()) box = chart.boxes.insert(box, {name});
    box->values.push_back(setting.total.value);
  }
  return {sweep.keys[key], "", scoreLabel(sweep.score), std::move(chart)};
}

std::string settingName(const learn::Sweep& sweep, const learn::Sweep::Setting& setting) {
  std::vector<std::string> assignments;
  for (std::size_t key = 0; key < sweep.keys.size(); ++key) {
    if (!setting.values[key].empty()) assignments.push_back(sweep.keys[key] + '=' + setting.values[key]);
  }
  return assignments.empty() ? "no key set" : fmt::to_string(fmt::join(assignments, ", "));
}

}  // namespace

std::string trainingReport(const ExperimentSource& experiment, const learn::Training& training) {
  const std::size_t episodes = training.steps.empty() ? 0 : training.steps.back().episodes;
  Page page = experimentPage("Training", experiment,
                             {{"Hole", training.hole},
                              {"Learner", training.algorithm},
                              {"Episodes", std::to_string(episodes)},
                              {"Seed", std::to_string(training.seed)}});
  using Step = learn::TrainingStep;
  const std::size_t window = training.steps.size() / stepsInTurn(training) / (mostCurvePoints + 1) + 1;
  std::vector<Chart> charts;
  if (stepsInTurn(training) > 1) {
    charts.push_back({"Exploring score by scenario", "episode", scoreLabel(training.score),
                      curves(training, true, window, &Step::score)});
  }
  charts.push_back(validationChart(training, window));
  const bool hasRewards =
      std::ranges::any_of(training.steps, [](const Step& step) { return !std::isnan(step.reward); });
  if (hasRewards)
    charts.push_back({"Reward", "episode", "mean over decisions", curves(training, true, window, &Step::reward)});
  if (training.learnedTables) {
    if (hasRewards) charts.push_back({"Exploration", "episode", "epsilon", curves(training, false, 1, &Step::epsilon)});
    charts.push_back({"States met", "episode", "states", curves(training, false, 1, &Step::states)});
  }
  page.heading("Learning curves");
  page.paragraph(
      fmt::format("The policy is that of episode {}, at the dashed rule. On the validation seeds it scores {}, "
                  "and the default {}. For a figure on new seeds, use shoal eval.",
                  training.validations.at(training.kept).episodes, io::shortNum(training.keptScore(), 4),
                  io::shortNum(training.defaultScore, 4)));
  if (training.seeds.size() > 1) {
    BarChart seeds;
    for (const auto& [seed, score] : training.seeds) seeds.bars.push_back({fmt::format("seed {}", seed), score});
    charts.push_back({"Each training, on the validation seeds", "", scoreLabel(training.score), std::move(seeds)});
  }
  if (window > 1) {
    page.paragraph(
        fmt::format("Thinned: a point of score or reward is the mean of {}, in a band of their range.", window));
  }
  page.charts(charts);
  addPolicies(page, policy::parsePolicies(training.policy, experiment.file));
  return page.html();
}

std::string evaluationReport(const ExperimentSource& experiment, const learn::Evaluation& evaluation,
                             const std::optional<learn::PolicyFile>& policy) {
  const bool hasPolicy = !evaluation.hole.empty() && evaluation.contenders.front().name == "policy";
  const std::string boundPolicy = hasPolicy ? "the one that the experiment or the library binds" : "";
  Page page = experimentPage("Evaluation of", experiment,
                             {{"Hole", evaluation.hole},
                              {"Policy", policy ? policy->name : boundPolicy},
                              {"Score", evaluation.score},
                              {"Episodes", std::to_string(evaluation.contenders.front().total.scores.size())},
                              {"Seed", std::to_string(evaluation.seed)},
                              {"Against", evaluation.against}});
  if (evaluation.tuning) {
    page.paragraph(
        "These are the tuning episodes, on which settings are chosen, so they flatter what was chosen. "
        "Leave out --tuning for a final figure.");
  }
  page.heading("Scores");
  page.paragraph("Means with their 95% intervals. All contenders ran on the same seeds; the lowest mean is marked.");
  page.table(scoreTable(evaluation));
  for (const std::string& verdict : Comparisons(evaluation).verdicts()) page.paragraph(verdict + '.');
  for (const std::string& note : tuningNotes(evaluation)) page.paragraph(note + '.');

  std::vector<Chart> scores;
  std::vector<Chart> metrics;
  for (std::size_t i = 0; i < evaluation.scenarios.size(); ++i) {
    BarChart means;
    BoxChart episodes;
    for (const auto& contender : evaluation.contenders) {
      means.bars.push_back(barOf(contender.name, contender.byScenario[i].mean));
      episodes.boxes.push_back({contender.name, contender.byScenario[i].scores});
    }
    scores.push_back({"Mean on " + evaluation.scenarios[i], "", scoreLabel(evaluation.score), std::move(means)});
    scores.push_back({"Episodes on " + evaluation.scenarios[i], "", scoreLabel(evaluation.score), std::move(episodes)});
    std::ranges::move(metricCharts(evaluation, i), std::back_inserter(metrics));
  }
  page.charts(scores);
  page.heading("Metrics");
  page.paragraph("Each is summed over the same periods as the score.");
  page.table(metricTable(evaluation));
  page.heading("Over time");
  page.paragraph("Each metric's mean over the episodes.");
  page.charts(metrics);
  if (policy) addPolicies(page, policy::parsePolicies(policy->json, policy->name));
  return page.html();
}

std::string sweepReport(const ExperimentSource& experiment, const learn::Sweep& sweep) {
  Page page = experimentPage(
      "Sweep of", experiment,
      {{"Hole", sweep.hole}, {"Score", sweep.score}, {"Settings", std::to_string(sweep.settings.size())}});
  std::vector<Chart> charts;
  charts.reserve(sweep.keys.size() + 1);
  for (std::size_t key = 0; key < sweep.keys.size(); ++key) charts.push_back(settingBoxes(sweep, key));

  const bool several = sweep.scenarios.size() > 1;
  Table table{{"rank"}};
  table.header.insert(table.header.end(), sweep.keys.begin(), sweep.keys.end());
  table.header.emplace_back("score");
  if (several) table.header.insert(table.header.end(), sweep.scenarios.begin(), sweep.scenarios.end());
  const bool hasTables = std::ranges::any_of(sweep.settings, [](const auto& setting) { return setting.states > 0; });
  if (hasTables) table.header.insert(table.header.end(), {"states", "unseen states"});
  BarChart best;
  const std::vector<std::size_t> ranks = learn::ranksOf(sweep);
  std::vector<std::size_t> sharers(ranks.size() + 1);
  for (const std::size_t rank : ranks) ++sharers[rank];
  for (const std::size_t place : learn::ranking(sweep)) {
    const auto& setting = sweep.settings[place];
    auto& row = table.rows.emplace_back();
    row.push_back({std::to_string(ranks[place]) + (sharers[ranks[place]] > 1 ? " (tie)" : "")});
    for (const std::string& value : setting.values) row.push_back({value});
    row.push_back({withInterval(setting.total), ranks[place] == 1 && sharers[1] < ranks.size()});
    for (std::size_t i = 0; several && i < setting.byScenario.size(); ++i) {
      row.push_back({io::shortNum(setting.byScenario[i].value, 4)});
    }
    if (hasTables) row.insert(row.end(), {{std::to_string(setting.states)}, {percentage(setting.unseen)}});
    if (best.bars.size() < settingsCharted) best.bars.push_back(barOf(settingName(sweep, setting), setting.total));
  }
  charts.push_back({"The best settings, with 95% intervals", "", scoreLabel(sweep.score), std::move(best)});

  if (const std::string tie = tieNote(sweep); !tie.empty()) page.paragraph("There is no single winner: " + tie + '.');
  page.heading("What each key does");
  page.paragraph("A box holds the mean scores of all the settings with that value.");
  page.charts(charts);
  page.heading("Settings");
  page.paragraph("The best of many looks better than it is: measure it on new seeds with shoal eval.");
  page.table(table);
  return page.html();
}

}  // namespace shoal::report
