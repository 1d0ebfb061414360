#include "tools/node/program_flags.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <utility>

#include <fmt/core.h>
#include <shoal/diagnostic_code.hpp>

#include "api/lookup.hpp"
#include "api/parts.hpp"
#include "io/console.hpp"
#include "lang/names/modules.hpp"
#include "policy/binding.hpp"
#include "tools/node/sensors.hpp"
#include "tools/node/warnings.hpp"

namespace shoal::node {
namespace {

/// A file is known by its first bytes. A pipe cannot be read twice, and an empty file has none, so those go by name.
bool holdsImage(const std::filesystem::path& file) {
  std::error_code unknown;
  std::array<std::uint8_t, 4> start{};
  if (std::filesystem::is_regular_file(file, unknown) &&
      std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(start.data()), start.size())) {
    return policy::startsAsImage(start);
  }
  return file.extension() == ".shoal";
}

/// The compiler shows where the program disagrees with a sensor's type, but does not know that a flag gave that type.
Diagnostic withFlagToBlame(Diagnostic fault, const ProgramFlags& flags, const CompileOptions& options) {
  for (const auto& [name, text] : byName(flags.sensors)) {
    if (fault.code != DiagnosticCode::SensorType || fault.subject != name) continue;
    fault.hint = fmt::format("`--sensor {}={}` makes it a {}; a value is written as 1, true or '\"text\"'",
                             printable(name), printable(text), options.sensors.at(name).toString());
  }
  return fault;
}

/// Keeps every reward that a device can work out. Few read an oracle, so all are tried together first.
Program compileWithLocalRewards(const std::string& file, CompileOptions options) {
  const std::string text = lang::readSource(file).text;
  Program program = Program::compileAsFile(text, file, options);
  std::vector<std::string> rewarded;
  for (const vm::Hole& hole : program.compiled()->holes) {
    if (hole.hasReward && std::ranges::count(options.learnedHoles, hole.name) == 0) rewarded.push_back(hole.name);
  }
  const auto keepRewards = [&](const std::vector<std::string>& holes) {
    CompileOptions more = options;
    std::ranges::copy(holes, std::back_inserter(more.learnedHoles));
    try {
      program = Program::compileAsFile(text, file, more);
    } catch (const Error&) {
      return false;
    }
    options = std::move(more);
    return true;
  };
  if (rewarded.size() > 1 && keepRewards(rewarded)) return program;
  for (const std::string& hole : rewarded) keepRewards({hole});
  return program;
}

Program compileSource(const ProgramFlags& flags) {
  CompileOptions options{.dimensions = flags.dimensions, .learnedHoles = flags.learnedHoles};
  for (const auto& [name, text] : byName(flags.params)) options.params[name] = parseFlagValue(text);
  for (const auto& [name, text] : byName(flags.sensors)) {
    options.sensors[name] = parseFlagValue(text).type().value_or(Type::never());
  }
  try {
    return flags.keepsLocalRewards ? compileWithLocalRewards(flags.file, options)
                                   : Program::compileFile(flags.file, options);
  } catch (const Error& error) {
    throw Error(withFlagToBlame(error.diagnostic(), flags, options));
  }
}

Program loadImage(const ProgramFlags& flags) {
  Program program = Program::loadFile(flags.file);
  const vm::Program& compiled = *program.compiled();
  const auto refuse = [&](const std::string& cause, const std::string& flag) {
    throw Error(cause, {flags.file}, "compile the source again, with " + printable(flag));
  };
  if (!flags.params.empty()) refuse("the params of an image cannot be changed", "--param " + flags.params.front());
  checkDimensions(program, flags.dimensions, flags.file);
  for (const std::string& hole : flags.learnedHoles) {
    if (std::ranges::count(compiled.trainedHoles, api::holeIndex(compiled, hole)) > 0) continue;
    refuse("the image does not keep the reward of the hole `" + printable(hole) + "`", "--learn " + hole);
  }
  Device device(program, 0);  // It checks the sensors' names and types.
  for (const auto& [name, text] : byName(flags.sensors)) device.setSensor(name, parseFlagValue(text));
  for (const auto& [hole, binding] : program.contents().image.bindings) {
    // The source draws no warning for the policies that the library ships, so neither does its image.
    if (!binding.policy || compiled.holes[hole].inLibrary) continue;
    for (const Diagnostic& warning :
         policy::changesSinceTraining(*binding.policy, compiled.holes[hole], compiled, flags.period, flags.file)) {
      io::tell(warning);
    }
  }
  return program;
}

}  // namespace

std::map<std::string, std::string> byName(const std::vector<std::string>& assignments) {
  std::map<std::string, std::string> texts;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    texts[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return texts;
}

void checkDimensions(const Program& image, unsigned dimensions, const std::string& file) {
  const vm::Program& compiled = *image.compiled();
  if (dimensions <= compiled.dimensions || !(compiled.uses.position || compiled.uses.vectors)) return;
  throw Error("the image is for positions of two coordinates, and not three", {file},
              "compile the source again, with --dimensions 3");
}

Program openProgram(const ProgramFlags& flags) {
  Program program = holdsImage(flags.file) ? loadImage(flags) : compileSource(flags);
  for (const Diagnostic& warning : program.warnings()) io::tell(warning);
  for (const std::string& name : program.info().unreadSensors) {
    warn("the program does not read the sensor `" + printable(name) + "`");
  }
  return program;
}

HoleBindings readBindings(const Program& program, const std::vector<std::string>& assignments,
                          std::optional<double> period) {
  HoleBindings bindings;
  for (const auto& [name, choice] : byName(assignments)) {
    const vm::Hole& hole = program.compiled()->holes[api::holeIndex(program, name)];
    if (!policy::namesPolicyFile(choice, hole.actions)) {
      api::actionIndex(hole, choice);
      bindings.emplace(name, choice);
      continue;
    }
    const Policy policy = Policy::load(choice);
    for (const Diagnostic& warning : policy.check(program, name, period)) io::tell(warning);
    bindings.emplace(name, policy);
  }
  return bindings;
}

}  // namespace shoal::node
