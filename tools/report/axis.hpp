#pragma once

#include <string>
#include <vector>

#include "tools/report/num_range.hpp"

namespace shoal::report {

/// One axis of a chart. It is shown every value, then `fit`, and from then on tells where a value lies.
class Axis {
 public:
  struct Tick {
    double value = 0;
    std::string label;
  };

  explicit Axis(bool logarithmic = false) : logarithmic_(logarithmic) {}

  bool canShow(double value) const;
  void include(double value);
  /// Chooses about `count` ticks at round values. With `widen`, the axis begins and ends on one, or just past it.
  void fit(int count, bool widen);
  /// Sets the pixels at which it begins and ends.
  void place(double from, double to);

  /// A value that is off the axis lies at its nearer end.
  double pixel(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }
  /// The least and greatest value on an axis that is not logarithmic.
  const NumRange& range() const { return range_; }

 private:
  bool logarithmic_;
  NumRange range_;  ///< Of the logarithms, if the axis is logarithmic.
  std::vector<Tick> ticks_;
  double from_ = 0;
  double to_ = 1;
};

}  // namespace shoal::report
