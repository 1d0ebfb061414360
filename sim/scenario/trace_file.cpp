// A trace may have millions of rows. So each is looked at a fixed number of times, and only one table is held at once.

#include "sim/scenario/trace_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include "base/text.hpp"
#include "io/files.hpp"
#include "io/tables/times.hpp"
#include "sim/models/layout.hpp"
#include "sim/movement/trace.hpp"
#include "sim/scenario/columns.hpp"
#include "sim/scenario/device_table.hpp"
#include "sim/scenario/places.hpp"
#include "sim/scenario/reading.hpp"
#include "sim/scenario/sensor_column.hpp"

namespace shoal::sim {
namespace {

/// What a trace calls a device.
struct TrackLabel {
  std::optional<DeviceId> id;  ///< Nothing if it is a name.
  std::string name;            ///< Empty if it is an id.

  auto operator<=>(const TrackLabel&) const = default;
  std::string text() const { return id ? std::to_string(*id) : name; }
};

/// A trace whose times count from its own origin, and whose tracks may not have their devices yet.
struct TraceDraft {
  std::shared_ptr<Trace> trace = std::make_shared<Trace>();
  std::vector<TrackLabel> labels;  ///< By track.
  io::Instant origin;
  Location timesPlace;
};

bool isGpx(const io::Table::File& file) {
  return lowerCase(std::filesystem::path(file.name).extension().string()) == ".gpx" || file.text.starts_with("<?xml") ||
         file.text.starts_with("<gpx");
}

io::Table loadTraceTable(const io::Setting& group, const TableFormat& format, bool& wasGpx) {
  const io::Setting& path = group["path"];
  const auto file = std::make_shared<const io::Table::File>(
      io::Table::File{path.path().string(),
                      io::readText(path.path(), io::maxTableBytes, "trace", path.location()),
                      {.section = "[mobility]"}});
  wasGpx = isGpx(*file);
  if (!wasGpx) return format.parse(file, {"time", "id"});
  refuse(group, {"columns", "decimal"}, "is for a table, not for GPX");
  if (file->text.size() > io::maxGraphmlBytes) {
    path.fail(fmt::format("this GPX is larger than the limit of {}", bytesText(io::maxGraphmlBytes)));
  }
  return io::parseGpx(file);
}

class TraceReader {
 public:
  TraceReader(const io::Setting& group, Scenario& scenario)
      : group_(group),
        scenario_(scenario),
        format_(group),
        table_(loadTraceTable(group, format_, isGpx_)),
        timeColumn_(requireColumn(table_, format_.renames, "time")),
        idColumn_(requireColumn(table_, format_.renames, "id")) {}

  TraceDraft read(bool namesDevices) && {
    if (table_.rows() == 0) throw Error("this trace has no fixes", table_.locate(table_.columns().front()));
    const PlaceColumns places = findPlaces();
    const DeviceTable* devices = tableOf(scenario_.network);
    const io::Setting* ids = group_.find("ids");
    if (ids != nullptr) ids->choice({"names"});
    std::vector<std::uint32_t> numbers = findTracks(ids != nullptr || (devices != nullptr && !devices->names.empty()));
    if (!namesDevices) findDevices();
    if (namesDevices && ids == nullptr) checkSpellings();
    orderFixes(numbers);
    draft_.trace->points = readPlaces(table_, places, scenario_, numbers);
    return std::move(draft_);
  }

 private:
  PlaceColumns findPlaces() {
    const bool hasHeights = scenario_.network.space.dimensions() == 3;
    if (isGpx_) {
      const auto column = [&](const char* name) { return requireColumn(table_, format_.renames, name); };
      PlaceColumns places{.x = column("lon"), .y = column("lat"), .inDegrees = true};
      if (hasHeights && table_.hasAnyValue(column("z"))) places.z = column("z");
      return places;
    }
    const auto found = findPlaceColumns(table_, format_.renames, scenario_, {}, Heights::Optional);
    if (!found) return {requireColumn(table_, format_.renames, "x"), requireColumn(table_, format_.renames, "y")};
    if (hasHeights && !found->z) warnOfUnusedHeights();
    return *found;
  }

  void warnOfUnusedHeights() {
    for (const io::Table::Column& column : table_.columns()) {
      const std::string name = lowerCase(column.name);
      if (name != "alt" && name != "ele" && !name.starts_with("altitude") && !name.starts_with("elevation") &&
          !name.starts_with("height")) {
        continue;
      }
      scenario_.warnings.push_back(
          {.severity = Diagnostic::Severity::Warning,
           .message = fmt::format("`{}` is not used, and every fix has the height 0", column.name),
           .location = table_.locate(column),
           .hint = fmt::format("to use it, add to [mobility]: columns = {{ z = \"{}\" }}", column.name)});
    }
  }

  /// Returns the track of each row. Tracks are in the order of their labels, whatever that of the rows.
  std::vector<std::uint32_t> findTracks(bool areNames) {
    std::unordered_map<std::string_view, std::uint32_t> spellings;
    std::vector<std::uint32_t> firstRows;
    std::vector<std::uint32_t> numbers(table_.rows());
    for (std::uint32_t row = 0; row < numbers.size(); ++row) {
      const auto [entry, isNew] = spellings.try_emplace(io::trimmed(table_.text(row, idColumn_)), firstRows.size());
      if (isNew) firstRows.push_back(row);
      numbers[row] = entry->second;
    }
    // As in a network's table, a few words among numbers are more likely a slip than names.
    const auto isWord = [&](std::uint32_t row) {
      return !table_.num(row, idColumn_) && !table_.isAmbiguous(row, idColumn_);
    };
    const auto words = static_cast<std::size_t>(std::ranges::count_if(firstRows, isWord));
    const auto isId = [&](std::uint32_t row) { return table_.id(row, idColumn_).has_value(); };
    const bool numbered = !areNames && (isGpx_ ? std::ranges::all_of(firstRows, isId) : 2 * words <= firstRows.size());

    std::map<TrackLabel, std::vector<std::uint32_t>> byLabel;  // One id has several spellings, such as 7 and 7.0.
    for (std::uint32_t spelling = 0; spelling < firstRows.size(); ++spelling) {
      byLabel[labelAt(firstRows[spelling], numbered, areNames || isGpx_)].push_back(spelling);
    }
    std::vector<std::uint32_t> tracks(firstRows.size());
    for (const auto& [label, same] : byLabel) {
      for (const std::uint32_t spelling : same) tracks[spelling] = static_cast<std::uint32_t>(draft_.labels.size());
      draft_.labels.push_back(label);
      firstRows_.push_back(firstRows[same.front()]);
    }
    for (std::uint32_t& number : numbers) number = tracks[number];
    draft_.trace->tracks.resize(draft_.labels.size());
    return numbers;
  }

  TrackLabel labelAt(std::uint32_t row, bool numbered, bool takesAnyName) const {
    if (const auto id = table_.id(row, idColumn_); numbered && id) return {.id = id};
    const bool isMissing = takesAnyName ? table_.isEmpty(row, idColumn_) : table_.isMissing(row, idColumn_);
    if (!numbered && !isMissing) return {.name = std::string(io::trimmed(table_.text(row, idColumn_)))};
    Diagnostic fault = table_.mismatch(row, idColumn_, numbered ? "a whole number from 0 to 2^53" : "a device's name");
    if (fault.hint.empty() && !table_.isEmpty(row, idColumn_))
      fault.hint = R"(if the ids are names, add `ids = "names"` to [mobility])";
    throw Error(std::move(fault));
  }

  void checkSpellings() {
    std::vector<std::string> names;
    for (const TrackLabel& label : draft_.labels) names.push_back(label.text());
    const auto placeOf = [&](std::size_t track) { return table_.locate(firstRows_[track], idColumn_); };
    warnOfSimilarNames(names, "[mobility]", placeOf, scenario_);
  }

  void findDevices() {
    const DeviceTable* devices = tableOf(scenario_.network);
    std::unordered_map<std::string_view, std::size_t> byName;
    for (std::size_t index = 0; devices != nullptr && index < devices->names.size(); ++index)
      byName[devices->names[index]] = index;
    const auto indexOf = [&](const TrackLabel& label) -> std::optional<std::size_t> {
      if (const auto named = byName.find(label.name); named != byName.end()) return named->second;
      return label.id ? indexOfId(scenario_.network, *label.id) : std::nullopt;
    };
    for (std::size_t track = 0; track < draft_.labels.size(); ++track) {
      const std::optional<std::size_t> index = indexOf(draft_.labels[track]);
      if (!index) {
        throw Error(
            fmt::format("this fix is of `{}`, which is not a device of the network", draft_.labels[track].text()),
            table_.locate(firstRows_[track], idColumn_),
            "to let the trace name the devices, give [network] a `range`, and no `path` or layout");
      }
      draft_.trace->tracks[track].device = static_cast<std::uint32_t>(*index);
    }
  }

  /// Reads the times, and replaces the track of each row by the number of its fix.
  void orderFixes(std::vector<std::uint32_t>& numbers) {
    Trace& trace = *draft_.trace;
    for (const std::uint32_t track : numbers) ++trace.tracks[track].end;
    std::uint32_t before = 0;
    for (Trace::Track& track : trace.tracks) {
      track.first = before;
      before += std::exchange(track.end, before);
    }
    const io::TimeColumn times(table_, timeColumn_);
    draft_.origin = times.origin();
    draft_.timesPlace = table_.locate(0, timeColumn_);
    std::vector<std::pair<double, std::uint32_t>> fixes(numbers.size());  // Times and rows.
    for (std::uint32_t row = 0; row < numbers.size(); ++row) {
      fixes[trace.tracks[numbers[row]].end++] = {times.at(row).secondsAfter(times.origin()), row};
    }
    trace.times.reserve(fixes.size());
    for (const Trace::Track& track : trace.tracks) {
      const std::span own = std::span(fixes).subspan(track.first, track.end - track.first);
      if (!std::ranges::is_sorted(own)) std::ranges::sort(own);
      for (std::uint32_t fix = track.first; fix < track.end; ++fix) {
        if (fix > track.first && fixes[fix].first - fixes[fix - 1].first < Trace::leastInterval) {
          refuseTwoFixes(fixes[fix - 1].second, fixes[fix].second);
        }
        numbers[fixes[fix].second] = fix;
        trace.times.push_back(fixes[fix].first);
      }
      if (isGpx_) refuseMingledTracks(own);
    }
  }

  /// Tracks of one name are one device, which would else dart to and fro between them.
  void refuseMingledTracks(std::span<const std::pair<double, std::uint32_t>> fixes) const {
    const std::size_t column = requireColumn(table_, format_.renames, "track");
    std::set<std::string_view> ended;
    for (std::size_t fix = 1; fix < fixes.size(); ++fix) {
      const std::uint32_t row = fixes[fix].second;
      const std::uint32_t before = fixes[fix - 1].second;
      if (table_.text(row, column) == table_.text(before, column)) continue;
      ended.insert(table_.text(before, column));
      if (!ended.contains(table_.text(row, column))) continue;
      throw Error(Diagnostic{.message = fmt::format("two tracks of the device `{}` overlap in time",
                                                    io::trimmed(table_.text(row, idColumn_))),
                             .location = table_.locate(before, column),
                             .notes = {{"the other is here", table_.locate(row, column)}},
                             .hint = "if they are two devices, give each track a <name> of its own"});
    }
  }

  [[noreturn]] void refuseTwoFixes(std::size_t one, std::size_t other) const {
    const auto [first, second] = std::minmax(one, other);
    throw Error(Diagnostic{.message = fmt::format("the device `{}` has two fixes at the time `{}`",
                                                  io::trimmed(table_.text(second, idColumn_)),
                                                  io::trimmed(table_.text(second, timeColumn_))),
                           .location = table_.locate(second, timeColumn_),
                           .notes = {{"the first is here", table_.locate(first, timeColumn_)}}});
  }

  const io::Setting& group_;
  Scenario& scenario_;
  TableFormat format_;
  bool isGpx_ = false;
  io::Table table_;
  std::size_t timeColumn_;
  std::size_t idColumn_;
  std::vector<std::uint32_t> firstRows_;  ///< By track.
  TraceDraft draft_;
};

/// Makes the network's devices from the tracks, each at its first fix. If any has a name, all ids count as names, and
/// devices are numbered in their order.
void layOutTraced(std::vector<TraceDraft>& drafts, Scenario& scenario) {
  const bool named = std::ranges::any_of(drafts, [](const TraceDraft& draft) { return !draft.labels.front().id; });
  std::map<TrackLabel, std::vector<std::pair<Trace*, Trace::Track*>>> byLabel;
  for (TraceDraft& draft : drafts) {
    for (std::size_t track = 0; track < draft.labels.size(); ++track) {
      const TrackLabel& label = draft.labels[track];
      byLabel[named ? TrackLabel{.name = label.text()} : label].emplace_back(draft.trace.get(),
                                                                             &draft.trace->tracks[track]);
    }
  }
  const auto table = std::make_shared<DeviceTable>();
  for (const auto& [label, tracks] : byLabel) {
    for (const auto& entry : tracks) entry.second->device = static_cast<std::uint32_t>(table->ids.size());
    table->positions.push_back(tracks.front().first->points[tracks.front().second->first]);
    table->ids.push_back(label.id.value_or(table->ids.size()));
    if (named) table->names.push_back(label.name);
  }
  if (named && scenario.sensorTypes.emplace("name", Type::string()).first->second == Type::string()) {
    table->columns.push_back(columnOfNames(table->names, scenario.network.location));
  }
  scenario.network.layout = Network::File{table};
}

/// Dates count from the `start` that a trace states, or else from the earliest of all.
void shiftTimes(std::span<const io::Setting* const> groups, std::vector<TraceDraft>& drafts, Scenario& scenario) {
  std::vector<io::Instant> origins;
  for (std::size_t number = 0; number < drafts.size(); ++number) {
    const io::Setting* start = groups[number]->find("start");
    origins.push_back(start != nullptr ? readStart(*start, drafts[number].origin.form) : drafts[number].origin);
  }
  const auto statesStart = [&](std::size_t number) { return groups[number]->find("start") != nullptr; };
  std::vector<std::size_t> order(drafts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t number) {
    return std::tuple(!statesStart(number), origins[number].whole, origins[number].rest);
  });
  for (const std::size_t number : order) {
    TraceDraft& draft = drafts[number];
    const bool isOwn = statesStart(number) && scenario.start;
    const double shift =
        draft.origin.secondsAfter(isOwn ? origins[number] : settleOrigin(origins[number], draft.timesPlace, scenario));
    Trace& trace = *draft.trace;
    for (double& time : trace.times) time += shift;
    for (const Trace::Track& track : trace.tracks) {
      const auto own = std::span(trace.times).subspan(track.first, track.end - track.first);
      if (std::ranges::adjacent_find(own) == own.end()) continue;
      throw Error("these times are so far from time 0 that two fixes of one device fall together", draft.timesPlace,
                  "give [mobility] a `start` near them");
    }
    const auto [first, last] = std::ranges::minmax(trace.times);
    if (last >= 0 && (first < scenario.duration || scenario.duration == 0)) continue;
    scenario.warnings.push_back(
        {.severity = Diagnostic::Severity::Warning,
         .message =
             fmt::format("the trace lasts from {} s to {} s, so none of its devices is alive in the run", first, last),
         .location = (*groups[number])["path"].location(),
         .hint = "to say which of its times is the run's time 0, add `start` to [mobility]"});
  }
}

}  // namespace

std::vector<std::shared_ptr<const Trace>> readTraces(std::span<const io::Setting* const> groups, bool nameDevices,
                                                     Scenario& scenario) {
  std::vector<TraceDraft> drafts;
  drafts.reserve(groups.size());
  for (const io::Setting* group : groups) drafts.push_back(TraceReader(*group, scenario).read(nameDevices));
  shiftTimes(groups, drafts, scenario);
  if (nameDevices) layOutTraced(drafts, scenario);
  std::vector<std::shared_ptr<const Trace>> traces;
  for (TraceDraft& draft : drafts) {
    std::ranges::sort(draft.trace->tracks, {}, &Trace::Track::device);
    traces.push_back(std::move(draft.trace));
  }
  return traces;
}

}  // namespace shoal::sim
