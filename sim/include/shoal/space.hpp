#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <utility>

#include <shoal/unpacking.hpp>

namespace shoal::sim {

/// A place, or a vector between two. In two dimensions `z` is 0.
struct Point {
  double x = 0;
  double y = 0;
  double z = 0;

  bool operator==(const Point&) const = default;
};

constexpr Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
constexpr Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
constexpr Point operator*(Point a, double factor) { return {a.x * factor, a.y * factor, a.z * factor}; }
constexpr Point operator/(Point a, double divisor) { return {a.x / divisor, a.y / divisor, a.z / divisor}; }
constexpr double dot(Point a, Point b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
constexpr double squaredDistance(Point a, Point b) { return dot(a - b, a - b); }
inline double norm(Point a) { return std::sqrt(dot(a, a)); }

/// Where a network lies: on a plane or on the globe, with or without heights.
///
/// Files, scenarios and results have *coordinates*, and the simulator has *points*. On a plane these are the same. On
/// the globe, coordinates are longitude, latitude and height, and points are metres east, north and up on a map about
/// the network's centre. The map is true near that centre and stretched far from it, so lengths are not read off it.
class Space {
 public:
  /// A plane.
  Space() = default;
  explicit Space(unsigned dimensions) : dimensions_(dimensions) {}
  /// The globe, with its map centred among these coordinates, or with none on (0, 0).
  static Space globe(unsigned dimensions, std::span<const Point> coordinates = {});

  unsigned dimensions() const { return dimensions_; }
  bool isGlobe() const { return eastRadius_ > 0; }

  /// In two dimensions this drops a `z`.
  Point toPoint(Point coordinates) const;
  /// Degrees are rounded to ten decimals, a hundredth of a millimetre, so that they come back as they were written.
  Point toCoordinates(Point point) const { return isGlobe() ? degreesAt(point) : point; }

  /// The way from one point to another, whose norm is their distance. On the globe it has the bearing at `from` and the
  /// length of the shortest path over the WGS 84 ellipsoid, and the difference in height.
  Point vector(Point from, Point to) const { return isGlobe() ? vectorOverGlobe(from, to) : to - from; }
  /// It has the same bits from either end.
  double distance(Point a, Point b) const {
    if (!isGlobe()) return norm(a - b);
    return norm(std::pair(a.x, a.y) < std::pair(b.x, b.y) ? vectorOverGlobe(a, b) : vectorOverGlobe(b, a));
  }
  /// How fast the point of a device changes, if it goes at this velocity east, north and up.
  Point velocityOnMap(Point at, Point velocity) const;
  /// The point in a flat space, for searching by range. Two such points are never farther apart than on the map or in
  /// truth, and near ones are nearly as far. On the globe they lie on a slightly shrunken earth, to make sure of that.
  Point embedded(Point point) const { return isGlobe() ? surfaceAt(normalAt(point)) * 0.989 : point; }

 private:
  Point normalAt(Point point) const;
  Point pointAt(Point normal) const;
  Point surfaceAt(Point normal) const;
  Point degreesAt(Point point) const;
  Point vectorOverGlobe(Point from, Point to) const;
  Point toCentreAxes(Point vector) const { return {dot(vector, east_), dot(vector, north_), dot(vector, up_)}; }

  unsigned dimensions_ = 2;
  // At the map's centre: the directions, in the earth's axes, and the radii of curvature.
  Point east_;
  Point north_;
  Point up_;
  double eastRadius_ = 0;
  double northRadius_ = 0;
};

}  // namespace shoal::sim

template <>
struct std::tuple_size<shoal::sim::Point> : shoal::UnpacksInto<&shoal::sim::Point::x, &shoal::sim::Point::y> {};
template <std::size_t Index>
struct std::tuple_element<Index, shoal::sim::Point> : shoal::UnpackedMember<Index, shoal::sim::Point> {};
