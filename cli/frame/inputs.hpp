#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/frame/command.hpp"
#include "sim/model.hpp"

// The options that several commands share, and what they load.
namespace shoal::cli {

/// `-s`, `--set` and `--seed`.
struct ScenarioOptions {
  std::string file;  ///< Empty for the default scenario.
  std::vector<std::string> overrides;
  std::optional<std::uint64_t> seed;

  void declare(Options& options);
  sim::Scenario load() const;
  /// Loads the scenario, compiles the program for it, and tells the warnings.
  sim::Model compile(lang::Source program) const;
};

bool isUnknownName(const Diagnostic& fault, std::string_view name);
/// Gives the fix, if the fault is an unknown name that one of these sensors has.
void suggestSensor(Diagnostic& fault, const std::map<std::string, Type>& sensors);

/// For `--report`. A name with no extension, such as /dev/stdout, passes too.
Options::Reader reportInto(std::string& target, std::vector<std::string> extensions);

struct Binding {
  std::size_t hole = 0;  ///< In `Program::holes`.
  std::shared_ptr<vm::Decider> decider;
};

/// `--bind`.
void declareBindings(Options& options, std::vector<std::string>& assignments);
/// Each assignment is `HOLE=ACTION` or `HOLE=policy.json`. Throws `UsageError` for an unknown hole or action.
std::vector<Binding> loadBindings(const vm::Program& program, std::span<const std::string> assignments);

}  // namespace shoal::cli
