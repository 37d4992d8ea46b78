// What the parts of the int8 product share.
#pragma once

#include "kernels/quant/int8.h"

namespace ft::kernels {

inline constexpr size_t kInt8PanelWidth = panel_width(DType::kInt32);
inline constexpr size_t kBlockColumns = 1024;
// Rows that were a whole page apart would compete for a few sets of the cache.
inline constexpr size_t kInt8SumsStride = kBlockColumns + 48;
// The rows of a whole strip, where pairs must be small.
inline constexpr size_t kPairDotRows = 4;

// A few rows of the left factor, and their sums with a block of columns.
struct Strip {
  size_t rows;
  size_t depth;
  int32_t* words;
  // For the 16-bit dot product: `words` holds each word's even bytes, widened, and this the odd ones.
  int32_t* odd_words;
  const uint32_t* panels;  // From the block's first on.
  int32_t* sums;           // Rows are kInt8SumsStride apart.
};

}  // namespace ft::kernels
