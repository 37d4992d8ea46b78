#include "kernels/fft/steps.h"

#include "kernels/common/lanes.h"
#include "kernels/fft/rotation.h"

namespace ft::kernels {

using namespace simd;

void multiply_points(Point* out, const Point* in, const Point* factors, size_t count, Direction direction) {
  const f64x2 signs = signs_of(direction);
  for (size_t k = 0; k < count; ++k) store(out + k, Rotation(factors[k], signs)(load_point(in + k)));
}

void twiddle_points(Point* out, const Point* in, size_t in_step, size_t count, const Roots& roots, size_t root_step,
                    Direction direction) {
  const f64x2 signs = signs_of(direction);
  const Roots held = roots;
  for (size_t k = 0; k < count; ++k)
    store(out + k, times_root(load_point(in + k * in_step), held, k * root_step, signs));
}

void list_chirp(Point* out, size_t count, const Roots& roots) {
  for (size_t k = 0, square = 0; k < count; ++k) {
    store(out + k, times_root(load_point(roots.coarse), roots, square, signs_of(Direction::kInverse)));
    square += 2 * k + 1;
    if (square >= 2 * count) square -= 2 * count;
  }
}

void copy_points(Point* out, size_t out_step, const Point* in, size_t in_step, size_t rows, size_t columns) {
  for (size_t row = 0; row < rows; ++row) {
    for (size_t k = 0; k < columns; ++k) store(out + row * out_step + k, load_point(in + row * in_step + k));
  }
}

void scale_parts(double* parts, size_t count, double factor) { scale_row(parts, parts, factor, count); }

void untangle(Point* out, const Point* in, size_t half, const Roots& roots, Direction direction) {
  const bool is_forward = direction == Direction::kForward;
  const double first = in[0].real;
  const double second = is_forward ? in[0].imaginary : in[half].real;
  out[0] = {first + second, is_forward ? 0 : first - second};
  if (is_forward) out[half] = {first - second, 0};

  const f64x2 signs = signs_of(direction);
  const f64x2 conjugate = signs_of(Direction::kForward);
  const f64x2 factor = splat<f64x2>(is_forward ? 0.5 : 1);
  const Roots held = roots;
  for (size_t k = 1; 2 * k <= half; ++k) {
    const f64x2 low = load_point(in + k) * factor;
    const f64x2 high = load_point(in + half - k) * (factor * conjugate);
    const f64x2 odd = times_root(swap_parts(low - high) * signs, held, k, signs);
    store(out + half - k, (low + high - odd) * conjugate);
    store(out + k, low + high + odd);
  }
}

}  // namespace ft::kernels
