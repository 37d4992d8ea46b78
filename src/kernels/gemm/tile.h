// The innermost loops of matrix products: one strip times a run of panels, summed in registers.
#pragma once

#include <cstddef>

#include "base/simd.h"
#include "kernels/gemm/factor.h"

namespace ft::kernels {

inline constexpr size_t kMaxStripRows = 6;

// The rows to put in the next strip when `left` remain. A long strip followed by a very short one
// is slower than two of middle length.
size_t next_strip_rows(size_t left);

// Calls step(k) for each k of a chunk, then next_chunk(), and so on for `depth` steps, at least one.
// The exit after every step also keeps the compilers from interleaving steps, which would spill the sums.
template <class Step, class NextChunk>
[[gnu::always_inline]] inline void walk_depth(size_t depth, Step step, NextChunk next_chunk) {
  static_assert(kChunk == 4);
  for (;; depth -= kChunk, next_chunk()) {
    step(0);
    if (depth == 1) return;
    step(1);
    if (depth == 2) return;
    step(2);
    if (depth == 3) return;
    step(3);
    if (depth == 4) return;
  }
}

// Follows one depth of a strip. V8 spends an instruction on the offset of each broadcast load, unless an
// earlier one had the same offset. So the pointer moves at every step, and the offsets stay the same.
template <class T, size_t kRows>
class StripCursor {
 public:
  FT_INLINE explicit StripCursor(const T* strip) : at_(strip) {}

  // Once before any loop, so that even the first step finds its offsets in registers.
  template <class V>
  FT_INLINE void prime() const {
    [[maybe_unused]] volatile V sink;
    FT_UNROLL for (size_t row = 1; row < kRows; ++row) sink = broadcast<V>(row);
  }

  template <class V>
  FT_INLINE V broadcast(size_t row) const {
    return simd::splat<V>(at_[row * kChunk]);
  }

  FT_INLINE void step_to(size_t k) {
    if (k != 0) at_ = simd::opaque(at_ + 1);
  }
  FT_INLINE void next_chunk() { at_ = simd::opaque(at_ + (kRows - 1) * kChunk + 1); }

 private:
  const T* at_;
};

template <class T>
struct StripProduct {
  size_t rows;
  size_t columns;
  size_t depth;
  const T* strip;
  const T* panels;
  size_t panel_stride;
  T* c;
  ptrdiff_t c_stride;
  bool accumulates;
};

void multiply_strip(const StripProduct<float>& product);
void multiply_strip(const StripProduct<double>& product);

}  // namespace ft::kernels
