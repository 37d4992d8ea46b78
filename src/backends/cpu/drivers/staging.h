#pragma once

#include <cstddef>

#include "base/memory.h"
#include "base/shared_bytes.h"
#include "kernels/move/copy.h"

namespace ft::cpu {

// Fills a dense buffer with a plane of at most Stage::kCapacity `stored` elements, converted to `staged`.
void gather(std::byte* buffer, DType staged, const kernels::Plane& source, DType stored, size_t rows, size_t columns);
// The reverse.
void scatter(std::byte* buffer, DType staged, const kernels::Plane& target, DType stored, size_t rows, size_t columns);

// A small dense buffer that stands in for strided elements, or those of another dtype, so that
// kernels need to exist for dense arrays of a few dtypes only. Strings in it are borrowed.
class Stage {
 public:
  // Three or four stages of float32 fit a first-level cache together.
  static constexpr size_t kCapacity = 2048;

  std::byte* data() { return bytes_; }

  void gather(DType staged, const kernels::Plane& source, DType stored, size_t rows, size_t columns) {
    cpu::gather(bytes_, staged, source, stored, rows, columns);
  }
  void scatter(DType staged, const kernels::Plane& target, DType stored, size_t rows, size_t columns) {
    cpu::scatter(bytes_, staged, target, stored, rows, columns);
  }

 private:
  alignas(kAlignment) std::byte bytes_[kCapacity * kMaxWidth];
};

// What a buffer holds, so that a broadcast operand is gathered only once.
struct Staged {
  const std::byte* data = nullptr;
  size_t rows = 0;
  size_t columns = 0;
  bool operator==(const Staged&) const = default;
};

inline kernels::Plane dense_plane(std::byte* data, DType dtype, size_t columns) {
  const size_t width = width_of(dtype);
  return {data, static_cast<ptrdiff_t>(width * columns), static_cast<ptrdiff_t>(width)};
}

// Whether the plane's elements follow one another with no gap.
inline bool is_dense(const kernels::Plane& plane, DType dtype, size_t rows, size_t columns) {
  const auto width = static_cast<ptrdiff_t>(width_of(dtype));
  return (columns == 1 || plane.column_step == width) &&
         (rows == 1 || plane.row_step == width * static_cast<ptrdiff_t>(columns));
}

}  // namespace ft::cpu
