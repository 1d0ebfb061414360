#pragma once

#include <chrono>
#include <filesystem>
#include <initializer_list>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <shoal/learning.hpp>

#include "cli/frame/command.hpp"
#include "cli/frame/console.hpp"

// What `train`, `eval` and `sweep` share.
namespace shoal::cli {

struct ExperimentOptions {
  std::string file;
  std::vector<std::string> overrides;
  std::string format = "table";
  std::string report;
  std::optional<std::uint64_t> threadLimit;

  void declare(Options& options);
  /// `--seed`, as an override of this key.
  void declareSeed(Options& options, const std::string& key, std::string help);
  unsigned threads() const { return static_cast<unsigned>(threadLimit.value_or(0)); }
  /// Fails now if the report, or one of the other files that are named, could not be written at the end, or
  /// would replace an input. `policies` are those that the command reads.
  void checkOutputs(std::initializer_list<std::string> others,
                    std::span<const std::filesystem::path> policies = {}) const;
};

/// Tells each warning once, and shows progress: as a bar on a terminal, and elsewhere as a line for each tenth.
class ConsoleMonitor {
 public:
  learn::Monitor hooks();
  /// Call it before printing results.
  void clear() { bar_.clear(); }

 private:
  void log(double done, const std::string& news);

  Progress bar_;
  bool onTerminal_ = isTerminal(Stream::Messages);
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int tenthsLogged_ = 0;
  std::set<std::string> told_;
};

/// `low to high`, or `-` where there is no interval.
std::string intervalText(const learn::Estimate& estimate, int digits);

}  // namespace shoal::cli
