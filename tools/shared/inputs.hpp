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

/// Each assignment is `HOLE=ACTION` or `HOLE=policy.json`. Throws `UsageError` for an unknown hole or action.
/// `period` is the time between rounds.
std::vector<Binding> loadBindings(const vm::Program& program, std::span<const std::string> assignments, double period,
                                  PolicyFiles files = PolicyFiles::Protected);

}  // namespace shoal::tools
