#include "ops/nn/resize.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/nn/resample.h"

namespace ft {

Tensor resize_axis(const Tensor& x, int64_t axis, int64_t outputs, std::span<const double> placement, int64_t radius,
                   double sharpness, double stretch, bool excludes_outside) {
  const int along = normalize_axis(axis, x.rank());
  const int64_t inputs = x.dim(along);
  const auto size = static_cast<double>(inputs);
  require_reals(x.dtype());
  // The bound on the stretch bounds the taps.
  if (inputs == 0 || placement.size() != 5 || radius < 1 || radius > 2 || !(stretch >= 1 && stretch <= 4 * size))
    fail(ErrorCode::kArgument, "cannot resize axis {} of shape {} in this way", along, x.shape());
  const auto reach = static_cast<int64_t>(std::ceil(static_cast<double>(radius) * stretch));
  const auto term = [&](size_t index) { return static_cast<float>(placement[index]); };

  return resample(x, along, outputs, std::min(2 * reach, inputs), [&](int64_t output, double* weights) {
    const float place = (static_cast<float>(output) + term(0)) * term(1) * term(2) / term(3) + term(4);
    // Only a crop leads further out, and its caller replaces those outputs.
    const double centre = place > -1 ? std::min<double>(place, size) : -1;
    const int64_t first = static_cast<int64_t>(std::floor(centre)) - reach + 1;
    const Taps taps = taps_within(first, first + 2 * reach, inputs);
    double total = 0;
    for (int64_t tap = first; tap < first + 2 * reach; ++tap) {
      const int64_t inside = std::clamp<int64_t>(tap, 0, inputs - 1);
      if (excludes_outside && inside != tap) continue;
      const double weight =
          filter_weight(static_cast<int>(radius), sharpness, (static_cast<double>(tap) - centre) / stretch);
      weights[inside - taps.first] += weight;
      total += weight;
    }
    for (uint32_t tap = 0; tap < taps.count && total != 0; ++tap) weights[tap] /= total;
    return taps;
  });
}

}  // namespace ft
