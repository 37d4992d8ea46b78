#include "kernels/linalg/view.h"

#include <utility>

#include "base/checked.h"
#include "base/memory.h"

namespace ft::kernels::linalg {

// Field by field: a wider load of fields that were just stored would have to wait for them.
[[gnu::noinline]] View View::part(size_t row, size_t column, size_t row_count, size_t column_count) const {
  return {address_of(row, column), row_count, column_count, row_step, column_step, to_imaginary, width, is_conjugated};
}

FT_COMPACT View View::from(size_t row, size_t column) const { return part(row, column, rows - row, columns - column); }
FT_COMPACT View View::row_range(size_t first, size_t count) const { return part(first, 0, count, columns); }
FT_COMPACT View View::column_range(size_t first, size_t count) const { return part(0, first, rows, count); }
FT_COMPACT View View::column(size_t index) const { return part(0, index, rows, 1); }

FT_COMPACT View View::diagonal() const {
  View result = part(0, 0, rows < columns ? rows : columns, 1);
  result.row_step += column_step;
  return result;
}

[[gnu::noinline]] View View::transposed() const {
  return {address, columns, rows, column_step, row_step, to_imaginary, width, is_conjugated};
}

FT_COMPACT View View::adjoint() const {
  View result = transposed();
  result.is_conjugated ^= 1;
  return result;
}

FT_COMPACT size_t Workspace::take(uint64_t bytes) {
  return start_ + static_cast<size_t>(std::exchange(taken_, taken_ + round_up<uint64_t>(bytes, kAlignment)));
}

FT_COMPACT View Workspace::lay_out(const View& like, size_t rows, size_t columns, uint64_t column_bytes) {
  const uint64_t step = like.is_complex() ? 2 * column_bytes : column_bytes;
  return {take(step * columns),
          rows,
          columns,
          like.width,
          static_cast<size_t>(step),
          static_cast<size_t>(step - column_bytes),
          like.width};
}

FT_COMPACT View Workspace::matrix(const View& like, size_t rows, size_t columns) {
  constexpr size_t kLeastRowsToPad = 32;
  if (rows >= kLeastRowsToPad) return padded_matrix(like, rows, columns);
  return lay_out(like, rows, columns, uint64_t{rows} * like.width);
}

FT_COMPACT View Workspace::padded_matrix(const View& like, size_t rows, size_t columns) {
  // With an odd number of lines in each column, a row does not compete for a few sets of the cache.
  return lay_out(like, rows, columns, round_up<uint64_t>(uint64_t{rows} * like.width, kAlignment) | kAlignment);
}

}  // namespace ft::kernels::linalg
