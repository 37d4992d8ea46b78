#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"

namespace ft::kernels {

// Greedy non-maximum suppression of boxes that are in order of merit within each run of equal groups.
struct Suppression {
  DType dtype;  // float32 or float64.
  size_t count;
  const void* boxes;      // [count, 4]
  const int64_t* groups;  // May be null.
  double threshold;
  size_t limit;  // Of the boxes kept in a group. It is at most their count.

  uint64_t workspace_bytes() const { return uint64_t{5} * (limit + 4) * width_of(dtype); }
};

void suppress(const Suppression& job, void* workspace, uint8_t* is_kept);

}  // namespace ft::kernels
