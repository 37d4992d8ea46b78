// The geometry of a convolution, and the padded form of its input that the kernels read.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/copy.h"

namespace ft::kernels {

// Along one axis, output o and tap t meet input o * stride + t * dilation - padding. Outside the
// input there are zeros. The padding may be negative.
struct Window {
  size_t input;
  size_t output;
  size_t taps;
  size_t stride;
  size_t dilation;
  int64_t padding;

  uint64_t reach() const { return uint64_t{taps - 1} * dilation; }
  // Padded inputs are sorted by their remainder after the stride: into this many phases, of this length.
  size_t phases() const { return reach() < stride ? static_cast<size_t>(reach()) + 1 : stride; }
  uint64_t phase_length() const { return output + reach() / stride; }
};

// One channel with its padding written out and its phases apart. Whatever the stride, the input for
// a tap and an output is then at tap_offset + pixel_offset, and neighbouring outputs read neighbours.
struct PaddedPlane {
  Window y;
  Window x;

  // Only once the caller has checked that the size fits memory.
  size_t row_length() const { return static_cast<size_t>(x.phase_length()); }
  size_t phase_size() const { return static_cast<size_t>(y.phase_length()) * row_length(); }
  size_t size() const { return y.phases() * x.phases() * phase_size(); }
  size_t taps() const { return y.taps * x.taps; }
  size_t pixels() const { return y.output * x.output; }

  // Copies elements of `width` bytes, and repeats the word `filler` around them.
  void fill(void* target, const Plane& source, size_t width, uint32_t filler = 0) const;

  // Offsets for each tap of `channels` planes that follow one another.
  void list_taps(int32_t* offsets, size_t channels) const;
  // Offsets for each output pixel of `images` that are `image_size` elements apart.
  void list_pixels(int32_t* offsets, size_t images, size_t image_size) const;
};

}  // namespace ft::kernels
