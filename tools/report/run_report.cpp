#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <shoal/report.hpp>

#include "io/columns.hpp"
#include "sim/models/layout.hpp"
#include "sim/simulation.hpp"
#include "tools/report/markup.hpp"
#include "tools/report/network_picture.hpp"
#include "tools/report/page.hpp"
#include "tools/report/run_json.hpp"

namespace shoal::report {
namespace {

constexpr std::size_t mostFrames = 1'000;
constexpr std::size_t mostBytes = std::size_t{24} << 20U;
constexpr std::size_t mostEvents = 200;

/// A JSON array, such as one with an item for each device. Frames share one for as long as it does not change.
using Block = std::shared_ptr<const std::string>;

std::string deviceName(const sim::Scenario& scenario, DeviceId id) {
  const sim::DeviceTable* table = sim::tableOf(scenario.network);
  if (table == nullptr) return fmt::to_string(id);
  const std::size_t index = table->indexOf(id).value();
  if (!table->labels.empty() && !table->labels[index].empty()) return printable(table->labels[index]);
  return table->names.empty() ? fmt::to_string(id) : printable(table->names[index]);
}

std::string describe(const sim::Event& event, const std::vector<DeviceId>& devices, const sim::Scenario& scenario) {
  std::vector<std::string> effects;
  for (const auto& sensor : event.set) effects.push_back(sensor.name + " = " + shortened(sensor.value.toString(), 40));
  if (event.alive) effects.emplace_back(*event.alive ? "restarted" : "killed");
  if (event.move) {
    const sim::Point to = scenario.network.space.toCoordinates(*event.move);
    const std::array parts{to.x, to.y, to.z};
    effects.push_back(
        fmt::format("moved to ({})", fmt::join(std::span(parts).first(scenario.network.space.dimensions()), ", ")));
  }
  if (event.update) effects.push_back("given " + shortened(event.update->file, 40));
  if (!event.cut.empty()) effects.push_back(io::counted(event.cut.size(), "link") + " cut");
  if (!event.join.empty()) effects.push_back(io::counted(event.join.size(), "link") + " joined");
  const std::string what = printable(fmt::to_string(fmt::join(effects, ", ")));
  if (!event.cut.empty() || !event.join.empty()) return what;
  if (devices.empty() || devices.size() > 3) return fmt::format("{}: {}", io::counted(devices.size(), "device"), what);
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const DeviceId id : devices) names.push_back(deviceName(scenario, id));
  return fmt::format("device{} {}: {}", devices.size() == 1 ? "" : "s", fmt::join(names, ", "), what);
}

}  // namespace

struct RunReport::Recording {
  struct Frame {
    std::size_t sample = 0;
    double time = 0;
    bool madeUpPlaces = false;
    std::vector<Block> blocks;
  };

  Recording(const sim::Simulation& simulation, std::size_t count, std::span<const std::string> wishes)
      : samples(count), stride(count / mostFrames + 1), watcher(watcherFor(simulation, wishes)) {
    for (const auto& metric : simulation.scenario().metrics) metrics.push_back({metric.name});
  }

  std::size_t samples;
  std::size_t taken = 0;
  std::size_t stride;
  Watcher watcher;
  std::vector<Frame> frames;
  io::Json events = io::Json::array();
  std::size_t eventCount = 0;
  std::vector<double> eventTimes;
  std::vector<LineChart::Line> metrics;
  LineChart::Line summary;  ///< Of the first channel, if it is a num.

  void noteEvents(const sim::Simulation& simulation) {
    const auto& applied = simulation.appliedEvents();
    for (; eventCount < applied.size(); ++eventCount) {
      const sim::AppliedEvent& event = applied[eventCount];
      if (events.size() == mostEvents) continue;
      std::vector<std::size_t> visible;
      for (const DeviceId id : event.devices) {
        if (const auto place = watcher.placeOf(id)) visible.push_back(*place);
      }
      const sim::Scenario& scenario = simulation.scenario();
      events.push_back({{"time", event.time},
                        {"text", describe(scenario.events[event.index], event.devices, scenario)},
                        {"devices", visible}});
      eventTimes.push_back(event.time);
    }
  }

  void addFrame(sim::Simulation& simulation) {
    const NetworkView earlier = std::move(watcher.latest);
    // Thinning may have dropped the frame of the earlier view.
    const bool followsEarlier = !frames.empty() && frames.back().time == earlier.time;
    watcher.look(simulation);
    std::vector<double> measures;
    for (const LineChart::Line& metric : metrics) measures.push_back(metric.points.back().y);
    const std::vector<io::Json> blocks = frameBlocks(watcher, measures, followsEarlier ? &earlier : nullptr);
    Frame frame{taken, simulation.time(), watcher.latest.madeUpPlaces};
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      std::string text = io::jsonText(blocks[i]);
      const bool unchanged = blocks[i].is_null() || (!frames.empty() && *frames.back().blocks[i] == text);
      frame.blocks.push_back(unchanged ? frames.back().blocks[i]
                                       : std::make_shared<const std::string>(std::move(text)));
    }
    frames.push_back(std::move(frame));
    if (const NumRange nums = Colouring(watcher.latest.readings.front()).nums; nums.count > 0) {
      summary.points.push_back({simulation.time(), nums.mean, Interval{nums.low, nums.high}});
    }
  }

  std::size_t bytes() const {
    std::size_t total = 0;
    for (std::size_t f = 0; f < frames.size(); ++f) {
      for (std::size_t i = 0; i < frames[f].blocks.size(); ++i) {
        if (f == 0 || frames[f].blocks[i] != frames[f - 1].blocks[i]) total += frames[f].blocks[i]->size();
      }
    }
    return total;
  }

  bool keeps(std::size_t sample) const { return sample % stride == 0 || sample + 1 >= samples; }

  void thin() {
    while (frames.size() > 2 && bytes() > mostBytes && stride < samples) {
      stride *= 2;
      std::erase_if(frames, [this](const Frame& frame) { return !keeps(frame.sample); });
    }
  }

  /// One line of JSON for the whole, and one for each block, so that the page parses only what it shows.
  std::string json(const Showing& showing) const {
    std::map<Block, std::size_t> lineOf;
    std::string blockLines;
    io::Json frameList = io::Json::array();
    for (const Frame& frame : frames) {
      std::vector<std::size_t> lines;
      for (const Block& block : frame.blocks) {
        const auto [entry, isNew] = lineOf.emplace(block, lineOf.size() + 1);
        if (isNew) blockLines += '\n' + *block;
        lines.push_back(entry->second);
      }
      frameList.push_back({{"time", frame.time}, {"madeUpPlaces", frame.madeUpPlaces}, {"blocks", lines}});
    }
    io::Json metricNames = io::Json::array();
    for (const LineChart::Line& metric : metrics) metricNames.push_back(printable(metric.name));
    io::Json run = runJson(watcher, showing);
    run["metrics"] = std::move(metricNames);
    run["events"] = events;
    run["frames"] = std::move(frameList);
    return io::jsonText(run) + blockLines;
  }
};

std::vector<double> replayTimes(const sim::Scenario& scenario) {
  constexpr double frames = 200;
  const double period = scenario.rounds.period;
  if (scenario.duration == 0) return {0};
  return sim::sampleTimes(scenario.duration, period * std::max(1.0, std::ceil(scenario.duration / period / frames)));
}

RunReport::RunReport(std::size_t samples, std::vector<std::string> show) : samples_(samples), show_(std::move(show)) {}

RunReport::~RunReport() = default;

const RunReport::Recording& RunReport::recorded() const {
  if (!recording_ || recording_->frames.empty()) throw Error("a report needs at least one sample");
  return *recording_;
}

void RunReport::record(sim::Simulation& simulation) {
  if (!recording_) recording_ = std::make_unique<Recording>(simulation, samples_, show_);
  Recording& run = *recording_;
  run.noteEvents(simulation);
  for (std::size_t i = 0; i < run.metrics.size(); ++i) {
    run.metrics[i].points.push_back({simulation.time(), simulation.metric(i)});
  }
  if (run.keeps(run.taken)) {
    run.addFrame(simulation);
    run.thin();
  }
  ++run.taken;
}

std::string RunReport::html(const std::string& title, const Facts& facts, const std::string& source) const {
  const Recording& run = recorded();
  Page page(title, facts);
  page.player(run.json(showingOf(run.watcher, show_, true)));
  if (run.frames.size() < run.taken) {
    page.paragraph(fmt::format("Thinned: the player has one sample in {}, and the last: {} of {}.", run.stride,
                               run.frames.size(), run.taken));
  }
  if (run.events.size() < run.eventCount) {
    page.paragraph(fmt::format("Only the first {} of {} events are marked.", run.events.size(), run.eventCount));
  }

  std::vector<Chart> charts;
  for (LineChart::Line line : run.metrics) {
    const std::string name = std::exchange(line.name, "");
    charts.push_back({name, "time (s)", name, LineChart{{std::move(line)}, run.eventTimes}});
  }
  if (!run.summary.points.empty()) {
    const std::string name = run.watcher.channels.front().label();
    charts.push_back(
        {name + ": mean and range of the finite values", "time (s)", name, LineChart{{run.summary}, run.eventTimes}});
  }
  if (!charts.empty()) {
    page.heading("Over time");
    page.charts(charts);
  }
  page.listing("Program", source);
  return page.html();
}

std::string RunReport::svg(const std::string& title) const {
  const Watcher& watcher = recorded().watcher;
  const bool isBarePlane = !watcher.hasGround() && !watcher.space.isGlobe() && watcher.space.dimensions() == 2;
  return networkSvg(watcher, showingOf(watcher, show_, !isBarePlane), title, PictureUse::Alone);
}

}  // namespace shoal::report
