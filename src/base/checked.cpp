#include "base/checked.h"

#include <limits>

#include "base/error.h"

namespace ft {

int64_t checked_count(int64_t count) {
  if (count < 0) fail(ErrorCode::kArgument, "a count cannot be negative, got {}", count);
  return count;
}

int64_t saturating_multiply(int64_t a, int64_t b) {
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
  const bool is_small = ((a | b) >> 31) == 0;
  return is_small || b == 0 || a <= kLargest / b ? a * b : kLargest;
}

int64_t element_count(const Dims& shape) {
  // Zeros are left out of the limit, so that no stride or partial product of a shape can overflow.
  int64_t extent = 1;
  bool is_empty = false;
  for (const int64_t size : shape) {
    if (size < 0) fail(ErrorCode::kShape, "shape {} has a negative size", shape);
    if (size == 0) {
      is_empty = true;
    } else {
      extent = saturating_multiply(extent, size);
    }
  }
  if (extent > kMaxElements) {
    fail(ErrorCode::kShape, "shape {} is too large: a tensor can have at most {} elements", shape, kMaxElements);
  }
  return is_empty ? 0 : extent;
}

}  // namespace ft
