#pragma once

#include <cstddef>

namespace shoal::report {

/// The range and the mean of the finite nums among those added.
struct NumRange {
  std::size_t count = 0;
  double low = 0;
  double high = 0;
  double mean = 0;

  void add(double num);
  /// Where `num` lies, from 0 at `low` to 1 at `high`.
  double share(double num) const;
  /// How many significant digits it takes to tell apart two nums of this range that differ by `step`.
  int digitsFor(double step) const;
};

}  // namespace shoal::report
