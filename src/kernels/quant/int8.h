#pragma once

#include "kernels/gemm/epilogue.h"
#include "kernels/gemm/factor.h"
#include "kernels/quant/quantize.h"

namespace ft::kernels {

// Past this many words, a sum of byte products could overflow 32 bits.
inline constexpr size_t kMaxInt8Depth = 1 << 14;

// Panels of words. The scales and sums, one for each column, are padded to whole panels.
struct Int8Weights {
  const uint32_t* panels;
  const float* scales;
  const int32_t* sums;
  size_t columns;
  size_t depth;  // In words.
};

// Whether, on this CPU, neighbouring weights must not add up to more than a byte holds.
bool needs_small_pairs();

// c = epilogue(a * b). The integer sums are exact.
struct Int8Product {
  size_t rows;
  Factor a;  // Words of quantised activations.
  const Quantization* quantization;
  size_t quantization_stride;  // 1 if each row has its own, 0 if all share one.
  Int8Weights b;
  float* c;
  size_t c_stride;
  Epilogue epilogue = {};
};

// Uses the free threads, and can itself be called from a task. It takes up to 600 KiB of stack.
void multiply(const Int8Product& product);

}  // namespace ft::kernels
