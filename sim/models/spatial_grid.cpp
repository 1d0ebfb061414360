#include "sim/models/spatial_grid.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace shoal::sim {

Bounds boundsOf(std::span<const Point> points) {
  if (points.empty()) return {};
  Bounds bounds = Bounds::of(points.front());
  for (const Point point : points) bounds.include(point);
  return bounds;
}

[[gnu::always_inline]] inline std::size_t SpatialGrid::bucketOf(Point point) const {
  const auto row = static_cast<std::size_t>(rowOf(point.y) - firstRow_) & (rows_ - 1);
  const auto column = static_cast<std::size_t>(columnOf(point.x) - firstColumn_) & (columns_ - 1);
  const auto layer = layers_ == 1 ? 0 : static_cast<std::size_t>(rowOf(point.z) - firstLayer_) & (layers_ - 1);
  return (layer * rows_ + row) * columns_ + column;
}

void SpatialGrid::build(std::span<const Point> points, double reach) {
  const Bounds bounds = boundsOf(points);
  // Cells far smaller than the gaps between nums would all be clamped into one.
  const double extent =
      std::max({-bounds.low.x, -bounds.low.y, bounds.high.x, bounds.high.y, bounds.high.z, -bounds.low.z, 1e-100});
  reach_ = reach;
  rowsPerUnit_ = 1 / (reach > 0 ? reach : extent * 1e-9);
  firstColumn_ = columnOf(bounds.low.x);
  firstRow_ = rowOf(bounds.low.y);
  columns_ = std::bit_ceil(static_cast<std::size_t>(columnOf(bounds.high.x) - firstColumn_) + 2);
  rows_ = std::bit_ceil(static_cast<std::size_t>(rowOf(bounds.high.y) - firstRow_) + 2);
  firstLayer_ = rowOf(bounds.low.z);
  layers_ = std::bit_ceil(static_cast<std::size_t>(rowOf(bounds.high.z) - firstLayer_) + 1);
  const std::size_t mostBuckets = 6 * points.size() + 16;
  while (columns_ > mostBuckets / rows_ / layers_) {
    std::size_t& longer = columns_ > rows_ ? columns_ : rows_;
    (layers_ > longer ? layers_ : longer) /= 2;
  }

  // A counting sort. While it runs, bucket b's next free rank is at b + 1, which ends as the start of the next.
  bucketStart_.assign(columns_ * rows_ * layers_ + 2, 0);
  buckets_.resize(points.size());
  std::ranges::transform(points, buckets_.begin(),
                         [&](Point point) { return static_cast<std::uint32_t>(bucketOf(point)); });
  for (const std::uint32_t bucket : buckets_) ++bucketStart_[bucket + 2];
  std::partial_sum(bucketStart_.begin(), bucketStart_.end(), bucketStart_.begin());
  order_.resize(points.size());
  points_.resize(points.size());
  level_ = bounds.low.z;
  heights_.resize(bounds.high.z > level_ ? points.size() : 0);
  for (std::uint32_t i = 0; i < points.size(); ++i) {
    const std::uint32_t rank = bucketStart_[buckets_[i] + 1]++;
    order_[rank] = i;
    points_[rank] = {points[i].x, points[i].y};
    if (!heights_.empty()) heights_[rank] = points[i].z;
  }
}

std::span<std::uint32_t> SpatialGrid::near(Point centre, std::vector<std::uint32_t>& scratch) const {
  const double squaredReach = reach_ * reach_;
  const double* heights = heights_.empty() ? nullptr : heights_.data();
  std::size_t count = 0;
  forEachRun(boxNear(centre), [&](std::uint32_t begin, std::uint32_t end) {
    if (scratch.size() < count + (end - begin)) scratch.resize(2 * (count + (end - begin)));
    // With no branch, since about a third pass and the processor cannot guess which.
    std::uint32_t* found = scratch.data();
    for (std::size_t rank = begin; rank < end; ++rank) {
      found[count] = static_cast<std::uint32_t>(rank);
      const double x = points_[rank].x - centre.x;
      const double y = points_[rank].y - centre.y;
      const double flat = x * x + y * y;
      const double squared = heights == nullptr ? flat : flat + (heights[rank] - centre.z) * (heights[rank] - centre.z);
      count += static_cast<std::size_t>(squared <= squaredReach);
    }
  });
  return {scratch.data(), count};
}

std::size_t SpatialGrid::nearAtMost(Point centre) const {
  std::size_t count = 0;
  forEachRun(boxNear(centre), [&](std::uint32_t begin, std::uint32_t end) { count += end - begin; });
  return count;
}

}  // namespace shoal::sim
