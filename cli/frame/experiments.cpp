#include "cli/frame/experiments.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/frame/inputs.hpp"
#include "cli/frame/outputs.hpp"
#include "io/columns.hpp"
#include "io/files.hpp"
#include "io/usage.hpp"

namespace shoal::cli {

void ExperimentOptions::declareInputs(Options& options) {
  options.argument("EXPERIMENT", "A TOML file that names the program, the hole and the scenarios", file);
  options
      .add("--set", "KEY=VALUE", "Override a key of the experiment or of its scenarios, as in learner.episodes=50",
           assignmentsInto(overrides))
      .repeatable();
  options
      .add("--bind", "HOLE=CHOICE", "Fill another hole with one of its actions, or with a policy file",
           [this](const std::string& text) {
             assignmentsInto(overrides)(text);
             overrides.back().insert(0, "bind.");
             boundHoles.push_back(text.substr(0, text.find_first_of("= ")));
           })
      .repeatable();
  declareThreads(options, threads);
}

void ExperimentOptions::declare(Options& options) {
  declareInputs(options);
  declareFormat(options, format);
  options.add("--report", "FILE.html", "Write a page of the results", reportInto(report, {".html"}));
}

void ExperimentOptions::declareSeed(Options& options, const std::string& key, std::string help) {
  options.add("--seed", "N", std::move(help), [this, key](const std::string& text) {
    overrides.push_back(fmt::format("{}={}", key, io::parseWhole(text, 0, std::numeric_limits<std::int64_t>::max())));
  });
}

void ExperimentOptions::checkOutputs(std::initializer_list<std::string> others) const {
  for (const std::string& output : others) {
    if (!output.empty()) io::checkWritable(output);
  }
  if (!report.empty()) io::checkWritable(report);
}

std::string intervalText(const learn::Estimate& estimate, int digits) {
  if (std::isnan(estimate.low)) return "-";
  return fmt::format("{} to {}", io::shortNum(estimate.low, digits), io::shortNum(estimate.high, digits));
}

}  // namespace shoal::cli
