#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include <shoal/report.hpp>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/frame/inputs.hpp"
#include "cli/frame/learning.hpp"
#include "cli/frame/outputs.hpp"
#include "io/columns.hpp"
#include "io/console.hpp"
#include "io/files.hpp"
#include "io/usage.hpp"
#include "tools/report/film.hpp"
#include "tools/samples/samples.hpp"
#include "vm/wire/message.hpp"

namespace shoal::cli {
namespace {

using Clock = std::chrono::steady_clock;

double secondsSince(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// Runs a simulation on, and keeps the time that its rounds take.
class Driver {
 public:
  explicit Driver(sim::Simulation& simulation) : simulation_(simulation) {}

  void runUntil(double time) {
    const sim::Scenario& scenario = simulation_.scenario();
    const double period = scenario.rounds.period;
    do {
      // For a terminal, in slices of whole periods that take about a tenth of a second.
      const double sliceEnd = (std::round(simulation_.time() / period) + periodsInSlice_) * period;
      const auto start = Clock::now();
      simulation_.runUntil(sliced_ ? std::min(time, sliceEnd) : time);
      const double took = secondsSince(start);
      seconds_ += took;
      if (took < 0.05 && sliceEnd <= time) periodsInSlice_ *= 2;
      if (took > 0.2) periodsInSlice_ = std::ceil(periodsInSlice_ / 2);
      if (sliced_ && scenario.duration > 0) {
        progress_.show(simulation_.time() / scenario.duration,
                       fmt::format("time {} of {}", io::shortNum(simulation_.time()), io::shortNum(scenario.duration)));
      }
    } while (simulation_.time() < time);
  }

  io::Progress& progress() { return progress_; }
  double seconds() const { return seconds_; }

 private:
  sim::Simulation& simulation_;
  io::Progress progress_;
  bool sliced_ = io::isTerminal(io::Stream::Messages);
  double periodsInSlice_ = 1;
  double seconds_ = 0;
};

std::size_t peakMemory() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_maxrss) * 1024;
}

/// Of the messages that the devices sent last.
std::string describeMessages(const sim::Simulation& simulation) {
  std::size_t messages = 0;
  std::size_t total = 0;
  std::size_t largest = 0;
  for (std::size_t index = 0; index < simulation.deviceCount(); ++index) {
    const sim::DeviceState device = simulation.device(index);
    if (!device.alive || device.record == nullptr) continue;
    const std::size_t bytes = vm::messageSize(simulation.program(), device.record, device.id);
    ++messages;
    total += bytes;
    largest = std::max(largest, bytes);
  }
  if (messages == 0) return "-";
  return fmt::format("{:.1f} bytes on average at the end, {} at most",
                     static_cast<double>(total) / static_cast<double>(messages), largest);
}

/// The share of the rounds that took each.
std::string describeShortCuts(const sim::Statistics& statistics) {
  const sim::Statistics::ShortCuts& taken = statistics.shortCuts;
  std::vector<std::string> shares;
  for (const auto& [name, rounds] : {std::pair("in place", taken.inPlace), std::pair("pulled", taken.pulled),
                                     std::pair("reordered", taken.reordered), std::pair("steady", taken.steady),
                                     std::pair("lockstep", taken.lockstep), std::pair("parallel", taken.parallel)}) {
    if (rounds > 0) shares.push_back(fmt::format("{} {}%", name, 100 * rounds / statistics.rounds));
  }
  return shares.empty() ? "none" : fmt::format("{}", fmt::join(shares, ", "));
}

void tellStatistics(const sim::Simulation& simulation, double setUpSeconds, double roundSeconds) {
  const std::uint64_t rounds = simulation.statistics().rounds;
  const std::vector<std::vector<std::string>> rows{
      {"devices", std::to_string(simulation.deviceCount())},
      {"rounds", std::to_string(rounds)},
      {"set-up", fmt::format("{:.3f} s", setUpSeconds)},
      {"simulation", fmt::format("{:.3f} s", roundSeconds)},
      {"device-round", rounds == 0 ? "-" : fmt::format("{:.1f} ns", roundSeconds * 1e9 / static_cast<double>(rounds))},
      {"short cuts", describeShortCuts(simulation.statistics())},
      {"message", describeMessages(simulation)},
      {"peak memory", bytesText(peakMemory())}};
  io::tell(io::alignColumns(rows, "l"));
}

class Run final : public Command {
 public:
  void declare(Options& options) override {
    options.argument("PROGRAM", "An .agg file", program_);
    scenario_.declare(options);
    declareBindings(options, bindings_);
    learning_.declare(options);
    options.add("--every", "SECONDS", "Sample on the way, and not only at the end", positiveInto(every_));
    declareFormat(options, format_);
    options.add("--report", "FILE",
                "Write a page that replays the run (.html), a picture of its end (.svg), or frames (%04d.svg)",
                reportInto(report_, {".html", ".svg"}));
    options
        .add("--show", "KEY=VALUE",
             "Choose a report's colour, size, shape, arrows, outline, background, trails, links, turn or tilt",
             assignmentsInto(show_))
        .repeatable();
    options.flag("--stats", "Tell the speed, the size of messages and the peak memory", stats_);
    declareThreads(options, threads_);
  }

  int run() override {
    const auto start = Clock::now();
    if (report_.empty() && !show_.empty()) throw io::UsageError("--show needs --report");
    const bool wantsFrames = report::Film::frameName(report_, 0).has_value();
    if (!report_.empty() && !wantsFrames) io::checkWritable(report_);
    learning_.prepare(scenario_.learnedHoles);
    const lang::Source source = lang::readSource(program_);
    const sim::CompiledScenario compiled = scenario_.compile(source);
    tellDraws(compiled.scenario());
    if (format_ == "table" && compiled.program()->resultType == Type::unit() && compiled.program()->outputs.empty()) {
      io::tell(Diagnostic{.severity = Diagnostic::Severity::Warning,
                          .message = "the program has no result and no output",
                          .location = {.file = program_},
                          .hint = "end it with an expression, such as the name of a val or a call of a def"});
    }
    const std::vector<tools::Binding> bindings =
        tools::loadBindings(*compiled.program(), bindings_, compiled.scenario().rounds.period);
    const std::vector<double> times = timesToStop(compiled.scenario());
    sim::Simulation simulation = started(compiled, bindings);
    const double setUpSeconds = secondsSince(start);

    std::optional<report::RunReport> recording;
    std::optional<report::Film> film;
    if (wantsFrames) {
      film.emplace(simulation, show_);
      prepareFrames(times.size());
    } else if (!report_.empty()) {
      recording.emplace(times.size(), show_);
    }
    Driver driver(simulation);
    for (const double time : times) {
      driver.runUntil(time);
      if (recording) recording->record(simulation);
      if (film) film->survey(simulation);
      if (format_ != "none" && (every_ || time == times.back())) {
        if (io::isTerminal(io::Stream::Results)) driver.progress().clear();
        printSample(simulation);
      }
    }
    learning_.savePolicy(simulation);
    if (recording) writeReport(*recording, compiled.scenario(), source.text);
    for (const Diagnostic& warning : simulation.warnings()) io::tell(warning);
    if (stats_) tellStatistics(simulation, setUpSeconds, driver.seconds());
    if (film) {
      simulation = started(compiled, bindings);
      writeFrames(*film, simulation, times);
    }
    return 0;
  }

 private:
  sim::Simulation started(const sim::CompiledScenario& compiled, std::span<const tools::Binding> bindings) const {
    sim::Simulation simulation(compiled, {.threads = threads_});
    learning_.start(simulation, *compiled.program(), bindings);
    return simulation;
  }

  std::string title() const { return std::filesystem::path(program_).filename().string(); }
  std::filesystem::path frameFile(std::size_t number) const { return report::Film::frameName(report_, number).value(); }

  void prepareFrames(std::size_t frames) const {
    if (frames > report::Film::mostFrames) {
      throw Error(fmt::format("the run has {} frames, past the limit of {}", frames, report::Film::mostFrames), {},
                  "sample less often");
    }
    std::error_code toldByTheCheck;
    std::filesystem::create_directories(frameFile(0).parent_path(), toldByTheCheck);
    io::checkWritable(frameFile(0));
    if (std::filesystem::exists(frameFile(frames))) {
      io::tell(Diagnostic{.severity = Diagnostic::Severity::Warning,
                          .message = "this frame is left from a longer run, and would be taken for a part of this one",
                          .location = {.file = frameFile(frames).string()},
                          .hint = "remove it and those that follow it, or take another folder"});
    }
  }

  void writeFrames(report::Film& film, sim::Simulation& simulation, std::span<const double> times) const {
    Driver driver(simulation);
    for (std::size_t number = 0; number < times.size(); ++number) {
      driver.runUntil(times[number]);
      io::writeFile(frameFile(number), film.frame(simulation, title()));
    }
  }

  /// A report shows the way to the end even where only the end is printed.
  std::vector<double> timesToStop(const sim::Scenario& scenario) const {
    if (every_) return sim::sampleTimes(scenario.duration, *every_);
    return report_.empty() ? std::vector{scenario.duration} : report::replayTimes(scenario);
  }

  void printSample(sim::Simulation& simulation) {
    const bool first = std::exchange(nothingPrinted_, false);
    if (format_ == "json") {
      samples::printJsonSample(simulation);
    } else if (format_ == "csv") {
      samples::printCsvSample(simulation, first);
    } else {
      io::print((first ? "" : "\n") +
                samples::sampleTable(simulation, {io::resultsWidth(), io::usesColour(io::Stream::Results)}));
    }
  }

  void writeReport(const report::RunReport& recording, const sim::Scenario& scenario, const std::string& source) const {
    report::Facts facts{{"Scenario", scenario.name}, {"Seed", std::to_string(scenario.seed)}};
    if (!scenario_.overrides.empty())
      facts.emplace_back("Set", fmt::format("{}", fmt::join(scenario_.overrides, ", ")));
    if (!scenario.drawn.empty()) facts.emplace_back("Drawn", fmt::format("{}", fmt::join(scenario.drawn, ", ")));
    if (!bindings_.empty()) facts.emplace_back("Bound", fmt::format("{}", fmt::join(bindings_, ", ")));
    io::writeFile(report_, lowerCase(report_).ends_with(".svg") ? recording.svg(title())
                                                                : recording.html(title(), facts, source));
  }

  std::string program_;
  ScenarioOptions scenario_;
  std::vector<std::string> bindings_;
  SimulatedLearning learning_;
  std::optional<double> every_;
  std::string format_ = "table";
  std::string report_;
  std::vector<std::string> show_;
  bool stats_ = false;
  unsigned threads_ = 0;
  bool nothingPrinted_ = true;
};

}  // namespace

CommandEntry runCommand() {
  return {"run", "Simulate a program on a network",
          "shoal run examples/gradient.agg\n"
          "shoal run examples/gradient.agg --set network.columns=40 --every 10\n"
          "shoal run program.agg -s scenario.toml --bind opt=policy.json --format csv",
          std::make_unique<Run>()};
}

}  // namespace shoal::cli
