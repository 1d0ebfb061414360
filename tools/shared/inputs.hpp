#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <shoal/policy.hpp>

#include "vm/program.hpp"

// What the commands and the REPL both make of their users' words.
namespace shoal::tools {

bool isUnknownName(const Diagnostic& fault, std::string_view name);
/// Gives the fix, if the fault is an unknown name that one of these sensors has.
void suggestSensor(Diagnostic& fault, const std::map<std::string, Type>& sensors);

struct Binding {
  std::size_t hole = 0;  ///< In `Program::holes`.
  std::string choice;
  std::optional<Policy> policy;  ///< If the choice names a file.
  std::shared_ptr<vm::Decider> decider;
};

/// Whether the command may later save a new policy over one that it has read.
enum class PolicyFiles : std::uint8_t { Protected, Replaceable };

/// `choice` is an action or a policy file, and `period` the time between rounds. Throws `UsageError` for an unknown
/// action.
Binding loadBinding(const vm::Program& program, std::size_t index, const std::string& choice, double period,
                    PolicyFiles files = PolicyFiles::Protected);
/// The same for each `HOLE=CHOICE`. It also throws `UsageError` for a hole that is unknown, or is named twice.
std::vector<Binding> loadBindings(const vm::Program& program, std::span<const std::string> assignments, double period);

}  // namespace shoal::tools
