#include "tools/report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "io/files.hpp"
#include "io/tables/table.hpp"
#include "learn/statistics.hpp"
#include "tools/report/chart.hpp"

namespace shoal::report {
namespace {

using RowNumbers = std::vector<std::size_t>;

constexpr std::size_t mostGroups = 200;

/// A table whose columns go by name.
class PlotTable {
 public:
  PlotTable(const std::string& file, std::span<const std::string> columns)
      : file_(file),
        table_(io::parseDelimited(
            std::make_shared<io::Table::File>(io::Table::File{file, io::readText(file, io::maxTableBytes, "table")}),
            columns, std::nullopt)) {}

  const std::string& file() const { return file_; }
  std::size_t rows() const { return table_.rows(); }
  bool has(std::string_view name) const { return table_.findColumn(name).has_value(); }

  const std::string& nameOf(std::size_t column) const { return table_.columns()[column].name; }

  std::size_t column(const std::string& name) const {
    if (const auto found = table_.findColumn(name)) return *found;
    std::vector<std::string> names;
    for (const auto& other : table_.columns()) names.push_back(other.name);
    throw Error(fmt::format("the table has no column `{}`", name), {.file = file_},
                didYouMean(name, names, "its columns are"));
  }

  std::string_view text(std::size_t row, std::size_t column) const { return io::trimmed(table_.text(row, column)); }

  /// Tables that were joined end to end repeat their header.
  bool isHeader(std::size_t row) const {
    std::size_t column = 0;
    return std::ranges::all_of(table_.columns(), [&](const auto& named) { return text(row, column++) == named.name; });
  }

  /// An empty cell or R's NA is no value, and a bool counts as 0 or 1.
  std::optional<double> num(std::size_t row, std::size_t column) const {
    if (const auto found = table_.numOrInfinity(row, column)) return found;
    const std::string word = lowerCase(text(row, column));
    if (word.empty() || word == "na") return std::nullopt;
    if (word == "true" || word == "false") return word == "true" ? 1 : 0;
    if (word == "nan") return std::nan("");
    Diagnostic mismatch = table_.mismatch(row, column, "a number");
    if (!mismatch.hint.empty()) mismatch.hint = "use one decimal mark throughout, and none between thousands";
    throw Error(std::move(mismatch));
  }

  std::optional<double> plainNum(std::size_t row, std::size_t column) const { return table_.num(row, column); }

  double finiteNum(std::size_t row, std::size_t column) const {
    if (const auto found = num(row, column); found && std::isfinite(*found)) return *found;
    throw Error(table_.mismatch(row, column, "a finite number"));
  }

  /// The rows with each value of a column, in the order in which the values first stand. With no column, all rows.
  std::vector<std::pair<std::string, RowNumbers>> split(const RowNumbers& rows, const std::string& name) const {
    if (name.empty()) return {{"", rows}};
    const std::size_t by = column(name);
    std::vector<std::pair<std::string, RowNumbers>> groups;
    std::map<std::string_view, std::size_t> places;
    for (const std::size_t row : rows) {
      const auto [place, isNew] = places.emplace(text(row, by), groups.size());
      if (isNew) groups.emplace_back(place->first, RowNumbers{});
      if (groups.size() > mostGroups) {
        throw Error(fmt::format("the column `{}` has more than {} values, too many to draw apart", name, mostGroups),
                    table_.locate(row, by), "pick some rows with --where");
      }
      groups[place->second].second.push_back(row);
    }
    return groups;
  }

 private:
  std::string file_;
  io::Table table_;
};

/// Which run each row comes from, in a table that `shoal run` or `shoal study` printed. The devices and the times of
/// one run share its luck, and all devices repeat its metrics, so it is the runs that are independent samples.
class Runs {
 public:
  explicit Runs(const PlotTable& data) {
    if (!data.has("time")) return;
    ofStudy_ = !data.has("id") && data.has("seed") && data.column("seed") == 0;
    if (!ofStudy_ && !data.has("id")) return;
    if (data.has("seed")) {
      numberBySeed(data);
    } else if (data.has("x") && data.has("y") && data.has("result")) {
      numberByOrder(data);
    }
  }

  /// Whether the rows had no seed, and were no longer in the order that tells runs apart.
  bool areMixedUp() const { return mixedUp_; }

  bool ofStudy() const { return ofStudy_; }

  /// Whether it is the runs that count as samples among these rows. If not, each row does.
  bool areSamples(const RowNumbers& rows) const {
    return ofStudy_ || (!runOf_.empty() &&
                        std::ranges::any_of(rows, [&](std::size_t row) { return runOf_[row] != runOf_[rows[0]]; }));
  }

  /// The mean of each run. `values` has one for each of `rows`.
  std::vector<double> means(const RowNumbers& rows, std::span<const double> values) const {
    std::vector<double> found;
    for (const auto& [run, own] : byRun(rows, values)) found.push_back(learn::mean(own));
    return found;
  }

  /// Whether all rows of a run have one value, as they do for a metric.
  bool repeat(const RowNumbers& rows, std::span<const double> values) const {
    return std::ranges::all_of(byRun(rows, values), [](const auto& run) {
      return std::ranges::adjacent_find(run.second, std::not_equal_to()) == run.second.end();
    });
  }

 private:
  std::map<std::size_t, std::vector<double>> byRun(const RowNumbers& rows, std::span<const double> values) const {
    std::map<std::size_t, std::vector<double>> groups;
    for (std::size_t i = 0; i < rows.size(); ++i) groups[runOf_[rows[i]]].push_back(values[i]);
    return groups;
  }

  void numberBySeed(const PlotTable& data) {
    const std::size_t seed = data.column("seed");
    std::map<std::string_view, std::size_t> numbers;
    for (std::size_t row = 0; row < data.rows(); ++row) {
      runOf_.push_back(numbers.emplace(data.text(row, seed), numbers.size()).first->second);
    }
  }

  /// A run's rows rise by time, and within one time by id. So a new run starts wherever they do not.
  void numberByOrder(const PlotTable& data) {
    /// Of the rows of one time.
    struct Tally {
      std::set<std::size_t> runs;
      std::map<double, std::size_t> copies;  ///< Of each id.
      std::size_t mostCopies = 0;
    };
    const std::size_t time = data.column("time");
    const std::size_t id = data.column("id");
    std::map<double, Tally> tallies;
    std::size_t run = 0;
    std::optional<std::pair<double, double>> last;
    for (std::size_t row = 0; row < data.rows(); ++row) {
      const auto when = data.plainNum(row, time);
      const auto who = data.plainNum(row, id);
      if (when && who) {
        if (last && std::pair(*when, *who) <= *last) ++run;
        last = std::pair(*when, *who);
        Tally& tally = tallies[*when];
        tally.runs.insert(run);
        tally.mostCopies = std::max(tally.mostCopies, ++tally.copies[*who]);
      }
      runOf_.push_back(run);
    }
    // With no device twice at one time, it is one run in any order.
    const bool several = std::ranges::any_of(tallies, [](const auto& at) { return at.second.mostCopies > 1; });
    mixedUp_ = several && std::ranges::any_of(
                              tallies, [](const auto& at) { return at.second.runs.size() > at.second.mostCopies; });
    if (!several || mixedUp_) runOf_.clear();
  }

  std::vector<std::size_t> runOf_;  ///< Empty if the table is of another kind.
  bool mixedUp_ = false;
  bool ofStudy_ = false;
};

class Plotter {
 public:
  Plotter(const std::string& file, const PlotOptions& options)
      : options_(options), data_(file, std::vector{options.x, options.y}), runs_(data_) {}

  Figure draw() {
    std::vector<Chart> charts;
    const RowNumbers chosen = chosenRows();
    for (const auto& [name, rows] : data_.split(chosen, options_.panels)) {
      const std::string panel = groupName(options_.panels, name, rows);
      Chart chart{.title = options_.title + (options_.title.empty() || panel.empty() ? "" : ": ") + panel,
                  .x = options_.xLabel.empty() ? options_.x : options_.xLabel,
                  .y = options_.yLabel.empty() ? options_.y : options_.yLabel,
                  .logarithmic = options_.logarithmic};
      if (options_.kind == PlotOptions::Kind::Lines) {
        chart.data = lines(rows);
      } else {
        fillRows(chart, rows);
      }
      charts.push_back(std::move(chart));
    }
    Figure figure{svg(charts, 2)};
    if (runs_.areMixedUp()) {
      figure.warnings.push_back(
          {.severity = Diagnostic::Severity::Warning,
           .message =
               "the table mixes the rows of several runs, so each row counts as a sample, and bands are too narrow",
           .location = {.file = data_.file()},
           .hint = "add a column `seed`, or keep the rows in the order in which `shoal run` printed them"});
    }
    if (runs_.ofStudy()) warnOfPooledSettings(chosen, figure);
    return figure;
  }

 private:
  /// A bare number would not tell the reader what it is.
  std::string groupName(const std::string& column, const std::string& value, const RowNumbers& rows) const {
    const bool isNumber = !column.empty() && data_.plainNum(rows.front(), data_.column(column));
    return isNumber ? fmt::format("{} = {}", column, value) : value;
  }

  /// A study's keys stand between `seed` and `time`.
  void warnOfPooledSettings(const RowNumbers& rows, Figure& figure) const {
    std::set<std::size_t> drawn;
    for (const std::string& name : {options_.x, options_.by, options_.panels, options_.points}) {
      if (!name.empty()) drawn.insert(data_.column(name));
    }
    for (std::size_t key = 1; key < data_.column("time"); ++key) {
      const auto differs = [&](std::size_t row) { return data_.text(row, key) != data_.text(rows.front(), key); };
      if (drawn.contains(key) || std::ranges::none_of(rows, differs)) continue;
      figure.warnings.push_back(
          {.severity = Diagnostic::Severity::Warning,
           .message = fmt::format("rows with different values of `{}` are averaged together", data_.nameOf(key)),
           .location = {.file = data_.file()},
           .hint = "tell them apart with --by, --panels, --points or --where"});
    }
  }

  /// Those that pass the filters and have a measure.
  RowNumbers chosenRows() const {
    std::map<std::size_t, std::vector<std::string>> wanted;
    for (const std::string& filter : options_.filters) {
      const std::size_t equals = filter.find('=');
      wanted[data_.column(filter.substr(0, equals))].push_back(filter.substr(equals + 1));
    }
    const std::size_t y = data_.column(options_.y);
    RowNumbers rows;
    for (std::size_t row = 0; row < data_.rows(); ++row) {
      const bool passes = std::ranges::all_of(wanted, [&](const auto& filter) {
        return std::ranges::find(filter.second, data_.text(row, filter.first)) != filter.second.end();
      });
      if (passes && !data_.isHeader(row) && data_.num(row, y)) rows.push_back(row);
    }
    if (rows.empty()) {
      throw Error(fmt::format("no row {}has a value for `{}`", options_.filters.empty() ? "" : "that --where keeps ",
                              options_.y),
                  {.file = data_.file()});
    }
    return rows;
  }

  std::vector<double> nums(const RowNumbers& rows, std::size_t column) const {
    std::vector<double> found;
    found.reserve(rows.size());
    for (const std::size_t row : rows) found.push_back(data_.num(row, column).value_or(std::nan("")));
    return found;
  }

  learn::Estimate estimate(const RowNumbers& rows, std::size_t y, bool overRuns) const {
    const std::vector<double> values = nums(rows, y);
    learn::Estimate mean = learn::estimateMean(overRuns ? runs_.means(rows, values) : values, 1);
    if (options_.low.empty()) return mean;
    if (rows.size() > 1) {
      throw Error(fmt::format("several rows have `{}` = {}, and their intervals cannot be averaged", options_.x,
                              data_.text(rows.front(), data_.column(options_.x))),
                  {.file = data_.file()}, "tell them apart with --by, --panels or --where");
    }
    return {mean.value, nums(rows, data_.column(options_.low)).front(),
            nums(rows, data_.column(options_.high)).front()};
  }

  LineChart lines(const RowNumbers& rows) const {
    const std::size_t x = data_.column(options_.x);
    const std::size_t y = data_.column(options_.y);
    LineChart chart{.marks = options_.marks};
    for (const auto& [name, group] : data_.split(rows, options_.by)) {
      LineChart::Line line{groupName(options_.by, name, group)};
      const bool overRuns = runs_.areSamples(group);
      const auto addPoint = [&](double at, const RowNumbers& same) {
        const learn::Estimate mean = estimate(same, y, overRuns);
        line.points.push_back({at, mean.value, Interval{mean.low, mean.high}});
      };
      if (options_.points.empty()) {
        std::map<double, RowNumbers> byX;
        for (const std::size_t row : group) byX[data_.finiteNum(row, x)].push_back(row);
        for (const auto& [at, same] : byX) addPoint(at, same);
      } else {
        for (const auto& [label, same] : data_.split(group, options_.points)) {
          const learn::Estimate at = estimate(same, x, overRuns);
          addPoint(at.value, same);
          line.labels.push_back({label, {at.low, at.high}});
        }
      }
      chart.lines.push_back(std::move(line));
    }
    return chart;
  }

  void fillRows(Chart& chart, const RowNumbers& rows) const {
    const std::size_t y = data_.column(options_.y);
    BoxChart boxes;
    BarChart bars;
    for (const auto& [outer, group] : data_.split(rows, options_.x)) {
      for (const auto& [inner, same] : data_.split(group, options_.by)) {
        const std::string name = options_.by.empty() ? outer : fmt::format("{}, {}", outer, inner);
        if (options_.kind == PlotOptions::Kind::Boxes) {
          const std::vector<double> values = nums(same, y);
          const bool isMetric = runs_.ofStudy() || (runs_.areSamples(same) && runs_.repeat(same, values));
          boxes.boxes.push_back({name, isMetric ? runs_.means(same, values) : values});
        } else {
          const learn::Estimate mean = estimate(same, y, runs_.areSamples(same));
          bars.bars.push_back({name, mean.value, Interval{mean.low, mean.high}});
        }
      }
    }
    if (options_.kind == PlotOptions::Kind::Boxes) {
      chart.data = std::move(boxes);
    } else {
      chart.data = std::move(bars);
    }
  }

  const PlotOptions& options_;
  PlotTable data_;
  Runs runs_;
};

}  // namespace

Figure plot(const std::string& file, const PlotOptions& options) { return Plotter(file, options).draw(); }

}  // namespace shoal::report
