#include "sim/models/layout.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include <fmt/format.h>

#include "base/text.hpp"
#include "sim/models/graph.hpp"
#include "sim/models/randomness.hpp"
#include "sim/models/spatial_grid.hpp"
#include "sim/resources.hpp"
#include "sim/terrain/placing.hpp"

namespace shoal::sim {
namespace {

double memoryLimit(const Scenario& scenario) {
  return scenario.limits.memoryBytes ? static_cast<double>(*scenario.limits.memoryBytes) : usableMemory();
}

double memoryNeeded(const Scenario& scenario, const Footprint& footprint, std::size_t links) {
  return static_cast<double>(scenario.network.deviceCount()) * footprint.deviceBytes +
         static_cast<double>(links) * footprint.linkBytes;
}

/// By index.
std::vector<Point> drawPositions(const Network& network, std::uint64_t seed, std::uint64_t attempt) {
  if (const DeviceTable* table = tableOf(network)) return table->positions;
  std::vector<Point> positions(network.deviceCount());
  const std::uint64_t key = mix(streamKey(seed, Purpose::Position), attempt);
  const std::uint64_t heightKey = mix(key, ~std::uint64_t{0});
  const bool hasHeights = network.space.dimensions() == 3;
  const auto* grid = std::get_if<Network::Grid>(&network.layout);
  const auto* random = std::get_if<Network::Random>(&network.layout);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Point chance{uniform(mix(key, 2 * i)), uniform(mix(key, 2 * i + 1)),
                       hasHeights ? uniform(mix(heightKey, i)) : 0.5};
    if (grid != nullptr) {
      const std::size_t row = i / grid->columns % grid->rows;
      const std::size_t layer = i / grid->columns / grid->rows;
      positions[i] = {static_cast<double>(i % grid->columns) * grid->spacing + (2 * chance.x - 1) * grid->jitter,
                      static_cast<double>(row) * grid->spacing + (2 * chance.y - 1) * grid->jitter,
                      static_cast<double>(layer) * grid->spacing + (2 * chance.z - 1) * grid->jitter};
    } else {
      positions[i] = {chance.x * random->width, chance.y * random->height, chance.z * random->depth};
    }
  }
  if (network.shuffledIds) shuffle(std::span(positions), streamKey(seed, Purpose::Id));
  return positions;
}

/// Refuses a network with too many links before any is stored. Returns a guess at their number, in both directions.
std::size_t checkLinksInRange(const Scenario& scenario, const Footprint& footprint, const SpatialGrid& grid) {
  const std::size_t devices = grid.order().size();
  std::size_t candidates = 0;
  for (std::size_t rank = 0; rank < devices; ++rank) candidates += grid.nearAtMost(grid.at(rank)) - 1;
  if (candidates / 2 <= scenario.limits.links &&
      memoryNeeded(scenario, footprint, candidates / 2) <= memoryLimit(scenario)) {
    return candidates / 2;
  }
  std::size_t arcs = 0;
  std::vector<std::uint32_t> scratch;
  for (std::size_t rank = 0; rank < devices && arcs / 2 <= scenario.limits.links; ++rank) {
    arcs += grid.near(grid.at(rank), scratch).size() - 1;
  }
  checkSize(scenario, footprint, arcs / 2);
  return arcs;
}

Layout linkInRange(const Scenario& scenario, const Footprint& footprint, std::span<const Point> positions,
                   double reach) {
  const Space& space = scenario.network.space;
  SpatialGrid grid;
  if (space.isGlobe()) {
    std::vector<Point> embedded;
    for (const Point position : positions) embedded.push_back(space.embedded(position));
    grid.build(embedded, reach);
  } else {
    grid.build(positions, reach);
  }
  Layout layout{.indices = grid.order(), .firstLink = {0}};
  layout.linked.reserve(checkLinksInRange(scenario, footprint, grid));
  layout.positions.reserve(layout.size());
  for (const std::uint32_t index : layout.indices) layout.positions.push_back(positions[index]);
  layout.firstLink.reserve(layout.size() + 1);
  std::vector<std::uint32_t> scratch;
  std::vector<std::uint64_t> byIndex;
  for (Vertex vertex = 0; vertex < layout.size(); ++vertex) {
    byIndex.clear();
    for (const Vertex other : grid.near(grid.at(vertex), scratch)) {
      if (space.isGlobe() && space.distance(layout.positions[vertex], layout.positions[other]) > reach) continue;
      if (other != vertex) byIndex.push_back(std::uint64_t{layout.indices[other]} << 32U | other);
    }
    std::ranges::sort(byIndex);
    for (const std::uint64_t entry : byIndex) layout.linked.push_back(static_cast<Vertex>(entry));
    layout.firstLink.push_back(layout.linked.size());
  }
  return layout;
}

/// With each device in the vertex of its index.
Layout linkAsListed(const Network& network, const std::vector<Point>& positions) {
  Layout layout{.indices = std::vector<std::uint32_t>(positions.size()),
                .positions = positions,
                .firstLink = std::vector<std::size_t>(positions.size() + 1)};
  std::iota(layout.indices.begin(), layout.indices.end(), 0);
  for (const DeviceTable::Link& link : listedLinks(network)) {
    ++layout.firstLink[link.from + 1];
    if (!network.directed) ++layout.firstLink[link.to + 1];
  }
  std::partial_sum(layout.firstLink.begin(), layout.firstLink.end(), layout.firstLink.begin());
  layout.linked.resize(layout.firstLink.back());
  std::vector<std::size_t> next = layout.firstLink;
  for (const DeviceTable::Link& link : listedLinks(network)) {  // They are sorted, so each row comes out sorted.
    layout.linked[next[link.from]++] = link.to;
    if (!network.directed) layout.linked[next[link.to]++] = link.from;
  }
  return layout;
}

/// The links of two layouts that have each device in the same vertex.
Layout unite(const Layout& one, const Layout& other) {
  Layout both{.indices = one.indices, .positions = one.positions, .firstLink = {0}};
  const auto byId = [&](Vertex a, Vertex b) { return one.indices[a] < one.indices[b]; };
  for (Vertex vertex = 0; vertex < both.size(); ++vertex) {
    std::ranges::set_union(one.neighbours(vertex), other.neighbours(vertex), std::back_inserter(both.linked), byId);
    both.firstLink.push_back(both.linked.size());
  }
  return both;
}

Layout drawLayout(const Scenario& scenario, std::uint64_t seed, const Footprint& footprint, const Terrain& terrain,
                  std::uint64_t attempt) {
  const Network& network = scenario.network;
  std::vector<Point> positions = drawPositions(network, seed, attempt);
  fitToTerrain(positions, network, terrain, mix(streamKey(seed, Purpose::Clearing), attempt));
  checkSize(scenario, footprint, listedLinks(network).size());
  const std::optional<std::vector<Point>> starters = startersOfTraces(positions, scenario);
  if (network.range && starters && !network.connected) {
    // Devices that move need no first links, and the absent ones would have too many. So this only checks the limits.
    if (!starters->empty()) linkInRange(scenario, footprint, *starters, reachOf(*network.range));
  } else if (network.range) {
    Layout layout = linkInRange(scenario, footprint, positions, reachOf(*network.range));
    if (listedLinks(network).empty()) return layout;
    layout = unite(layout, linkAsListed(network, positions).reordered(layout.indices));
    checkSize(scenario, footprint, layout.linked.size() / 2);
    return layout;
  }
  const Bounds bounds = boundsOf(positions);
  SpatialGrid grid;
  grid.build(positions, std::sqrt(squaredDistance(bounds.low, bounds.high) / static_cast<double>(positions.size())));
  return linkAsListed(network, positions).reordered(grid.order());
}

bool isConnected(const Layout& layout, bool directed) {
  Graph graph{.vertices = layout.size()};
  for (Vertex vertex = 0; vertex < layout.size(); ++vertex) {
    if (!directed && layout.neighbours(vertex).empty()) return layout.size() == 1;
    for (const Vertex other : layout.neighbours(vertex)) graph.arcs.emplace_back(vertex, other);
  }
  graph.lengths.assign(graph.arcs.size(), 1);
  if (directed) graph = bothWays(graph);
  const Vertex first = 0;
  return std::ranges::all_of(shortestDistances(std::move(graph), {&first, 1}),
                             [](double hops) { return std::isfinite(hops); });
}

}  // namespace

const DeviceTable* tableOf(const Network& network) {
  const auto* file = std::get_if<Network::File>(&network.layout);
  return file != nullptr ? file->table.get() : nullptr;
}

std::optional<std::size_t> indexOfId(const Network& network, DeviceId id) {
  if (const DeviceTable* table = tableOf(network)) return table->indexOf(id);
  return id < network.deviceCount() ? std::optional<std::size_t>(id) : std::nullopt;
}

std::span<const DeviceTable::Link> listedLinks(const Network& network) {
  if (const DeviceTable* table = tableOf(network)) return table->links;
  return network.links ? *network.links : std::span<const DeviceTable::Link>();
}

Layout Layout::reordered(std::span<const Vertex> order) const {
  std::vector<Vertex> newVertex(size());
  for (Vertex vertex = 0; vertex < size(); ++vertex) newVertex[order[vertex]] = vertex;
  Layout result{.firstLink = {0}};
  result.indices.reserve(size());
  result.positions.reserve(size());
  result.firstLink.reserve(size() + 1);
  result.linked.reserve(linked.size());
  for (const Vertex old : order) {
    result.indices.push_back(indices[old]);
    result.positions.push_back(positions[old]);
    for (const Vertex other : neighbours(old)) result.linked.push_back(newVertex[other]);
    result.firstLink.push_back(result.linked.size());
  }
  return result;
}

void checkSize(const Scenario& scenario, const Footprint& footprint, std::size_t links) {
  constexpr std::size_t mostVertices = std::size_t{1} << 30U;
  const Location& origin = scenario.network.location;
  const std::size_t devices = scenario.network.deviceCount();
  if (const std::size_t limit = std::min(scenario.limits.devices, mostVertices); devices > limit) {
    throw Error(fmt::format("the network has {} devices, past the limit of {} devices", devices, limit), origin,
                limit < mostVertices ? "raise `devices` under [limits]" : "");
  }
  if (links > scenario.limits.links) {
    throw Error(fmt::format("the network has more than the limit of {} links", scenario.limits.links), origin,
                "shorten the range, spread the devices out, or raise `links` under [limits]");
  }
  const double needed = memoryNeeded(scenario, footprint, links);
  if (const double limit = memoryLimit(scenario); needed > limit) {
    throw Error(fmt::format("the run needs about {} of memory, past the limit of {}",
                            bytesText(static_cast<std::size_t>(std::min(needed, 1e18))),
                            bytesText(static_cast<std::size_t>(limit))),
                origin, "use fewer devices or links, or raise `memory_gib` under [limits]");
  }
}

Layout layOut(const Scenario& scenario, std::uint64_t seed, const Footprint& footprint, const Terrain& terrain) {
  constexpr std::size_t mostWork = 20'000'000;  // Devices and links, over all attempts: about a second.
  constexpr std::uint64_t mostAttempts = 10'000;
  std::size_t work = 0;
  for (std::uint64_t attempt = 1;; ++attempt) {
    Layout layout = drawLayout(scenario, seed, footprint, terrain, attempt);
    std::optional<Layout> clear;
    if (terrain.radio) clear = withoutBlockedLinks(layout, *terrain.radio);
    if (!scenario.network.connected || isConnected(clear ? *clear : layout, scenario.network.directed)) {
      return clear && listedLinks(scenario.network).empty() ? *std::move(clear) : std::move(layout);
    }
    work += layout.size() + layout.linked.size();
    if (work > mostWork || attempt == mostAttempts) {
      throw Error(fmt::format("none of {} layouts drawn with the seed {} was connected", attempt, seed),
                  scenario.network.location, "lengthen the range, or put the devices closer together");
    }
  }
}

}  // namespace shoal::sim
