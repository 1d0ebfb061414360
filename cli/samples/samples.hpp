#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "sim/simulation.hpp"

// A simulation's present state, in each of the formats of `shoal run`.
namespace shoal::cli {

// These two print as they go, since a large network's text is larger than the network.

void printJsonSample(sim::Simulation& simulation);
void printCsvSample(sim::Simulation& simulation, bool withHeader);

struct TableStyle {
  std::size_t width = 100;
  bool colour = false;
};

/// For people, and about a screen long for any size of network: a picture, the devices or a summary, and the metrics.
std::string sampleTable(sim::Simulation& simulation, const TableStyle& style);

/// By index. Empty unless the network's file names its devices.
std::span<const std::string> deviceNames(const sim::Simulation& simulation);
/// The result for column 0, and else the program's output `column - 1`; null where the device has none.
const Value* valueIn(const sim::Sample::Device& device, std::size_t column, const vm::Program& program);

}  // namespace shoal::cli
