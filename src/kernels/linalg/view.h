// A matrix of any layout and of any of the four dtypes, so that each method of linear algebra is compiled only once.
// A complex matrix is two real ones, a fixed distance apart, and so needs no loops of its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/common/compact.h"

namespace ft::kernels::linalg {

// A vector is a view with one column. Distances are in bytes, and wrap as addresses do.
struct View {
  size_t address = 0;
  size_t rows = 0;
  size_t columns = 0;
  size_t row_step = 0;
  size_t column_step = 0;
  size_t to_imaginary = 0;  // Zero for a real matrix.
  uint32_t width = 0;       // Of one real number.
  uint32_t is_conjugated = 0;

  bool is_complex() const { return to_imaginary != 0; }
  size_t address_of(size_t row, size_t column) const { return address + row * row_step + column * column_step; }

  View part(size_t row, size_t column, size_t row_count, size_t column_count) const;
  // Everything below and to the right of that element, which is included.
  View from(size_t row, size_t column) const;
  View row_range(size_t first, size_t count) const;
  View column_range(size_t first, size_t count) const;
  View column(size_t index) const;
  View diagonal() const;
  View transposed() const;
  View adjoint() const;
};

// Hands out zeroed memory. A method takes all that it needs first, and stops there if this is only measuring.
class Workspace {
 public:
  Workspace() = default;
  explicit Workspace(std::byte* zeros) : start_(reinterpret_cast<size_t>(zeros)) {}

  bool is_measuring() const { return start_ == 0; }
  uint64_t bytes_taken() const { return taken_; }

  // Dense down its columns, with the dtype of `like`.
  View matrix(const View& like, size_t rows, size_t columns);
  // The same, and its columns fill whole cache lines however short they are.
  View padded_matrix(const View& like, size_t rows, size_t columns);

  template <class T>
  T* array(size_t count) {
    return reinterpret_cast<T*>(take(uint64_t{count} * sizeof(T)));
  }

 private:
  size_t take(uint64_t bytes);
  View lay_out(const View& like, size_t rows, size_t columns, uint64_t column_bytes);

  size_t start_ = 0;
  uint64_t taken_ = 0;
};

}  // namespace ft::kernels::linalg
