#pragma once

#include <bit>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "sim/simulation.hpp"
#include "tests/errors.hpp"

namespace shoal::sim::testing {

/// Sanitizers make a run many times as slow, so under them a loop takes only one case in `step`.
inline unsigned thinning(unsigned step) { return SHOAL_SANITIZED ? step : 1; }

inline CompiledScenario compiled(const std::string& program, const std::string& toml,
                                 const std::string& trainedHole = "") {
  const Scenario scenario = parseScenario(toml);
  lang::Options options = compileOptions(scenario);
  if (!trainedHole.empty()) options.trainedHoles = {trainedHole};
  return {scenario, api::compile({"program.agg", program}, options).program};
}

/// The devices' ids, positions and results, and the metrics.
inline std::string textOf(const Sample& sample) {
  std::string text;
  for (const Sample::Device& device : sample.devices) {
    text += Value::tuple({device.id, device.x, device.y, device.result.value_or("none")}).toString() + "\n";
  }
  for (const auto& [name, value] : sample.metrics) text += name + " " + Value(value).toString() + "\n";
  return text;
}

inline void appendBits(const Value& value, std::string& bits) {
  if (value.kind() == Type::Kind::Num) {
    bits += fmt::format("{:x} ", std::bit_cast<std::uint64_t>(value.asNum()));
  } else if (value.kind() == Type::Kind::Bool || value.kind() == Type::Kind::String) {
    bits += value.toString() + ' ';
  } else {
    bits += '(';
    for (const Value& item : value.items()) appendBits(item, bits);
    bits += ')';
  }
}

/// Every bit of a sample, with the outputs. Unlike its text, it tells -0 from 0, and one NaN from another.
inline std::string bitsOf(const Sample& sample) {
  std::string bits;
  for (const Sample::Device& device : sample.devices) {
    appendBits(Value::tuple({device.id, device.x, device.y, device.result.value_or("none")}), bits);
    for (const auto& [name, value] : device.outputs) appendBits(Value::tuple({name, value}), bits);
    bits += '\n';
  }
  for (const auto& [name, value] : sample.metrics) appendBits(value, bits);
  return bits;
}

inline bool tookNoShortCut(const Simulation& simulation) {
  const Statistics::ShortCuts taken = simulation.statistics().shortCuts;
  return taken.inPlace + taken.reordered + taken.steady + taken.lockstep + taken.parallel + taken.pulled == 0;
}

/// The live devices' results, as a list.
inline std::string resultsAt(Simulation& simulation, double time) {
  simulation.runUntil(time);
  std::string text;
  for (const Sample::Device& device : simulation.sample().devices) {
    text += (text.empty() ? "" : ", ") + (device.result ? device.result->toString() : "none");
  }
  return "[" + text + "]";
}

inline std::string line(int devices, const std::string& schedule = "sync") {
  return "[rounds]\nschedule = '" + schedule + "'\n[network]\nlayout = 'grid'\nrows = 1\nspacing = 1\nrange = 1\n" +
         "columns = " + std::to_string(devices) + "\n";
}

}  // namespace shoal::sim::testing
