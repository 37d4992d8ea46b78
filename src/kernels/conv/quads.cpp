#include "kernels/conv/quads.h"

#include "base/simd.h"

namespace ft::kernels {

using namespace simd;

void interleave_planes(float* padded, const float* const* planes, const int32_t* places, size_t count) {
  const float* from[4] = {planes[0], planes[1], planes[2], planes[3]};
  size_t at = 0;
  for (; at + 4 <= count; at += 4) {
    f32x4 square[4];
    FT_UNROLL for (size_t i = 0; i < 4; ++i) square[i] = load<f32x4>(from[i] + at);
    transpose(square[0], square[1], square[2], square[3]);
    FT_UNROLL for (size_t i = 0; i < 4; ++i) store(padded + 4 * places[at + i], square[i]);
  }
  for (; at < count; ++at) store(padded + 4 * places[at], f32x4{from[0][at], from[1][at], from[2][at], from[3][at]});
}

void convolve_quads(float* sums, const PaddedPlane& plane, const float* padded, const float* filters,
                    const int32_t* offsets) {
  // Enough sums to hide the latency of their additions. Those past a row's end are overwritten by the next row.
  constexpr size_t kRun = kQuadSlack;
  const size_t width = plane.x.output;
  const size_t length = plane.row_length();
  const size_t taps = plane.taps();
  for (size_t left = plane.y.output; left != 0; --left, sums += 4 * width, padded += 4 * length) {
    for (size_t column = 0; column < width; column += kRun) {
      f32x4 partial[kRun] = {};
      for (size_t tap = 0; tap < taps; ++tap) {
        const float* source = opaque(padded + 4 * (column + offsets[tap]));
        const auto weight = load<f32x4>(filters + 4 * tap);
        FT_UNROLL for (size_t i = 0; i < kRun; ++i) partial[i] = madd(load<f32x4>(source + 4 * i), weight, partial[i]);
      }
      float* target = opaque(sums + 4 * column);
      FT_UNROLL for (size_t i = 0; i < kRun; ++i) store(target + 4 * i, partial[i]);
    }
  }
}

void separate_planes(float* planes, size_t step, const float* quads, size_t count) {
  for (const float* end = planes + count; planes < end; planes += 4, quads = opaque(quads + 16)) {
    f32x4 square[4];
    FT_UNROLL for (size_t i = 0; i < 4; ++i) square[i] = load<f32x4>(quads + 4 * i);
    transpose(square[0], square[1], square[2], square[3]);
    FT_UNROLL for (size_t i = 0; i < 4; ++i) store(planes + i * step, square[i]);
  }
}

}  // namespace ft::kernels
