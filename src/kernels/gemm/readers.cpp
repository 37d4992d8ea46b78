#include "kernels/gemm/readers.h"

#include <algorithm>

#include "kernels/common/lanes.h"
#include "kernels/gemm/factor.h"

namespace ft::kernels {

using namespace simd;

bool QuickFloat16Reader::suits(const uint16_t* values, size_t count) {
  i16x8 found{};
  for (size_t at = 8; at <= std::min<size_t>(count, 256); at += 8) {
    const i16x8 size = load<i16x8>(values + at - 8) & constant<int16_t{0x7FFF}>();
    found -= (size > 0) & (size < constant<int16_t{0x0400}>());
  }
  return sum_lanes(dot_halves(found, constant<int16_t{1}>())) <= 2;
}

bool QuickFloat16Reader::scale(float* scaled, const float* values, size_t count) {
  f32x4 largest{};
  for_lanes<float>(count, [&]<class V>(V, size_t at) {
    const V value = load<V>(values + at);
    largest = greater(largest, abs(value - f32x4{}));
    store(scaled + at, value * 0x1p112F);
  });
  return !any(largest >= 0x1p16F);
}

bool are_finite_float16(const uint16_t* values, size_t count) {
  QuickFloat16Reader reader;
  for (size_t at = 0; at < count; at += 8) reader.pair(values + at);
  return reader.is_right();
}

void split_pairs(float* out, const float* in, size_t count) {
  size_t at = 0;
  for (; at + 8 <= count; at += 8) {
    const f32x4 quads[] = {load<f32x4>(in + at), load<f32x4>(in + at + 4)};
    store(out + at, __builtin_shufflevector(quads[0], quads[1], 0, 2, 4, 6));
    store(out + at + 4, __builtin_shufflevector(quads[0], quads[1], 1, 3, 5, 7));
  }
  for (; at < count; ++at) out[at] = in[at];
}

void join_pairs(float* values, size_t count) {
  for (size_t at = 0; at + 8 <= count; at += 8) {
    const f32x4 quads[] = {load<f32x4>(values + at), load<f32x4>(values + at + 4)};
    store(values + at, __builtin_shufflevector(quads[0], quads[1], 0, 4, 1, 5));
    store(values + at + 4, __builtin_shufflevector(quads[0], quads[1], 2, 6, 3, 7));
  }
}

}  // namespace ft::kernels
