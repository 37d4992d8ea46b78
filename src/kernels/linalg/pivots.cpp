#include "kernels/linalg/pivots.h"

#include "kernels/linalg/elements.h"

namespace ft::kernels::linalg {

FT_COMPACT bool has_noise_for_pivot(const View& factors) {
  const auto size_at = [&](size_t row, size_t column) { return size_of(get(factors, row, column)); };
  double largest_pivot = 0;
  for (size_t j = 0; j < factors.rows; ++j) {
    const double pivot = size_at(j, j);
    largest_pivot = simd::greater(largest_pivot, pivot);
    // Few pivots of a sound matrix are so small, which saves it the sums.
    if (16 * pivot > largest_pivot) continue;
    double noise = 0;
    for (size_t k = 0; k < j; ++k) noise += size_at(j, k) * size_at(k, j) * noise_share(factors.width);
    if (pivot <= noise && noise < INFINITY) return true;
  }
  return false;
}

}  // namespace ft::kernels::linalg
