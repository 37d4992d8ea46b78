#pragma once

#include "kernels/gemm/factor.h"
#include "kernels/quant/affine.h"
#include "kernels/quant/quantize.h"

namespace ft::kernels {

// A strip this deep, in words, fills the stack that a task has for it. Sums with weights up to 127 stay within 32 bits.
inline constexpr size_t kMaxInt8Depth = 1 << 14;

// Whether, on this CPU, neighbouring weights must not add up to more than a byte holds.
bool needs_small_pairs();
// Whether neighbouring weights must not both be -128. Arm without a dot product sums each pair of products in 16 bits.
bool wraps_least_pairs();

// What was taken out of four columns at one depth to make their pairs small.
struct Remainder {
  uint32_t words[4];
  uint32_t k;
};

// Panels of words of signed bytes. The arrays with an entry for each column are padded to whole panels.
struct Int8Weights {
  const uint32_t* panels;
  size_t depth;         // In words.
  const float* scales;  // Null to keep the sums as integers.
  const int32_t* sums;  // Of byte - zero.

  const int32_t* zeros = nullptr;
  const int32_t* offsets = nullptr;  // Added to the sums before they are scaled.
  const Remainder* remainders = nullptr;
  const uint32_t* remainders_before = nullptr;  // For every fourth column, and for the end.
  bool has_large_pairs = false;                 // Too large for this CPU, which costs a slower tile.
  const int32_t* run_limits = nullptr;          // See runs.h.
};

// c = (a - its zeros) * (some columns of b - their zeros). The integer sums are exact, or wrap in 32 bits.
struct Int8Product {
  size_t rows;
  Factor a;  // Words of quantised activations.
  bool is_signed;
  const Quantization* quantization;
  size_t quantization_stride;  // 1 if each row has its own, 0 if all share one.
  const Int8Weights& b;
  size_t first_column;  // The first of a panel.
  size_t columns;
  const IntegerOutput& c;
  size_t c_offset;
  size_t c_stride;
};

// Uses the free threads, and can itself be called from a task. It takes up to 600 KiB of stack.
void multiply(const Int8Product& product);

}  // namespace ft::kernels
