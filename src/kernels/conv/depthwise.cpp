// Columns of the result are made right to left and each top to bottom, so a vector that runs past
// the end of a row lands where a later one overwrites it.
#include "kernels/conv/depthwise.h"

#include <algorithm>

#include "base/checked.h"
#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

template <class T>
void convolve_any(T* sums, const PaddedPlane& plane, const T* padded, const T* weights, const int32_t* offsets,
                  size_t taps) {
  using V = Vector<T>;
  constexpr size_t kRows = 4;
  // A single row is cut into several, whose sums do not wait for one another.
  const bool is_cut = plane.y.output == 1;
  const size_t height = is_cut ? kRows : plane.y.output;
  const size_t width = is_cut ? round_up(ceil_div(plane.x.output, kRows), kLanes<V>) : plane.x.output;
  const size_t length = is_cut ? width : plane.row_length();
  for (size_t first = 0; first < height; first += kRows) {
    size_t rows[kRows];
    FT_UNROLL for (size_t i = 0; i < kRows; ++i) rows[i] = std::min(first + i, height - 1);
    for (size_t column = round_up(width, kLanes<V>); column != 0;) {
      column -= kLanes<V>;
      V partial[kRows] = {};
      for (size_t tap = 0; tap < taps; ++tap) {
        const T* source = padded + offsets[tap] + column;
        const V weight = splat<V>(weights[tap]);
        FT_UNROLL for (size_t i = 0; i < kRows; ++i) {
          partial[i] = madd(load<V>(source + rows[i] * length), weight, partial[i]);
        }
      }
      FT_UNROLL for (size_t i = 0; i < kRows; ++i) store(sums + rows[i] * width + column, partial[i]);
    }
  }
}

// 3x3 with unit stride. The weights stay in registers, and each input row, loaded once, feeds three sums.
void convolve_3x3(float* sums, const PaddedPlane& plane, const float* padded, const float* weights) {
  const size_t width = plane.x.output;
  const size_t length = plane.row_length();
  f32x4 w[9];
  FT_UNROLL for (size_t tap = 0; tap < 9; ++tap) w[tap] = splat<f32x4>(weights[tap]);
  const auto dot = [&](const float* source, size_t row, f32x4 sum) __attribute__((always_inline)) {
    FT_UNROLL for (size_t i = 0; i < 3; ++i) sum = madd(load<f32x4>(source + i), w[3 * row + i], sum);
    return sum;
  };
  for (size_t column = round_up<size_t>(width, 4); column != 0;) {
    column -= 4;
    const float* source = padded + column + 2 * length;
    f32x4 older = dot(source - length, 1, dot(source - 2 * length, 0, f32x4{}));
    f32x4 newer = dot(source - length, 0, f32x4{});
    float* target = sums + column;
    for (size_t left = plane.y.output; left != 0; --left, source += length, target += width) {
      const f32x4 finished = dot(source, 2, older);
      older = dot(source, 1, newer);
      newer = dot(source, 0, f32x4{});
      store(target, finished);
    }
  }
}

bool is_unit_3(const Window& window) { return window.taps == 3 && window.stride == 1 && window.dilation == 1; }

}  // namespace

void convolve_plane(float* sums, const PaddedPlane& plane, const float* padded, const float* weights,
                    const int32_t* offsets, size_t taps) {
  if (taps == 9 && is_unit_3(plane.y) && is_unit_3(plane.x)) return convolve_3x3(sums, plane, padded, weights);
  convolve_any(sums, plane, padded, weights, offsets, taps);
}

void convolve_plane(double* sums, const PaddedPlane& plane, const double* padded, const double* weights,
                    const int32_t* offsets, size_t taps) {
  convolve_any(sums, plane, padded, weights, offsets, taps);
}

}  // namespace ft::kernels
