// Three dimensions, the globe, one-way links and listed links, against a model that compares all pairs of devices.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numbers>
#include <random>

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <GeographicLib/Geodesic.hpp>

#include "tests/scratch_folder.hpp"
#include "tests/sim/support.hpp"

namespace shoal::sim::testing {
namespace {

/// A random network, as its files and as the facts that they state. Its events are at the times 1 and 2.
class DrawnSpace {
 public:
  static constexpr std::size_t devices = 40;

  explicit DrawnSpace(unsigned seed)
      : isSolid((seed & 1U) != 0), isGlobe((seed & 2U) != 0), isDirected((seed & 4U) != 0), random_(seed) {
    // A town, the date line, a pole, a continent and the whole globe.
    struct Region {
      Point corner, size;
      double range;
    };
    const std::vector<Region> regions{{{2.2, 48.8}, {0.02, 0.02, 300}, 600},
                                      {{179.9, -17}, {0.2, 0.2, 2000}, 7000},
                                      {{-180, 89.9}, {360, 0.1, 2000}, 6000},
                                      {{-125, 25}, {60, 25, 1e5}, 1.2e6},
                                      {{-180, -90}, {360, 180, 1e5}, 6e6}};
    const Region region = isGlobe ? regions[seed / 8 % regions.size()] : Region{{-2, -2}, {6, 6, 4}, 2};
    const auto place = [&] {
      return region.corner +
             Point{region.size.x * chance(), region.size.y * chance(), isSolid ? region.size.z * chance() : 0};
    };
    const auto written = [&](Point at) {
      return fmt::format("{},{}", at.x, at.y) + (isSolid ? fmt::format(",{}", at.z) : "");
    };

    std::ofstream nodes(folder_.nameOf("nodes.csv"));
    nodes << (isGlobe ? "id,source,lon,lat" : "id,source,x,y") << (isSolid ? ",z\n" : "\n");
    for (std::size_t id = 0; id < devices; ++id) {
      places.push_back(place());
      nodes << id << (id == 0 ? ",true," : ",false,") << written(places.back()) << '\n';
    }
    toml = fmt::format(
        "[rounds]\nschedule = 'sync'\nretain = 1\n[oracles.ideal]\ndistance_from = 'source'\n[network]\n"
        "path = '{}'\ndimensions = {}\ndirected = {}\n",
        folder_.nameOf("nodes.csv"), isSolid ? 3 : 2, isDirected);
    const unsigned linking = below(3);
    if (linking != 0) toml += fmt::format("range = {}\n", *(range = region.range));
    if (linking != 1) listLinks(region.range);
    if (below(2) == 0) return;

    moved.emplace(below(devices), place());
    toml += fmt::format("[[events]]\nat = 1\ndevices = [{}]\nmove = [{}]\n", moved->first, written(moved->second));
    for (unsigned count = 0; count < 60; ++count) {
      const Event::Pair ends = pair();
      forced[ends] = count % 10 == 0;
      if (!isDirected) forced[{ends.second, ends.first}] = forced[ends];
      toml +=
          fmt::format("[[events]]\nat = 2\n{} = [[{}, {}]]\n", forced[ends] ? "join" : "cut", ends.first, ends.second);
    }
  }

  Point way(Point from, Point to) const {
    if (!isGlobe) return to - from;
    double length = 0;
    double bearing = 0;
    double last = 0;
    GeographicLib::Geodesic::WGS84().Inverse(from.y, from.x, to.y, to.x, length, bearing, last);
    bearing *= std::numbers::pi / 180;
    return {length * std::sin(bearing), length * std::cos(bearing), to.z - from.z};
  }

  /// The length of each link from a sender to a receiver, with the devices at `places`.
  std::map<Event::Pair, double> links(double time) const {
    std::map<Event::Pair, double> found;
    for (DeviceId from = 0; from < devices; ++from) {
      for (DeviceId to = 0; to < devices; ++to) {
        const double distance = norm(way(places[from], places[to]));
        std::vector<double> lengths;
        if (range && distance <= *range) lengths.push_back(distance);
        if (const auto link = listed_.find({from, to}); link != listed_.end())
          lengths.push_back(link->second.value_or(distance));
        if (const auto link = forced.find({from, to}); link != forced.end() && time >= 2) {
          if (lengths.empty()) lengths.push_back(distance);
          if (!link->second) lengths.clear();
        }
        if (from != to && !lengths.empty()) found[{from, to}] = std::ranges::min(lengths);
      }
    }
    return found;
  }

  bool isSolid;
  bool isGlobe;
  bool isDirected;
  std::string toml;
  std::vector<Point> places;
  std::optional<double> range;
  std::optional<std::pair<DeviceId, Point>> moved;
  std::map<Event::Pair, bool> forced;

 private:
  double chance() { return static_cast<double>(random_()) / 0x1p32; }
  unsigned below(std::size_t bound) { return static_cast<unsigned>(random_() % bound); }
  Event::Pair pair() {
    const DeviceId from = below(devices);
    return {from, (from + 1 + below(devices - 1)) % devices};
  }

  void listLinks(double scale) {
    toml += fmt::format("links = '{}'\n", folder_.nameOf("links.txt"));
    std::ofstream file(folder_.nameOf("links.txt"));
    while (listed_.size() < 120) {
      const auto [from, to] = pair();
      const std::optional<double> length = below(2) == 0 ? std::optional(scale * chance()) : std::nullopt;
      if (!listed_.try_emplace({from, to}, length).second) continue;
      if (!isDirected) listed_[{to, from}] = length;
      file << from << ' ' << to << (length ? fmt::format(" {}\n", *length) : "\n");
    }
  }

  std::mt19937 random_;
  ScratchFolder folder_;
  std::map<Event::Pair, std::optional<double>> listed_;
};

const char* const listsItsNeighbours = R"(
  output("velocity", vector(mid() % 3 - 1, 0.5, mid() % 2) * sense("speed", 0))
  foldhoodPlus([], (all, one) => all + [one]) { (nbrId(), nbrRange(), nbrVector()) }
)";

Point pointOfTuple(const Value& tuple) {
  const auto& parts = tuple.items();
  return {parts[0].asNum(), parts[1].asNum(), parts.size() == 3 ? parts[2].asNum() : 0};
}

void checkOracle(Simulation& simulation, const std::map<Event::Pair, double>& links, double tolerance) {
  std::vector<double> ideal(DrawnSpace::devices, HUGE_VAL);
  ideal[0] = 0;
  for (std::size_t pass = 0; pass < ideal.size(); ++pass) {
    for (const auto& [ends, length] : links)
      ideal[ends.second] = std::min(ideal[ends.second], ideal[ends.first] + length);
  }
  for (std::size_t index = 0; index < ideal.size(); ++index) {
    const double found = simulation.oracles(index).at("ideal");
    REQUIRE((found == ideal[index] || std::abs(found - ideal[index]) < 10 * tolerance));
  }
}

/// Compares what is sent at this whole time with the model, and returns how many messages that is.
std::size_t checkSending(Simulation& simulation, const DrawnSpace& space, double time) {
  const double tolerance = space.isGlobe ? 0.002 : 1e-9;
  const std::map<Event::Pair, double> links = space.links(time);
  checkOracle(simulation, links, tolerance);
  REQUIRE(simulation.links().size() * (space.isDirected ? 1 : 2) == links.size());
  Simulation later(simulation);
  later.runUntil(time + 2);
  std::size_t heard = 0;
  for (const Sample::Device& device : later.sample().devices) {
    const Value entries = device.result.value_or(Value());
    for (const Value& entry : entries.items()) {
      const auto from = static_cast<DeviceId>(entry.items()[0].asNum());
      REQUIRE(links.contains({from, device.id}));
      REQUIRE(std::abs(entry.items()[1].asNum() - links.at({from, device.id})) < tolerance);
      REQUIRE(norm(pointOfTuple(entry.items()[2]) - space.way(space.places[device.id], space.places[from])) <
              tolerance);
      ++heard;
    }
  }
  REQUIRE(heard == links.size());
  return heard;
}

}  // namespace

TEST_CASE("in every kind of space, links, vectors and oracles are those of a naive model") {
  std::size_t messages = 0;
  std::uint64_t inPlace = 0;
  for (unsigned seed = 0; seed < 80; seed += thinning(7)) {
    DrawnSpace space(seed);
    CAPTURE(seed);
    const CompiledScenario scenario = compiled(listsItsNeighbours, space.toml);
    Simulation simulation(scenario);
    Simulation plain(scenario, {.plain = true});
    for (const double time : {0, 1, 2}) {
      if (time == 1 && space.moved) space.places[space.moved->first] = space.moved->second;
      for (Simulation* one : {&simulation, &plain}) {
        one->runUntil(time);
        one->applyDueEvents();
      }
      messages += checkSending(simulation, space, time);
      REQUIRE(bitsOf(simulation.sample()) == bitsOf(plain.sample()));
    }
    inPlace += simulation.statistics().shortCuts.inPlace;
  }
  CHECK(messages > 30'000 / thinning(15));
  CHECK(inPlace > 0);
}

TEST_CASE("in every kind of space, devices go at their velocity and meet whom a naive model says") {
  for (unsigned seed = 0; seed < 32; seed += thinning(7)) {
    DrawnSpace space(seed);
    CAPTURE(seed);
    const double speed = space.isGlobe ? 20 : 0.4;
    Simulation simulation(compiled(
        listsItsNeighbours, space.toml + fmt::format("[mobility]\nmodel = 'program'\n[sensors]\nspeed = {}\n", speed)));
    for (const double time : {3, 4}) {
      simulation.runUntil(time);
      for (const Sample::Device& device : simulation.sample().devices) {
        const Point place{device.x, device.y, device.z};
        const Point velocity = pointOfTuple(device.outputs.front().second);
        if (time == 4) REQUIRE(norm(space.way(space.places[device.id], place) - velocity) < 0.001 * speed);
        space.places[device.id] = place;
      }
      checkSending(simulation, space, time);
    }
  }
}

TEST_CASE("devices in lockstep read their heights") {
  const CompiledScenario scenario =
      compiled("position() + sumHood(nbrVector() * nbrId())", "[network]\ndimensions = 3\nlayers = 3\njitter = 0.2");
  Simulation fast(scenario);
  Simulation plain(scenario, {.plain = true});
  CHECK(resultsAt(fast, 4) == resultsAt(plain, 4));
  CHECK(fast.statistics().shortCuts.lockstep > 0);
}

TEST_CASE("degrees come back from the map as they were written") {
  const std::vector<Point> places{
      {-118.31829, 34.15497, 7}, {179.9999999, -89.5}, {-0.0000001, 0}, {0, 90}, {61.7, -34.1}};
  for (const Point centre : places) {
    const Space globe = Space::globe(3, {&centre, 1});
    CHECK(norm(globe.toPoint({centre.x, centre.y})) < 1e-6);
    for (const Point place : places) CHECK((globe.toCoordinates(globe.toPoint(place)) == place));
  }
}

TEST_CASE("points and sampled devices unpack as they did before they had heights") {
  const auto [east, north] = Point{1, 2, 3};
  CHECK((east == 1 && north == 2));
  const Sample::Device sampled{7, 1, 2, Value(true), {}, 3};
  const auto& [id, x, y, result, outputs] = sampled;
  CHECK((id == 7 && x == 1 && y == 2 && result == Value(true) && outputs.empty()));
}

TEST_CASE("a program that reads vectors must be compiled for the network's dimensions") {
  const Scenario solid = parseScenario("network.dimensions = 3");
  CHECK(errorOf([&] { Simulation(Program::compile("position()"), solid); }).find("compiled for 2") !=
        std::string::npos);
  CHECK(errorOf([&] { Simulation(Program::compile("position()._3", optionsFor(solid)), solid); }).empty());
  CHECK(errorOf([&] { Simulation(Program::compile("sumHood(nbrRange())"), solid); }).empty());
}

}  // namespace shoal::sim::testing
