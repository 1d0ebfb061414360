#pragma once

#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include <shoal/learning.hpp>

#include "cli/frame/command.hpp"
#include "io/console.hpp"
#include "tools/shared/monitor.hpp"

// What `tune`, `train`, `eval` and `sweep` share.
namespace shoal::cli {

struct ExperimentOptions {
  std::string file;
  std::vector<std::string> overrides;
  std::vector<std::string> boundHoles;  ///< By `--bind`.
  std::string format = "table";
  std::string report;
  unsigned threads = 0;

  /// All but `--format` and `--report`.
  void declareInputs(Options& options);
  void declare(Options& options);
  /// `--seed`, as an override of this key.
  void declareSeed(Options& options, const std::string& key, std::string help);
  /// `io::checkWritable` for the report and for each of the others that is named.
  void checkOutputs(std::initializer_list<std::string> others) const;
};

/// `low to high`, or `-` where there is no interval.
std::string intervalText(const learn::Estimate& estimate, int digits);

}  // namespace shoal::cli
