// The padded form of a convolution's input that the kernels read.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/specs/windows.h"
#include "kernels/move/copy.h"

namespace ft::kernels {

// Padded inputs are sorted by their remainder after the stride: into this many phases, of this length.
inline size_t phases(const Window& axis) {
  return axis.reach() < axis.stride ? static_cast<size_t>(axis.reach()) + 1 : axis.stride;
}
inline uint64_t phase_length(const Window& axis) { return axis.output + axis.reach() / axis.stride; }

// One channel with its padding written out and its phases apart. Whatever the stride, the input for
// a tap and an output is then at tap_offset + pixel_offset, and neighbouring outputs read neighbours.
struct PaddedPlane {
  Window y;
  Window x;

  // Only once the caller has checked that the size fits memory.
  size_t row_length() const { return static_cast<size_t>(phase_length(x)); }
  size_t phase_size() const { return static_cast<size_t>(phase_length(y)) * row_length(); }
  size_t size() const { return phases(y) * phases(x) * phase_size(); }
  size_t taps() const { return y.taps * x.taps; }
  size_t pixels() const { return y.output * x.output; }

  // Copies elements of `width` bytes, and repeats the word `filler` around them, for planes that are `step` bytes
  // apart.
  void fill(void* target, const Plane& source, size_t planes, ptrdiff_t step, size_t width, uint32_t filler = 0) const;

  // Where each input lies. One that no output reads is given the place after the last.
  void list_inputs(int32_t* places) const;
  // Offsets for each tap of `channels` planes that follow one another.
  void list_taps(int32_t* offsets, size_t channels) const;
  // Offsets for each output pixel of `images` that are `image_size` elements apart.
  void list_pixels(int32_t* offsets, size_t images, size_t image_size) const;
};

}  // namespace ft::kernels
