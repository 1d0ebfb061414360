#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "tools/report/channel.hpp"
#include "tools/report/scenery.hpp"

namespace shoal::report {

/// The devices that are shown, at one moment. They go by their place in `Watcher::ids`.
struct NetworkView {
  using Links = std::vector<std::pair<std::size_t, std::size_t>>;

  double time = 0;
  std::vector<sim::Point> places;       ///< In the drawing.
  std::vector<sim::Point> coordinates;  ///< Empty where they are the places.
  bool madeUpPlaces = false;
  std::vector<std::vector<Reading>> readings;  ///< For each channel.
  Links links;                                 ///< Those that go both ways.
  Links oneWayLinks;                           ///< From the sender.
  std::vector<Backdrop> backdrops;             ///< For each of `Watcher::signals`.
};

/// Looks at a run from time to time, and keeps the latest view, with the scales that hold all the views.
class Watcher {
 public:
  struct Signal {
    std::size_t number = 0;  ///< In the scenario.
    std::string name;
    bool isBool = false;
    NumRange spread;
  };
  /// Nothing for a device that was dead.
  using Footprints = std::vector<std::optional<sim::Point>>;

  /// Only a few signals are watched, and `firstSignal` is the first if the scenario has it.
  Watcher(const sim::Simulation& simulation, const std::string& firstSignal, std::size_t trailLength);

  void look(sim::Simulation& simulation);
  /// For a second look at the same run, through which the scales stay as they are.
  void rewind();

  bool hasGround() const { return !scenery.isEmpty() || !signals.empty(); }
  /// What a map of the whole run shows.
  Extent extent() const { return hasGround() ? scenery.around(visited_).padded(0.03) : visited_; }
  /// Nothing for a device that is not shown.
  std::optional<std::size_t> placeOf(DeviceId id) const;
  /// The label or the name that the network's file gives a device. Empty if it gives neither.
  std::string nameOf(std::size_t place) const;
  /// What a reader must know about the map.
  std::vector<std::string> notes() const;

  sim::Space space;
  std::vector<DeviceId> ids;
  std::vector<std::string> names;  ///< Like `labels`, empty unless the network's file gives them.
  std::vector<std::string> labels;
  Scenery scenery;
  std::vector<Channel> channels;
  std::vector<Signal> signals;
  NumRange linkLengths;
  bool hasMoved = false;
  NetworkView latest;
  std::deque<Footprints> trail;  ///< Up to the latest view, and with it.

 private:
  void readDevices(const sim::Simulation& simulation);
  void readLinks(sim::Simulation& simulation);
  void extendTrail();

  std::size_t deviceCount_;
  std::size_t trailLength_;
  std::vector<std::size_t> shown_;  ///< The devices' indices.
  Extent visited_;
  bool isRewound_ = false;
  bool lacksLinks_ = false;
  bool lacksPlaces_ = false;
  bool fileLacksPlaces_ = false;
};

}  // namespace shoal::report
