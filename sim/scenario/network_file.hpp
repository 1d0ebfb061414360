#pragma once

#include <map>
#include <string>

#include "sim/scenario/settings.hpp"

namespace shoal::sim {

/// So that the square of a distance is finite.
inline constexpr double maxCoordinate = 1e150;

/// The table or GraphML file, and any table of links, that `[network]` names. `sensors` are those whose types the
/// scenario states.
DeviceTable readNetworkFile(const Setting& network, const std::map<std::string, Type>& sensors,
                            const ScenarioLimits& limits);

/// Throws if a network has more `devices` or `links` than the key of that name in `[limits]` allows.
void checkCount(double count, std::size_t limit, std::string_view key, const Setting& blamed);

}  // namespace shoal::sim
