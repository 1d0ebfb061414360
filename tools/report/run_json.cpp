#include "tools/report/run_json.hpp"

#include <cmath>

#include "tools/report/markup.hpp"

namespace shoal::report {
namespace {

constexpr std::size_t longestValue = 200;

template <typename Items, typename Convert>
io::Json jsonEach(const Items& items, Convert convert) {
  io::Json list = io::Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

io::Json jsonReading(const std::optional<Value>& value) {
  if (!value) return nullptr;
  if (value->kind() == Type::Kind::Num || value->kind() == Type::Kind::Bool) return *value;
  return shortened(printable(value->toString()), longestValue);
}

io::Json jsonBounds(const NumRange& spread) {
  return spread.count > 0 ? io::Json::array({spread.low, spread.high}) : io::Json();
}

io::Json jsonPlace(std::optional<std::size_t> place) { return place ? io::Json(*place) : io::Json(-1); }

io::Json jsonPoints(const std::vector<sim::Point>& points, unsigned dimensions) {
  std::vector<double> nums;
  for (const sim::Point point : points) {
    nums.insert(nums.end(), {point.x, point.y});
    if (dimensions == 3) nums.push_back(point.z);
  }
  return nums;
}

io::Json jsonLines(const std::vector<Scenery::Line>& lines) {
  return jsonEach(lines, [](const Scenery::Line& line) { return jsonPoints(line, 2); });
}

io::Json jsonLinks(const NetworkView::Links& links) {
  std::vector<std::size_t> ends;
  for (const auto& [from, to] : links) ends.insert(ends.end(), {from, to});
  return ends;
}

io::Json jsonChannel(const Channel& channel) {
  const bool isScalar = channel.type.kind() == Type::Kind::Num || channel.type.kind() == Type::Kind::Bool;
  return {{"name", printable(channel.label())},
          {"kind", isScalar ? channel.type.toString() : "other"},
          {"part", channel.component.has_value()},
          {"bounds", jsonBounds(channel.spread)},
          {"formed", jsonEach(channel.formed(), jsonReading)},
          {"hasOthers", channel.values.size() > channel.formed().size()},
          {"axes", channel.isVector() ? channel.type.parts().size() : 0},
          {"longest", channel.longest}};
}

/// Each cell is a whole percentage of the way between this frame's bounds, which keeps the page small.
io::Json jsonBackdrop(const Backdrop& backdrop) {
  NumRange spread;
  for (const double value : backdrop.values) spread.add(value);
  const auto percentage = [&](double value) {
    return std::isfinite(value) ? std::lround(100 * spread.share(value)) : -1;
  };
  return io::Json::array({io::Json{{"corners", jsonPoints({backdrop.low, backdrop.high}, 3)},
                                   {"columns", backdrop.columns},
                                   {"bounds", io::Json::array({spread.low, spread.high})},
                                   {"cells", jsonEach(backdrop.values, percentage)}}});
}

io::Json jsonShades(Colour (*colourAt)(double)) {
  constexpr int shades = 64;
  io::Json list = io::Json::array();
  for (int shade = 0; shade < shades; ++shade) list.push_back(cssColour(colourAt(shade / (shades - 1.0))));
  return list;
}

}  // namespace

io::Json runJson(const Watcher& watcher, const Showing& showing) {
  const auto jsonObstacle = [](const Scenery::Obstacle& obstacle) -> io::Json {
    return {{"rings", jsonLines(obstacle.rings)},
            {"height", obstacle.height ? io::Json(*obstacle.height) : io::Json()}};
  };
  const auto jsonSignal = [](const Watcher::Signal& signal) -> io::Json {
    return {
        {"name", "signal " + printable(signal.name)}, {"isBool", signal.isBool}, {"bounds", jsonBounds(signal.spread)}};
  };
  const Extent extent = watcher.extent();
  return {{"ids", watcher.ids},
          {"names", watcher.names},
          {"labels", watcher.labels},
          {"dimensions", watcher.space.dimensions()},
          {"isGlobe", watcher.space.isGlobe()},
          {"hasMoved", watcher.hasMoved},
          {"extent", io::Json::array({jsonBounds(extent.x), jsonBounds(extent.y), jsonBounds(extent.z)})},
          {"notes", watcher.notes()},
          {"obstacles", jsonEach(watcher.scenery.obstacles, jsonObstacle)},
          {"streets", jsonLines(watcher.scenery.streets)},
          {"signals", jsonEach(watcher.signals, jsonSignal)},
          {"channels", jsonEach(watcher.channels, jsonChannel)},
          {"showing",
           {{"colour", showing.colour},
            {"size", jsonPlace(showing.size)},
            {"shape", jsonPlace(showing.shape)},
            {"arrows", jsonPlace(showing.arrows)},
            {"outlines", showing.outlines},
            {"background", jsonPlace(showing.background)},
            {"trails", showing.trails},
            {"links", showing.links},
            {"turn", showing.turn},
            {"tilt", showing.tilt}}},
          {"ramp", jsonShades(ramp)},
          {"wash", jsonShades(wash)},
          {"palette", jsonEach(palette, cssColour)},
          {"truth", jsonEach(std::array{falseColour, trueColour}, cssColour)},
          {"forms", formPaths},
          {"outlinePaths", outlinePaths},
          {"outlineColours", jsonEach(outlineColours, cssColour)}};
}

std::vector<io::Json> frameBlocks(const Watcher& watcher, const std::vector<double>& metrics,
                                  const NetworkView* earlier) {
  const NetworkView& view = watcher.latest;
  std::vector<io::Json> blocks;
  blocks.push_back(jsonPoints(view.places, watcher.space.dimensions()));
  blocks.push_back(jsonPoints(view.coordinates, watcher.space.dimensions()));
  blocks.push_back(jsonEach(view.readings.front(), [](const Reading& reading) { return reading.alive ? 1 : 0; }));
  blocks.push_back(earlier != nullptr && earlier->links == view.links ? io::Json() : jsonLinks(view.links));
  blocks.push_back(jsonLinks(view.oneWayLinks));
  blocks.emplace_back(metrics);
  for (const std::vector<Reading>& readings : view.readings) {
    blocks.push_back(jsonEach(readings, [](const Reading& reading) { return jsonReading(reading.value); }));
  }
  for (const Backdrop& backdrop : view.backdrops) blocks.push_back(jsonBackdrop(backdrop));
  return blocks;
}

}  // namespace shoal::report
