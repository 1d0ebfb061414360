#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "sim/network/layout.hpp"
#include "sim/network/spatial_grid.hpp"

namespace shoal::sim {

/// Where the devices are. Each goes in a straight line between turns, so it has an exact position at every time.
/// Times are in seconds, and never go back.
class Motion {
 public:
  Motion(const Scenario& scenario, std::uint64_t seed, const Layout& layout);

  bool isMobile() const { return !velocities_.empty(); }
  /// Makes the turns at waypoints up to this time. Positions are right only at the latest time given here.
  void advance(double time) {
    while (!arrivals_.empty() && arrivals_.top().first <= time) arrive();
  }
  Point position(Slot slot, double time) const {
    if (!isMobile()) return origins_[slot];
    const Velocity& velocity = velocities_[slot];
    const double elapsed = time - velocity.since;
    return {origins_[slot].x + velocity.value.x * elapsed, origins_[slot].y + velocity.value.y * elapsed};
  }

  void steer(Slot slot, Point velocity, double time);
  void place(Slot slot, Point position, double time);
  /// A dead device stands still. Under the waypoint model, one that restarts sets off again.
  void setAlive(Slot slot, bool alive, double time);

  /// Returns the highest speed now, and starts `drift` again from 0.
  double resetDrift(double time);
  /// No device has travelled farther than this since `resetDrift`, apart from being placed.
  double drift(double time) const { return drifted_ + topSpeed_ * (time - topSpeedSince_); }

 private:
  struct Velocity {
    Point value;
    double since = 0;
  };
  struct Journey {
    std::uint64_t key = 0;  ///< Of the last waypoint drawn.
    double arrival = 0;     ///< Infinity for a device that stands still.
  };
  using Arrival = std::pair<double, Slot>;

  void setOff(Slot slot, double time);
  void arrive();

  std::vector<Point> origins_;  ///< At the last turn.
  std::vector<Velocity> velocities_;
  double drifted_ = 0;
  double topSpeed_ = 0;
  double topSpeedSince_ = 0;

  // For the waypoint model.
  Bounds area_;
  double speed_ = 0;
  std::vector<Journey> journeys_;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> arrivals_;
};

}  // namespace shoal::sim
