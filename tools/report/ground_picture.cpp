#include "tools/report/ground_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace shoal::report {
namespace {

constexpr std::size_t mostPlumbLines = 100;

std::string pathThrough(std::span<const sim::Point> line, double z, const Camera& camera) {
  std::string path;
  for (const sim::Point point : line) path += (path.empty() ? 'M' : 'L') + camera.text({point.x, point.y, z});
  return path;
}

std::string classedPath(std::string_view name, const std::string& path, std::string_view attributes) {
  return path.empty() ? "" : fmt::format("<path class=\"{}\" {} d=\"{}\"/>\n", name, attributes, path);
}

/// The floor, and a line down to it from each device, which is what shows its height.
std::string floorMarkup(const Watcher& watcher, const Camera& camera) {
  const sim::Point low = camera.extent().low();
  const sim::Point high = camera.extent().high();
  const std::array<sim::Point, 4> corners{low, {high.x, low.y}, high, {low.x, high.y}};
  std::string plumbLines;
  for (const sim::Point place : watcher.latest.places) {
    if (watcher.ids.size() > mostPlumbLines) break;
    plumbLines += 'M' + camera.text(place) + 'L' + camera.text({place.x, place.y, low.z});
  }
  return classedPath("floor", pathThrough(corners, low.z, camera) + 'Z', R"(fill="#f6f8fa" stroke="#d0d7de")") +
         classedPath("plumb", plumbLines, R"(stroke="#afb8c1" stroke-dasharray="2 2")");
}

/// Cells of one shade that follow each other in a row are one rectangle.
std::string backdropMarkup(const Backdrop& backdrop, const NumRange& spread, const Camera& camera) {
  constexpr double shades = 32;
  if (backdrop.values.empty()) return {};
  const std::size_t rows = backdrop.values.size() / backdrop.columns;
  const sim::Point origin = camera.pixel(backdrop.low);
  const sim::Point across = (camera.pixel({backdrop.high.x, backdrop.low.y, backdrop.low.z}) - origin) /
                            static_cast<double>(backdrop.columns);
  const sim::Point down =
      (camera.pixel({backdrop.low.x, backdrop.high.y, backdrop.low.z}) - origin) / static_cast<double>(rows);
  std::string markup = fmt::format(
      R"svg(<g class="background" shape-rendering="crispEdges" transform="matrix({:.4f} {:.4f} {:.4f} {:.4f} {:.1f} {:.1f})">)svg",
      across.x, across.y, down.x, down.y, origin.x, origin.y);
  const auto shadeAt = [&](std::size_t row, std::size_t column) {
    const double value = backdrop.values[row * backdrop.columns + column];
    return std::isfinite(value) ? std::round(std::clamp(spread.share(value), 0.0, 1.0) * shades) : 0;
  };
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t from = 0, to = 0; from < backdrop.columns; from = to) {
      while (to < backdrop.columns && shadeAt(row, to) == shadeAt(row, from)) ++to;
      if (shadeAt(row, from) == 0) continue;
      markup += fmt::format(R"(<rect x="{}" y="{}" width="{}" height="1" fill="{}"/>)", from, row, to - from,
                            cssColour(wash(shadeAt(row, from) / shades)));
    }
  }
  return markup + "</g>\n";
}

/// In three dimensions an obstacle is its foot, its top and its walls, through which the devices can be seen.
std::string obstacleMarkup(const Scenery::Obstacle& obstacle, bool isUpright, const Camera& camera) {
  const NumRange& heights = camera.extent().z;
  const double top = std::clamp(obstacle.height.value_or(heights.high), heights.low, heights.high);
  std::string foot;
  std::string roof;
  std::string walls;
  for (const Scenery::Line& ring : obstacle.rings) {
    foot += pathThrough(ring, heights.low, camera) + 'Z';
    if (!isUpright) continue;
    roof += pathThrough(ring, top, camera) + 'Z';
    for (std::size_t i = 0; i < ring.size(); ++i) {
      sim::Point a = ring[i];
      sim::Point b = ring[(i + 1) % ring.size()];
      // Walls that wind the same way do not cancel where they overlap.
      if (camera.seen(a).x > camera.seen(b).x) std::swap(a, b);
      walls += fmt::format("M{}L{}L{}L{}Z", camera.text({a.x, a.y, heights.low}), camera.text({b.x, b.y, heights.low}),
                           camera.text({b.x, b.y, top}), camera.text({a.x, a.y, top}));
    }
  }
  constexpr std::string_view solid = R"(fill="#c9b68c" fill-opacity="0.5" fill-rule="evenodd" stroke="#9c8a62")";
  return classedPath("obstacle", foot, solid) + classedPath("walls", walls, R"(fill="#c9b68c" fill-opacity="0.3")") +
         classedPath("roof", roof, solid);
}

std::string trailsPath(const Watcher& watcher, const Camera& camera) {
  std::string path;
  for (std::size_t device = 0; device < watcher.ids.size(); ++device) {
    bool isDrawing = false;
    for (std::size_t step = 1; step < watcher.trail.size(); ++step) {
      const std::optional<sim::Point>& from = watcher.trail[step - 1][device];
      const std::optional<sim::Point>& to = watcher.trail[step][device];
      if (!from || !to) {
        isDrawing = false;
      } else if (*from != *to) {
        path += (std::exchange(isDrawing, true) ? "" : 'M' + camera.text(*from)) + 'L' + camera.text(*to);
      }
    }
  }
  return path;
}

}  // namespace

Camera::Camera(const Watcher& watcher, const Showing& showing, const Extent& extent, sim::Point room, double width,
               double top)
    : extent_(extent),
      isTurned_(watcher.space.dimensions() == 3),
      turn_(showing.turn * std::numbers::pi / 180),
      tilt_(showing.tilt * std::numbers::pi / 180) {
  for (const double x : {extent.x.low, extent.x.high}) {
    for (const double y : {extent.y.low, extent.y.high}) {
      for (const double z : {extent.z.low, extent.z.high}) seenExtent_.add(seen({x, y, z}));
    }
  }
  // In halves, because the distance between two nums need not be finite.
  const double across = std::max(seenExtent_.x.high / 2 - seenExtent_.x.low / 2, 1e-150);
  const double down = std::max(seenExtent_.y.high / 2 - seenExtent_.y.low / 2, across * 1e-9);
  const double perHalf = std::min(room.x / across, room.y / down);
  scale_ = perHalf / 2;
  size_ = {across * perHalf, down * perHalf};
  corner_ = {(width - size_.x) / 2, top};
}

sim::Point Camera::seen(sim::Point point) const {
  if (!isTurned_) return point;
  const double forward = point.x * std::sin(turn_) + point.y * std::cos(turn_);
  return {point.x * std::cos(turn_) - point.y * std::sin(turn_), forward * std::cos(tilt_) - point.z * std::sin(tilt_),
          forward * std::sin(tilt_) + point.z * std::cos(tilt_)};
}

sim::Point Camera::pixel(sim::Point point) const {
  const sim::Point flat = seen(point);
  return {corner_.x + seenExtent_.x.share(flat.x) * size_.x, corner_.y + seenExtent_.y.share(flat.y) * size_.y};
}

std::string Camera::text(sim::Point point) const {
  const sim::Point at = pixel(point);
  return fmt::format("{:.1f} {:.1f}", at.x, at.y);
}

std::string groundMarkup(const Watcher& watcher, const Showing& showing, const Camera& camera) {
  const bool isUpright = watcher.space.dimensions() == 3;
  std::string markup = isUpright ? floorMarkup(watcher, camera) : "";
  if (const auto signal = showing.background) {
    const std::string cells =
        backdropMarkup(watcher.latest.backdrops[*signal], watcher.signals[*signal].spread, camera);
    markup += isUpright ? "<g opacity=\"0.75\">" + cells + "</g>\n" : cells;
  }
  std::string streets;
  for (const Scenery::Line& street : watcher.scenery.streets) {
    streets += pathThrough(street, camera.extent().z.low, camera);
  }
  markup +=
      classedPath("streets", streets,
                  R"(fill="none" stroke="#b6bec8" stroke-width="2" stroke-linecap="round" stroke-linejoin="round")");
  for (const Scenery::Obstacle& obstacle : watcher.scenery.obstacles) {
    markup += obstacleMarkup(obstacle, isUpright, camera);
  }
  if (showing.trails == 0) return markup;
  return markup + classedPath("trails", trailsPath(watcher, camera),
                              R"(fill="none" stroke="#0072b2" stroke-opacity="0.4" stroke-linejoin="round")");
}

}  // namespace shoal::report
