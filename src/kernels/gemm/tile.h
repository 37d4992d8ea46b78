// The innermost loops of matrix products: one strip times a run of panels, summed in registers.
#pragma once

#include <cstddef>

namespace ft::kernels {

inline constexpr size_t kMaxStripRows = 6;

// The rows to put in the next strip when `left` remain. A long strip followed by a very short one
// is slower than two of middle length.
size_t next_strip_rows(size_t left);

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
