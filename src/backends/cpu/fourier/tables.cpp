#include "backends/cpu/fourier/tables.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "base/memory.h"
#include "kernels/fft/steps.h"

namespace ft::cpu {
namespace {

// Static, since a block that outlived its op would split the heap's free space. It starts again when it is full.
struct Cache {
  static constexpr size_t kPlans = 16;

  alignas(kAlignment) Point points[kKeptPoints];
  size_t keys[kPlans];
  size_t starts[kPlans + 1];
  size_t plans;
};

Cache cache;

// exp(2 pi i index / order)
Point root_of_unity(size_t index, size_t order) {
  // Whole quarter turns come off exactly, so that the angle's rounding error stays under an ulp.
  const double quarters = std::nearbyint(4.0 * static_cast<double>(index) / static_cast<double>(order));
  const double rest = 4.0 * static_cast<double>(index) - quarters * static_cast<double>(order);
  const double angle = std::numbers::pi / 2 * rest / static_cast<double>(order);
  Point root{std::cos(angle), std::sin(angle)};
  for (auto turn = static_cast<int>(quarters); turn > 0; --turn) root = {-root.imaginary, root.real};
  return root;
}

}  // namespace

Point* Tables::take(size_t count) {
  used += count;
  return start == nullptr ? nullptr : start + used - count;
}

Roots Tables::take_roots(size_t order) {
  // With 64 coarse roots or more, every fine angle is under a tenth.
  const auto bits = static_cast<int>(std::bit_width(order));
  const int shift = std::clamp(bits - 7, 0, bits / 2);
  const size_t fine = size_t{1} << shift;
  const size_t coarse = (order >> shift) + 1;
  const Roots roots{take(fine), take(coarse), shift};
  for (size_t k = 0; is_blank && k < fine + coarse; ++k) {
    Point root = root_of_unity(k < fine ? k : (k - fine) << shift, order);
    // The cosine less 1, with no cancellation.
    if (k < fine) root.real = -root.imaginary * root.imaginary / (1 + root.real);
    roots.fine[k] = root;  // The coarse ones follow.
  }
  return roots;
}

void list_roots(Point* out, size_t count, const Roots& roots, size_t step) {
  // The first root is 1.
  kernels::twiddle_points(out, roots.coarse, 0, count, roots, step, Direction::kInverse);
}

Tables kept_tables(size_t key, size_t count) {
  size_t plan = 0;
  for (; plan < cache.plans; ++plan) {
    if (cache.keys[plan] == key) return {cache.points + cache.starts[plan]};
  }
  if (plan == Cache::kPlans || cache.starts[plan] + count > kKeptPoints) plan = 0;
  cache.keys[plan] = key;
  cache.starts[plan + 1] = cache.starts[plan] + count;
  cache.plans = plan + 1;
  return {cache.points + cache.starts[plan], true};
}

}  // namespace ft::cpu
