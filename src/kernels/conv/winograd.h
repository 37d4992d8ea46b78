// Winograd's F(4x4, 3x3): 36 multiplications for each 4x4 tile of a unit-stride 3x3 convolution,
// where the direct method takes 144. The weights are transformed as they are used, which costs a few
// percent and spares storing four times as many.
#pragma once

#include "kernels/conv/window.h"
#include "kernels/gemm/epilogue.h"

namespace ft::kernels {

struct Winograd {
  Window y;
  Window x;
  size_t images;
  size_t channels;
  size_t outputs;
  const float* input;   // Dense, like the result.
  const float* panels;  // [outputs / 8][channels][9][8].
  float* result;
  Epilogue epilogue;

  // Whether the geometry allows the method, and the sizes make it the faster one.
  bool is_worthwhile() const;
  // The scratch memory that each part needs.
  uint64_t workspace_floats() const;
  // Computes one of `parts` equal shares.
  void run(size_t part, size_t parts, float* workspace) const;
};

}  // namespace ft::kernels
