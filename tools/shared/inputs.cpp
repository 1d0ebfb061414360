#include "tools/shared/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <shoal/diagnostic_code.hpp>

#include "api/parts.hpp"
#include "io/console.hpp"
#include "io/files.hpp"
#include "io/usage.hpp"
#include "policy/binding.hpp"

namespace shoal::tools {
namespace {

std::shared_ptr<vm::Decider> actionDecider(const vm::Hole& hole, const std::string& choice) {
  if (const auto action = policy::fixedAction(choice, hole)) return std::make_shared<vm::FixedAction>(*action);
  if (hole.continuous) {
    throw io::UsageError(
        fmt::format("--bind: the hole `{}` has no actions, and there is no file `{}`; give `default`, or a policy file",
                    hole.name, choice));
  }
  throw io::UsageError(fmt::format("--bind: the hole `{}` has no action `{}`; give one of `{}`, or a policy file",
                                   hole.name, choice, fmt::join(hole.actions, "`, `")));
}

}  // namespace

bool isUnknownName(const Diagnostic& fault, std::string_view name) {
  return fault.code == DiagnosticCode::UnknownName && fault.subject == name;
}

void suggestSensor(Diagnostic& fault, const std::map<std::string, Type>& sensors) {
  for (const auto& [name, type] : sensors) {
    if (isUnknownName(fault, name) && fault.notes.empty())
      fault.hint = fmt::format("a sensor is read with `sense(\"{}\")`", name);
  }
}

Binding loadBinding(const vm::Program& program, std::size_t index, const std::string& choice, double period,
                    PolicyFiles files) {
  const vm::Hole& hole = program.holes[index];
  if (!policy::namesPolicyFile(choice, hole.actions)) return {index, choice, std::nullopt, actionDecider(hole, choice)};
  const auto read = files == PolicyFiles::Replaceable ? io::readToReplace : io::readFile;
  const Policy file = Policy::parse(io::decodeText(read(choice, policy::maxPolicyBytes, "policy", {}), choice), choice);
  const std::shared_ptr<const policy::Policy> found = api::policyFor(file, hole);
  for (const Diagnostic& warning : changesSinceTraining(*found, hole, program, period, choice)) io::tell(warning);
  return {index, choice, file, file.deciderFor(hole)};
}

std::vector<Binding> loadBindings(const vm::Program& program, std::span<const std::string> assignments, double period) {
  std::vector<Binding> bindings;
  for (const std::string& assignment : assignments) {
    const std::string name = assignment.substr(0, assignment.find('='));
    const auto hole = program.findHole(name);
    if (!hole) {
      std::vector<std::string> names;
      names.reserve(program.holes.size());
      for (const vm::Hole& other : program.holes) names.push_back(other.name);
      throw io::UsageError(fmt::format("--bind: the program reaches no hole `{}`{}", name,
                                       names.empty() ? "" : fmt::format(", only `{}`", fmt::join(names, "`, `"))));
    }
    if (std::ranges::find(bindings, *hole, &Binding::hole) != bindings.end()) {
      throw io::UsageError(fmt::format("--bind: the hole `{}` is bound twice", name));
    }
    bindings.push_back(loadBinding(program, *hole, assignment.substr(name.size() + 1), period));
  }
  return bindings;
}

}  // namespace shoal::tools
