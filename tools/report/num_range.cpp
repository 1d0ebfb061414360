#include "tools/report/num_range.hpp"

#include <algorithm>
#include <cmath>

namespace shoal::report {

void NumRange::add(double num) {
  if (!std::isfinite(num)) return;
  low = count == 0 ? num : std::min(low, num);
  high = count == 0 ? num : std::max(high, num);
  mean = std::lerp(mean, num, 1 / static_cast<double>(++count));
}

double NumRange::share(double num) const {
  // In halves, because the distance between two nums need not be finite.
  const double half = high / 2 - low / 2;
  return half > 0 ? (num / 2 - low / 2) / half : 0.5;
}

int NumRange::digitsFor(double step) const {
  const double size = std::max(std::abs(low), std::abs(high));
  if (step <= 0 || step >= size) return 1;
  return static_cast<int>(std::min(std::floor(std::log10(size)) - std::floor(std::log10(step)) + 1, 17.0));
}

}  // namespace shoal::report
