#include <shoal/program.hpp>

#include <utility>

#include "api/lookup.hpp"
#include "api/parts.hpp"
#include "policy/binding.hpp"
#include "vm/wire/message.hpp"

namespace shoal {
namespace {

ProgramInfo describe(const policy::Image& image) {
  const vm::Program& program = *image.program;
  ProgramInfo info{.result = program.resultType,
                   .sensors = image.unreadSensors,
                   .fingerprint = vm::messageFingerprint(program),
                   .longestMessage = vm::messageSizes(program).greatest,
                   .readsRanges = program.uses.ranges,
                   .readsVectors = program.uses.vectors,
                   .readsPosition = program.uses.position,
                   .dimensions = program.dimensions};
  for (const auto& param : program.params) {
    info.params[param.name] = param.value;
    if (param.range) info.paramRanges[param.name] = {param.range->low, param.range->high};
  }
  for (const auto& port : program.sensors) info.sensors[port.name] = port.type;
  for (const auto& [name, type] : image.unreadSensors) info.unreadSensors.push_back(name);
  for (const auto& port : program.outputs) info.outputs[port.name] = port.type;
  // The program's own hole hides the library's. `findHole` knows that too, but calling it for each hole would take
  // quadratic time, and a forged image may have very many.
  for (const vm::Hole& hole : program.holes) {
    if (!hole.inLibrary || !info.holes.contains(hole.name)) info.holes[hole.name] = api::describeHole(hole);
  }
  return info;
}

}  // namespace

const char* version() { return SHOAL_VERSION; }

Program::Program(Contents contents) {
  contents.info = describe(contents.image);
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

Program Program::load(std::span<const std::uint8_t> image, std::span<const HostFunction> functions,
                      const std::string& name) {
  return Program({policy::decodeImage(image, functions, name)});
}

const ProgramInfo& Program::info() const { return contents_->info; }
const std::vector<Diagnostic>& Program::warnings() const { return contents_->warnings; }
const std::shared_ptr<const vm::Program>& Program::compiled() const { return contents_->image.program; }

std::shared_ptr<const vm::Program> Program::compileAsRelease1() const {
  return contents_->compileAsRelease1 ? contents_->compileAsRelease1() : nullptr;
}

HoleInfo api::describeHole(const vm::Hole& hole) {
  HoleInfo info{.actions = hole.actions, .perNeighbour = hole.perNeighbour};
  for (const auto& observation : hole.observations) info.observations.push_back({observation.name, observation.type});
  if (const auto& choice = hole.continuous) {
    info.continuous = HoleInfo::Continuous{choice->name, choice->type, {choice->low, choice->high}};
  }
  return info;
}

void api::failUnknown(const std::string& what, std::string_view name, const std::vector<std::string>& known) {
  throw Error(what + " `" + printable(name) + "`", {}, printable(didYouMean(name, known, "it has")));
}

std::size_t api::holeIndex(const vm::Program& program, std::string_view name) {
  if (const auto found = program.findHole(name)) return *found;
  std::map<std::string, std::size_t> holes;
  for (const vm::Hole& hole : program.holes) holes.emplace(hole.name, 0);
  return lookUp(holes, "the program has no hole", name);
}

std::uint32_t api::actionIndex(const vm::Hole& hole, std::string_view name) {
  if (const auto action = policy::fixedAction(name, hole)) return *action;
  if (hole.continuous) {
    throw Error("the hole `" + hole.name + "` has no actions, since it is continuous", {},
                "bind it to a policy, or to `default`");
  }
  failUnknown("the hole `" + hole.name + "` has no action", name, hole.actions);
}

}  // namespace shoal
