#include "sim/core/releases.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <shoal/diagnostic_code.hpp>

#include "base/random.hpp"
#include "io/files.hpp"
#include "policy/image.hpp"
#include "sim/simulation.hpp"
#include "vm/pace.hpp"

namespace shoal::sim {
namespace {

constexpr const char* releaseOutput = "release";

std::shared_ptr<const vm::Program> loadRelease(const Event::Update& update, const Scenario& scenario,
                                               std::uint64_t& digest) {
  const std::string text = io::readFile(update.file, policy::maxImageBytes, "update", update.location);
  digest = mixText(digest, text);
  const std::vector<std::uint8_t> bytes(text.begin(), text.end());
  if (policy::startsAsImage(bytes)) return policy::decodeImage(bytes, {}, update.file).program;
  lang::Options options = compileOptions(scenario);
  options.importer = [&](const std::string& path, const std::string& importer) {
    lang::Source imported = lang::importFromDisk(path, importer);
    digest = mixText(digest, imported.text);
    return imported;
  };
  const lang::Source source{update.file, text};
  for (;;) {
    try {
      return api::compile(source, options).program;
    } catch (const Error& error) {
      // An update may have dropped a param that the scenario sets.
      const Diagnostic& fault = error.diagnostic();
      if (fault.code != DiagnosticCode::UnknownParam || options.params.erase(fault.subject) == 0) throw;
    }
  }
}

/// The places, as they are in a record that starts at `slot` and whose layouts are numbered from `firstLayout`.
std::vector<vm::Place> shifted(std::vector<vm::Place> places, std::uint32_t slot, std::uint32_t firstLayout) {
  for (vm::Place& place : places) {
    place.slot += slot;
    place.record += firstLayout;
    for (std::vector<vm::Place>& arm : place.arms) arm = shifted(std::move(arm), slot, firstLayout);
  }
  return places;
}

void addUses(vm::Uses& all, const vm::Uses& more) {
  using vm::Uses;
  for (const auto part : {&Uses::ids, &Uses::ranges, &Uses::lags, &Uses::vectors, &Uses::vectorsZ, &Uses::position,
                          &Uses::random, &Uses::nextRound, &Uses::onChange, &Uses::send, &Uses::heap}) {
    all.*part = all.*part || more.*part;
  }
}

/// Gives each port whose name is new a slot from `width` on.
void addPorts(std::vector<vm::Port>& all, std::uint32_t& width, const std::vector<vm::Port>& more,
              std::string_view what, const Location& event) {
  for (const vm::Port& port : more) {
    const vm::Port* known = findPort(all, port.name);
    if (known == nullptr) {
      all.push_back({port.name, port.type, width, port.required});
      width += static_cast<std::uint32_t>(port.width());
    } else if (known->type != port.type) {
      throw Error(fmt::format("the {} `{}` is a {} in this update, and a {} before it", what, port.name,
                              port.type.toString(), known->type.toString()),
                  event, "in a simulation, a name has one type: give this one another name");
    }
  }
}

void checkFits(const vm::Program& update, const vm::Program& first, const Scenario& scenario, const Location& event) {
  if (!first.trainedHoles.empty()) throw Error("a scenario with an update cannot be used for training", event);
  if (update.resultType != first.resultType) {
    throw Error(fmt::format("the result is a {} in this update, and a {} before it", update.resultType.toString(),
                            first.resultType.toString()),
                event, "in a simulation, the result has one type: show what is new with `output`");
  }
  const unsigned dimensions = scenario.network.space.dimensions();
  if (update.dimensions != dimensions && (update.uses.position || update.uses.vectors)) {
    throw Error(fmt::format("the network has {} dimensions, but this update was compiled for {}", dimensions,
                            update.dimensions),
                event);
  }
}

bool isNameTaken(const std::string& name, const vm::Program& program, const Scenario& scenario) {
  return findPort(program.outputs, name) != nullptr || std::ranges::count(program.params, name, &vm::Param::name) > 0 ||
         scenario.sensorTypes.contains(name) || std::ranges::count(scenario.oracles, name, &Oracle::name) > 0;
}

}  // namespace

std::optional<std::uint32_t> releaseOf(const Event& event, const Plan& plan) {
  if (!event.update || plan.scenario.isInteractive) return std::nullopt;
  for (std::uint32_t number = 1; plan.releases && number < plan.releases->all.size(); ++number) {
    if (plan.releases->all[number].file == event.update->file) return number;
  }
  throw Error("a simulation can be given only the updates that its scenario names", event.update->location,
              "add an event with this `update` to the scenario");
}

std::shared_ptr<const Releases> loadReleases(const Scenario& scenario, std::shared_ptr<const vm::Program> first) {
  if (scenario.isInteractive ||
      std::ranges::none_of(scenario.events, [](const Event& event) { return event.update.has_value(); })) {
    return nullptr;
  }
  const auto releases = std::make_shared<Releases>();
  const auto shown = std::make_shared<vm::Program>(*first);
  shown->layouts.resize(1);
  shown->outputs.clear();
  vm::Place branch{.kind = vm::Place::Kind::Branch, .sent = true};
  std::uint32_t width = 0;
  const auto add = [&](Releases::Release release, const Location& event) {
    const vm::Program& program = *release.program;
    const auto firstLayout = static_cast<std::uint32_t>(shown->layouts.size()) - 1;
    release.slot = std::exchange(width, width + program.recordWidth());
    branch.arms.push_back(shifted(program.layouts.front().places, release.slot, firstLayout));
    for (const vm::RecordLayout& layout : std::span(program.layouts).subspan(1)) {
      shown->layouts.push_back({layout.width, shifted(layout.places, 0, firstLayout)});
    }
    addPorts(shown->outputs, width, program.outputs, "output", event);
    addPorts(shown->sensors, shown->sensorWidth, program.sensors, "sensor", event);
    addUses(shown->uses, program.uses);
    releases->all.push_back(std::move(release));
  };
  add({.program = std::move(first)}, {});
  for (const Event& event : scenario.events) {
    const std::optional<Event::Update>& update = event.update;
    if (!update || std::ranges::count(releases->all, update->file, &Releases::Release::file) > 0) continue;
    std::shared_ptr<const vm::Program> program = loadRelease(*update, scenario, releases->digest);
    checkFits(*program, *shown, scenario, update->location);
    add({update->file, std::move(program), update->trialRounds}, update->location);
  }

  const auto take = [&](std::size_t cells) { return std::exchange(width, width + static_cast<std::uint32_t>(cells)); };
  releases->branchSlot = branch.slot = take(1);
  releases->offersSlot = take(3);
  shown->resultSlot = take(shown->resultType.width());
  shown->paceSlot = take(vm::PaceCells::count);
  if (!isNameTaken(releaseOutput, *shown, scenario)) {
    addPorts(shown->outputs, width, {{releaseOutput, Type::num()}}, "output", {});
    releases->number = &shown->outputs.back();
  }
  shown->dimensions = scenario.network.space.dimensions();
  shown->layouts.front() = {width, {std::move(branch)}};
  releases->shown = shown;
  return releases;
}

}  // namespace shoal::sim
