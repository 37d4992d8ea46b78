#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"
#include "base/specs/scan_op.h"

namespace ft::kernels {

inline constexpr size_t kMaxScanColumns = 1024;

// `count` dense matrices of `length` x `width`, of which the first `columns` columns are scanned downward.
struct ScanBlock {
  void* out;  // May be `in`.
  const void* in;
  size_t count;
  size_t length;
  size_t width;
  size_t columns;
};

// For float32, which accumulates in float64; float64; complex128; and 64-bit integers.
void scan(ScanOp op, DType dtype, const ScanBlock& block);

}  // namespace ft::kernels
