#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <shoal/simulation.hpp>

#include "tools/report/colours.hpp"

// What pages and pictures draw beneath the devices. All points here are those of a drawing, whose y runs down.
namespace shoal::report {

/// From the simulator's map to a drawing, and back. On the globe north is up, and a plane keeps its y.
inline sim::Point drawnPoint(sim::Point point, const sim::Space& space) {
  return {point.x, space.isGlobe() ? -point.y : point.y, point.z};
}

/// The least box around some points.
struct Extent {
  NumRange x;
  NumRange y;
  NumRange z;

  void add(sim::Point point);
  sim::Point low() const { return {x.low, y.low, z.low}; }
  sim::Point high() const { return {x.high, y.high, z.high}; }
  /// Wider on each side, but no taller, by this share of its longer side.
  Extent padded(double share) const;
};

struct Scenery {
  using Line = std::vector<sim::Point>;
  struct Obstacle {
    std::vector<Line> rings;  ///< Its outline, and then its holes.
    std::optional<double> height;
  };

  explicit Scenery(const sim::Scenario& scenario);

  bool isEmpty() const { return obstacles.empty() && streets.empty(); }
  /// Widens the devices' extent to the streets, and to the obstacles as far as they are near.
  Extent around(Extent devices) const;

  std::vector<Obstacle> obstacles;
  std::vector<Line> streets;
  bool isCutShort = false;  ///< There were too many points to keep all.

 private:
  Extent ofObstacles_;
  Extent ofStreets_;
};

/// A signal without its noise, in the cells of a level rectangle.
struct Backdrop {
  sim::Point low;  ///< With `high`, its corners.
  sim::Point high;
  std::size_t columns = 0;
  std::vector<double> values;  ///< Row by row. NaN where it has none.
};

/// Through the middle height of the extent.
Backdrop backdropOf(const sim::Simulation& simulation, std::size_t signal, const Extent& extent);

}  // namespace shoal::report
