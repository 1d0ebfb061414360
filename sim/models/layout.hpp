#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <shoal/scenario.hpp>

#include "sim/terrain/terrain.hpp"

namespace shoal::sim {

/// A device's number in the network's graph, and so in most of the simulator's arrays. Vertices are numbered in
/// whatever order runs fastest. A device's *index*, which users see, is its rank among the ids.
using Vertex = std::uint32_t;

/// A network before anything has happened to it, by vertex.
struct Layout {
  std::vector<std::uint32_t> indices;
  std::vector<Point> positions;
  std::vector<std::size_t> firstLink;  ///< Into `linked`, with one more at the end.
  std::vector<Vertex> linked;          ///< Those that each device's messages reach, by rising id.

  std::size_t size() const { return indices.size(); }
  std::span<const Vertex> neighbours(std::size_t vertex) const {
    return {linked.data() + firstLink[vertex], linked.data() + firstLink[vertex + 1]};
  }
  /// The same network, with the device of vertex `order[i]` in vertex i.
  Layout reordered(std::span<const Vertex> order) const;
};

/// What a run will need, as far as it grows with the network.
struct Footprint {
  double deviceBytes = 0;
  double linkBytes = 0;  ///< For both directions.
};

/// Throws `shoal::Error` if a network of this many links passes one of the scenario's limits.
void checkSize(const Scenario& scenario, const Footprint& footprint, std::size_t links);

/// Places and links the devices. Those that are near each other get vertices that are. Throws like `checkSize`.
/// Links that obstacles block are left out, unless the network lists links: all of those must keep their places.
Layout layOut(const Scenario& scenario, std::uint64_t seed, const Footprint& footprint, const Terrain& terrain = {});

/// How far a link reaches: a hair past the range, so that rounding does not part devices that are exactly at it.
inline double reachOf(double range) { return range * (1 + 1e-9); }

/// The links that a table lists, between indices.
std::span<const DeviceTable::Link> listedLinks(const Network& network);

/// The network's file, if it has one.
const DeviceTable* tableOf(const Network& network);

/// The index of the device with this id, if there is one.
std::optional<std::size_t> indexOfId(const Network& network, DeviceId id);

}  // namespace shoal::sim
