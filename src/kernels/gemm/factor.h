// The operands of a matrix product, and the two layouts that they are packed into. Packing is where
// strides, transposes, 16-bit floats and a convolution's patches all turn into one dense form.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"

namespace ft::kernels {

// Where the entries of an axis lie, in elements: evenly spaced, or as a table says.
struct Spacing {
  ptrdiff_t stride = 0;
  const int32_t* table = nullptr;

  ptrdiff_t operator[](size_t index) const {
    return table != nullptr ? table[index] : static_cast<ptrdiff_t>(index) * stride;
  }
};

// Element (line, k) is at lines[line] + depth[k]. A line is a row of the left factor, or a column
// of the right one. The dtype is the product's own, or a 16-bit float in a float32 product.
struct Factor {
  const void* data;
  DType dtype;
  Spacing lines;
  Spacing depth;
  // For a right factor that is already in panels: the distance from one to the next.
  size_t panel_stride = 0;
  // For such panels of float16: whether `are_finite_float16` holds, which lets one row read them faster.
  bool is_finite = false;

  // The lines from `first` on.
  Factor from(size_t first) const {
    Factor rest = *this;
    if (lines.table != nullptr) {
      rest.lines.table += first;
    } else {
      rest.data = static_cast<const std::byte*>(data) + lines[first] * static_cast<ptrdiff_t>(width_of(dtype));
    }
    return rest;
  }
};

// A range of lines, and a range of depth.
struct Block {
  size_t line;
  size_t lines;
  size_t k;
  size_t depth;
};

// A strip is a few rows of the left factor, as [depth / kChunk][row][kChunk].
inline constexpr size_t kChunk = 4;

// A panel is two vectors' worth of columns of the right factor, as [depth][column].
constexpr size_t panel_width(DType dtype) { return dtype == DType::kFloat64 ? 4 : 8; }

// Both keep the factor's dtype. Columns that the last panel lacks become zeros.
void pack_strip(void* strip, const Factor& factor, const Block& block);
void pack_panels(void* panels, const Factor& factor, const Block& block);

// `count` is a multiple of eight.
bool are_finite_float16(const uint16_t* values, size_t count);

}  // namespace ft::kernels
