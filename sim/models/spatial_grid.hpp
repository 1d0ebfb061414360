#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <shoal/scenario.hpp>

namespace shoal::sim {

/// The smallest box around some points.
struct Bounds {
  Point low;
  Point high;

  static Bounds of(Point point) { return {point, point}; }
  void include(Point point) {
    low = {std::min(low.x, point.x), std::min(low.y, point.y), std::min(low.z, point.z)};
    high = {std::max(high.x, point.x), std::max(high.y, point.y), std::max(high.z, point.z)};
  }
  Bounds grown(double margin) const {
    return {low - Point{margin, margin, margin}, high + Point{margin, margin, margin}};
  }
};
Bounds boundsOf(std::span<const Point> points);

/// Finds the points near a place without looking at the others. Points are filed by cells, row by row and layer
/// by layer. Where they are spread too thinly to give each cell its own bucket, the cells wrap around, so outliers cost
/// nothing.
class SpatialGrid {
 public:
  /// Forgets the old points but keeps their memory. `reach` is how far `near` looks.
  void build(std::span<const Point> points, double reach);

  /// The points' numbers in the order of filing. A *rank* is a position in this.
  const std::vector<std::uint32_t>& order() const { return order_; }
  Point at(std::size_t rank) const {
    return {points_[rank].x, points_[rank].y, heights_.empty() ? level_ : heights_[rank]};
  }
  /// The ranks of the points within reach of `centre`, in `scratch`. If all are level, its height is ignored.
  std::span<std::uint32_t> near(Point centre, std::vector<std::uint32_t>& scratch) const;
  /// Visits *runs* of ranks, each from a `begin` up to an `end`, that together hold every point in the box, each once.
  /// There is at least one.
  template <class Visit>
  void forEachRun(const Bounds& box, Visit visit) const;
  /// At least the size of `near`, and quicker to find.
  std::size_t nearAtMost(Point centre) const;

 private:
  struct Flat {
    double x = 0;
    double y = 0;
  };

  /// It never falls as `num` rises, and nothing else matters for finding every point.
  static std::int64_t cellOf(double num) {
    constexpr double farthest = 0x1p60;
    constexpr double bias = 0x1p30;  // The conversion rounds towards 0, which would make the cell there twice as wide.
    if (!(std::abs(num) < farthest)) [[unlikely]]
      num = num > 0 ? farthest : -farthest;
    return static_cast<std::int64_t>(num + bias);
  }
  /// Also the layer of a height.
  std::int64_t rowOf(double y) const { return cellOf(y * rowsPerUnit_); }
  /// Cells that are side by side are searched as one run, so narrow ones cost nothing, and fit the reach more closely.
  std::int64_t columnOf(double x) const { return cellOf(x * rowsPerUnit_ * 4); }
  std::size_t bucketOf(Point point) const;
  Bounds boxNear(Point centre) const { return Bounds::of(centre).grown(reach_ * (1 + 1e-12)); }

  double reach_ = 0;
  double rowsPerUnit_ = 1;
  std::int64_t firstColumn_ = 0;
  std::int64_t firstRow_ = 0;
  std::int64_t firstLayer_ = 0;
  std::size_t columns_ = 1;  ///< All three are powers of two.
  std::size_t rows_ = 1;
  std::size_t layers_ = 1;
  std::vector<std::uint32_t> bucketStart_;
  std::vector<std::uint32_t> buckets_;  ///< By the point's number.
  std::vector<std::uint32_t> order_;
  std::vector<Flat> points_;
  std::vector<double> heights_;  ///< Empty if all are at `level_`, so that a plane pays nothing for them.
  double level_ = 0;
};

template <class Visit>
[[gnu::always_inline]] inline void SpatialGrid::forEachRun(const Bounds& box, Visit visit) const {
  // Copies, which the compiler knows that `visit` cannot change.
  const std::size_t columns = columns_;
  const std::size_t rows = rows_;
  const std::uint32_t* bucketStart = bucketStart_.data();

  const std::int64_t left = columnOf(box.low.x);
  const auto begin = static_cast<std::size_t>(left - firstColumn_) & (columns - 1);
  const std::size_t end = begin + std::min(columns, static_cast<std::size_t>(columnOf(box.high.x) - left) + 1);
  const std::int64_t bottom = rowOf(box.low.y);
  const auto firstRow = static_cast<std::size_t>(bottom - firstRow_);
  const std::size_t endRow = firstRow + std::min(rows, static_cast<std::size_t>(rowOf(box.high.y) - bottom) + 1);
  const auto visitLayer = [&](const std::uint32_t* layer) __attribute__((always_inline)) {
    for (std::size_t row = firstRow; row != endRow; ++row) {
      const std::uint32_t* starts = layer + (row & (rows - 1)) * columns;
      if (end <= columns) [[likely]] {
        visit(starts[begin], starts[end]);
      } else {
        visit(starts[begin], starts[columns]);
        visit(starts[0], starts[end - columns]);
      }
    }
  };
  if (layers_ == 1) return visitLayer(bucketStart);
  const std::int64_t lowest = rowOf(box.low.z);
  const std::size_t depth = std::min(layers_, static_cast<std::size_t>(rowOf(box.high.z) - lowest) + 1);
  for (std::size_t climb = 0; climb < depth; ++climb) {
    visitLayer(bucketStart +
               ((static_cast<std::size_t>(lowest - firstLayer_) + climb) & (layers_ - 1)) * rows * columns);
  }
}

}  // namespace shoal::sim
