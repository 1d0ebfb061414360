// A signal's table is *long*, with a row for each reading, or *wide*, with a column for each device.

#include "sim/scenario/readings_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "io/numbers.hpp"
#include "io/tables/times.hpp"
#include "sim/models/layout.hpp"
#include "sim/models/readings.hpp"
#include "sim/scenario/columns.hpp"
#include "sim/scenario/reading.hpp"
#include "sim/scenario/sensor_column.hpp"

namespace shoal::sim {
namespace {

io::Table::Keys keysOf(const std::string& signal) {
  return {.section = fmt::format("[signals.{}]", signal), .usualColumns = R"("time", "id", "value")"};
}

class ReadingsReader {
 public:
  ReadingsReader(const io::Setting& section, Scenario& scenario)
      : name_(section.key()),
        start_(section.find("start")),
        scenario_(scenario),
        devices_(tableOf(scenario.network)),
        format_(section),
        table_(format_.parse(loadTableFile(section["path"], "table of readings", keysOf(name_)),
                             {"time", "timestamp", "id", name_})) {
    if (format_.header.empty()) format_.renames.allow({"time", "id", "value", name_});
    for (std::size_t index = 0; devices_ != nullptr && index < devices_->names.size(); ++index)
      indicesByName_.emplace(io::trimmed(devices_->names[index]), index);
  }

  void read(Signal& signal) {
    const std::size_t timeColumn = findTimeColumn();
    if (table_.rows() == 0) throw Error("this table has no readings", table_.locate(table_.columns().front()));
    const bool hasNoIds = columnName(format_.renames, "id").empty();
    const auto idColumn = hasNoIds ? std::nullopt : optionalColumn(table_, format_.renames, "id");
    std::optional<std::size_t> valueColumn = optionalColumn(table_, format_.renames, name_);
    if (!valueColumn) valueColumn = optionalColumn(table_, format_.renames, "value");
    if (idColumn && !valueColumn) valueColumn = requireColumn(table_, format_.renames, name_);
    const bool isShared = valueColumn && !idColumn;
    if (isShared && !hasNoIds) refuseOtherColumns(timeColumn, *valueColumn);
    const std::vector<Series> columns = valueColumn ? std::vector{Series{*valueColumn}} : deviceColumns(timeColumn);

    readTimes(timeColumn);
    signal.type = chooseType(columns);
    std::vector<std::uint32_t> rows(table_.rows());
    std::iota(rows.begin(), rows.end(), 0);
    for (const auto [column, device] : columns) {
      const SensorColumn cells = readColumn(table_, column, rows, name_, signal.type);
      if (cells.fault) throw Error(*cells.fault);
      for (const std::uint32_t row : rows) {
        if (!cells.present[row]) continue;
        found_.push_back({idColumn ? deviceAt(row, *idColumn) : device, row, cells.nums[row]});
      }
    }
    signal.readings = arrange(isShared ? 1 : scenario_.network.deviceCount(), timeColumn);
  }

 private:
  /// A column of values, and whose they are if the rows do not say.
  struct Series {
    std::size_t column = 0;
    std::uint32_t device = 0;
  };
  struct Found {
    std::uint32_t device = 0;
    std::uint32_t row = 0;
    double value = 0;
  };

  std::size_t findTimeColumn() const {
    if (const auto column = optionalColumn(table_, format_.renames, "time")) return *column;
    if (const auto column = table_.findColumn("timestamp")) return *column;
    // pandas leaves an index without a heading. It counts only if it holds dates, since it may also number the rows.
    if (table_.columns().front().name.empty() && table_.rows() > 0 && io::parseIsoTime(io::trimmed(table_.text(0, 0))))
      return 0;
    return requireColumn(table_, format_.renames, "time");
  }

  /// A column with no heading is an index, and `date` belongs to the time.
  bool isAside(std::size_t column) const { return table_.columns()[column].name.empty() || column == dateColumn_; }

  /// Ids under another heading would make readings of single devices pass for those of all.
  void refuseOtherColumns(std::size_t time, std::size_t value) const {
    for (std::size_t column = 0; column < table_.columns().size(); ++column) {
      const io::Table::Column& other = table_.columns()[column];
      if (column == time || column == value || isAside(column)) continue;
      throw Error(
          "there is no column `id`", table_.locate(other),
          fmt::format(R"(name it in {}: columns = {{ id = "…" }}; or write id = "" if all devices share the readings)",
                      table_.keys().section));
    }
  }

  std::optional<std::uint32_t> findDevice(std::string_view name, std::optional<DeviceId> id) const {
    if (!indicesByName_.empty()) {
      const auto named = indicesByName_.find(io::trimmed(name));
      return named != indicesByName_.end() ? std::optional(named->second) : std::nullopt;
    }
    if (!id) return std::nullopt;
    return indexOfId(scenario_.network, *id);
  }

  std::uint32_t deviceAt(std::size_t row, std::size_t column) const {
    if (const auto device = findDevice(table_.text(row, column), table_.id(row, column))) return *device;
    throw Error(table_.mismatch(row, column, "a device of the network"));
  }

  /// R writes the heading 7 as `X7`, and a spreadsheet may write `7.0` or `7.0E+00`.
  static std::optional<DeviceId> idInHeading(std::string_view heading) {
    if (heading.starts_with('X')) heading.remove_prefix(1);
    const double id = io::parseNumber<double>(heading).value_or(-1);
    const bool isId = id >= 0 && id <= static_cast<double>(maxDeviceId) && id == std::floor(id);
    return isId ? std::optional(static_cast<DeviceId>(id)) : std::nullopt;
  }

  std::vector<Series> deviceColumns(std::size_t timeColumn) const {
    std::vector<Series> columns;
    for (std::size_t column = 0; column < table_.columns().size(); ++column) {
      const io::Table::Column& heading = table_.columns()[column];
      if (column == timeColumn || isAside(column)) continue;
      const std::optional<std::uint32_t> device = findDevice(heading.name, idInHeading(heading.name));
      if (!device) {
        throw Error(fmt::format("the column `{}` is not a device of the network", heading.name), table_.locate(heading),
                    fmt::format("a table has `time` and a column for each device, or `time`, `id` and `{0}`; to name "
                                "those, add to {1}: columns = {{ id = \"…\", {0} = \"…\" }}",
                                name_, table_.keys().section));
      }
      if (std::ranges::count(columns, *device, &Series::device) > 0)
        throw Error(fmt::format("two columns are for the device `{}`", heading.name), table_.locate(heading));
      columns.push_back({column, *device});
    }
    if (columns.empty()) requireColumn(table_, format_.renames, name_);
    return columns;
  }

  void readTimes(std::size_t column) {
    const io::TimeColumn times(table_, column);
    io::Instant origin = start_ != nullptr ? readStart(*start_, times.origin().form) : times.origin();
    if (start_ == nullptr || !scenario_.start) origin = settleOrigin(origin, table_.locate(0, column), scenario_);
    times_.reserve(table_.rows());
    for (std::size_t row = 0; row < table_.rows(); ++row) times_.push_back(times.at(row).secondsAfter(origin));
    const auto [first, last] = std::ranges::minmax_element(times_);
    const bool areLate = *first >= scenario_.duration && scenario_.duration > 0;
    if (!areLate && !(*last < 0 && *first < *last)) return;
    scenario_.warnings.push_back(
        {.severity = Diagnostic::Severity::Warning,
         .message = fmt::format("the readings are from {:.12g} s to {:.12g} s, which is {}", *first, *last,
                                areLate ? "after the run has ended" : "before the run starts"),
         .location = table_.locate(static_cast<std::size_t>(first - times_.begin()), column),
         .hint = fmt::format("to say which of their times is the run's time 0, add `start` to [signals.{}]", name_)});
  }

  Type chooseType(std::span<const Series> columns) const {
    if (const auto stated = scenario_.sensorTypes.find(name_); stated != scenario_.sensorTypes.end())
      return stated->second == Type::boolean() ? Type::boolean() : Type::num();
    for (const Series& series : columns) {
      if (const auto type = commonType(table_, series.column)) return type == Type::boolean() ? *type : Type::num();
    }
    return Type::num();
  }

  std::shared_ptr<const Readings> arrange(std::size_t series, std::size_t timeColumn) {
    if (found_.empty()) throw Error("this table has no readings", table_.locate(table_.columns().front()));
    std::ranges::sort(found_, {}, [&](const Found& one) { return std::tuple(one.device, times_[one.row], one.row); });
    auto readings = std::make_shared<Readings>();
    readings->start.resize(series + 1);
    readings->all.reserve(found_.size());
    const Found* last = nullptr;
    for (const Found& one : found_) {
      if (last != nullptr && last->device == one.device && times_[last->row] == times_[one.row]) {
        throw Error(Diagnostic{.message = "one device has two readings at this time",
                               .location = table_.locate(one.row, timeColumn),
                               .notes = {{"the first is here", table_.locate(last->row, timeColumn)}}});
      }
      readings->all.push_back({times_[one.row], {one.value}});
      ++readings->start[one.device + 1];
      last = &one;
    }
    std::partial_sum(readings->start.begin(), readings->start.end(), readings->start.begin());
    return readings;
  }

  std::string name_;
  const io::Setting* start_;
  Scenario& scenario_;
  const DeviceTable* devices_;
  TableFormat format_;
  io::Table table_;
  std::optional<std::size_t> dateColumn_ = table_.findColumn("date");
  std::unordered_map<std::string_view, std::uint32_t> indicesByName_;
  std::vector<double> times_;  ///< By row.
  std::vector<Found> found_;
};

}  // namespace

void readReadings(const io::Setting& section, Scenario& scenario, Signal& signal) {
  checkSize(scenario, {}, 0);  // The readings take memory for each device.
  ReadingsReader(section, scenario).read(signal);
}

}  // namespace shoal::sim
