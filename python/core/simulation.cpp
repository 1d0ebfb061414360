#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <set>

#include <shoal/report.hpp>

#include "python/core/job.hpp"
#include "python/core/samples.hpp"

namespace shoal::python {
namespace {

using Times = std::vector<double>;

/// A simulation with its program. After a failed round, whatever is asked of it throws.
class HeldSimulation {
 public:
  HeldSimulation(Program program, const sim::Scenario& scenario, unsigned threads) : program_(std::move(program)) {
    Job().run([&] { simulation_.emplace(program_, scenario, threads); });
  }

  sim::Simulation& get() {
    if (!simulation_) throw Error("the simulation cannot go on, since one of its rounds has failed");
    return *simulation_;
  }

  void runUntil(double time) {
    Job job;
    job.run([&] { advance(time, job); });
  }

  /// Runs on, and gives the devices and the metrics at `times`, and a page that replays it at `frames` if there are
  /// any.
  py::tuple record(const Times& times, const Times& frames, const std::filesystem::path& title,
                   const std::string& source, report::Facts facts, const std::vector<std::string>& show) {
    const sim::Scenario& scenario = get().scenario();
    SampleColumns samples(scenario, program_.info());
    std::string page;
    Job job;
    job.run([&] {
      Times stops;
      std::ranges::set_union(times, frames, std::back_inserter(stops));
      std::optional<report::RunReport> replay;
      if (!frames.empty()) replay.emplace(frames.size(), show);
      for (const double time : stops) {
        advance(time, job);
        if (std::ranges::binary_search(times, time)) samples.add(get());
        if (std::ranges::binary_search(frames, time)) replay->record(get());
      }
      facts.insert(facts.begin(), {{"Scenario", scenario.name}, {"Seed", std::to_string(scenario.seed)}});
      if (replay) page = replay->html(title.string(), facts, source);
    });
    return py::make_tuple(samples.devices(), samples.metrics(), toText(page));
  }

  /// Issues those that are new.
  void warn() {
    std::vector<Diagnostic> all = get().compiled().warnings();
    std::ranges::move(get().warnings(), std::back_inserter(all));
    std::erase_if(all, [this](const Diagnostic& warning) { return !told_.insert(render(warning)).second; });
    warnOf(all);
  }

  void bindPolicy(const std::string& hole, const Policy& policy) {
    warnOf(policy.check(program_, hole, get().scenario().rounds.period));
    get().bind(hole, policy);
  }

  void reload(const Program& program) {
    get().reload(program);
    program_ = program;
  }

  /// With the sensors that events have added, to compile a program to `reload` with.
  sim::Scenario scenario() {
    sim::Scenario present = get().scenario();
    present.sensorTypes = get().sensorTypes();
    return present;
  }

 private:
  /// A period at a time, so that Ctrl-C leaves it fit to go on.
  void advance(double time, Job& job) {
    sim::Simulation& simulation = get();
    const double period = simulation.scenario().rounds.period;
    do {
      job.poll();
      try {
        simulation.runUntil(std::min(time, (std::round(simulation.time() / period) + 1) * period));
      } catch (...) {
        simulation_.reset();
        throw;
      }
    } while (simulation.time() < time);
  }

  Program program_;
  std::optional<sim::Simulation> simulation_;
  std::set<std::string> told_;
};

py::dict metricsOf(HeldSimulation& held) {
  py::dict values;
  for (const sim::Metric& metric : held.get().scenario().metrics) {
    const double value = held.get().metric(values.size());
    values[toText(metric.name)] = value;
  }
  return values;
}

py::dict linksOf(HeldSimulation& held) {
  std::vector<std::int64_t> from;
  std::vector<std::int64_t> to;
  std::vector<double> lengths;
  for (const sim::Link& link : held.get().links()) {
    from.push_back(static_cast<std::int64_t>(link.from));
    to.push_back(static_cast<std::int64_t>(link.to));
    lengths.push_back(link.length);
  }
  return py::dict("from"_a = toArray(from), "to"_a = toArray(to), "length"_a = toArray(lengths));
}

std::size_t indexOfDevice(HeldSimulation& held, DeviceId id) {
  if (const auto index = held.get().find(id)) return *index;
  throw Error("there is no device " + std::to_string(id));
}

}  // namespace

void defineSimulation(py::module_& module) {
  using Held = HeldSimulation;
  py::class_<Held>(module, "Simulation")
      .def(py::init<Program, const sim::Scenario&, unsigned>())
      .def("copy",
           [](Held& held) {
             held.get();  // It throws if a round has failed.
             return held;
           })
      .def("warn", &Held::warn)
      .def("time", [](Held& held) { return held.get().time(); })
      .def("period", [](Held& held) { return held.get().scenario().rounds.period; })
      .def("duration", [](Held& held) { return held.get().scenario().duration; })
      .def("scenario", &Held::scenario)
      .def("sample_times",
           [](Held& held, double every) { return sim::sampleTimes(held.get().scenario().duration, every); })
      .def("replay_times", [](Held& held) { return report::replayTimes(held.get().scenario()); })
      .def("run_until", &Held::runUntil)
      .def("record", &Held::record)
      .def("apply",
           [](Held& held, std::string event) {
             return held.get().apply(sim::parseEvent(std::move(event), held.scenario()));
           })
      .def("reload", &Held::reload)
      .def("metrics", &metricsOf)
      .def("links", &linksOf)
      .def("sensors", [](Held& held, DeviceId id) { return fromValues(held.get().sensors(indexOfDevice(held, id))); })
      .def("oracles", [](Held& held, DeviceId id) { return held.get().oracles(indexOfDevice(held, id)); })
      .def("bind_action",
           [](Held& held, std::string_view hole, std::string_view action) { held.get().bind(hole, action); })
      .def("bind_policy", &Held::bindPolicy)
      .def("bind_function", [](Held& held, std::string_view hole, py::function function) {
        held.get().bindBatches(hole, toCallback(std::move(function)));
      });
}

}  // namespace shoal::python
