// Bytes that are already quantised, into the words and panels that the int8 product takes.
#pragma once

#include "kernels/quant/int8.h"

namespace ft::kernels {

// Up to four planes of `count` bytes, `step` apart, share words. What stands in for a missing plane is arbitrary.
void interleave_planes(uint32_t* words, const uint8_t* first_plane, ptrdiff_t step, size_t planes, size_t count);

// One panel of weights, whose depth runs over [channels / 4][taps].
struct WeightPanel {
  uint32_t* words;
  size_t depth;
  size_t taps;
  size_t channels;
};

// Makes the bytes signed. A column loses its zero if all its weights then fit a byte, and else keeps one in `zeros`.
// `sums` are those of Int8Weights. Returns whether any zero is left.
bool center_panel(const WeightPanel& panel, DType dtype, int32_t* zeros, int32_t* sums);

// Whether either half of any word is -128 twice. `count` is a multiple of four.
bool has_least_pair(const uint32_t* words, size_t count);

// Returns how many remainders it takes to make the pairs of four columns small, and makes them unless `remainders` is
// null. `column` is 0 or 4.
size_t split_large_pairs(const WeightPanel& panel, size_t column, Remainder* remainders);

// The way back, for weights without zeros: one column as [channels][taps], times `scale`.
void decode_column(const Int8Weights& weights, size_t column, size_t channels, float scale, float* values);

}  // namespace ft::kernels
