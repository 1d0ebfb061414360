#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/engine/clock.hpp"
#include "sim/engine/formula.hpp"
#include "sim/network/layout.hpp"

namespace shoal::sim {

/// All that the runs of one `Model` share.
struct Plan {
  struct MetricFormulas {
    Formula value;
    std::optional<Formula> over;
  };

  Scenario scenario;
  std::shared_ptr<const vm::Program> program;
  Clock clock;
  Tick delay = 0;
  Tick retain = 0;
  Footprint footprint;
  std::vector<std::optional<Formula>> wheres;  ///< For each event.
  std::vector<MetricFormulas> metrics;
  const vm::Port* velocity = nullptr;  ///< The output that moves the devices, if one does.

  /// Whether every message reaches the sender's first neighbours at once, until an event changes the links.
  bool deliversAtOnce() const {
    return scenario.network.loss == 0 && delay == 0 && scenario.mobility.model == Mobility::Model::None;
  }
};

/// Throws `shoal::Error` if a run to this time would be absurdly long.
void checkDuration(const Scenario& scenario, double time);

}  // namespace shoal::sim
