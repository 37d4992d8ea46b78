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

  // A band is some rows of one image. It is loaded by quads of channels, and then convolved by blocks of outputs.
  struct Sizes {
    size_t bands;
    size_t quads;
    size_t blocks;
    uint64_t loaded_floats;   // A loaded band, which threads may share.
    uint64_t scratch_floats;  // What each thread needs for itself.
  };
  Sizes sizes() const;
  // Runs some of a band's steps, which are its quads and then its blocks.
  void run(size_t band, size_t first_step, size_t last_step, float* loaded, float* scratch) const;
};

}  // namespace ft::kernels
