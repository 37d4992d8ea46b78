#include "kernels/linalg/reduction.h"

#include <algorithm>

#include "kernels/linalg/elements.h"
#include "kernels/linalg/products.h"

namespace ft::kernels::linalg {
namespace {

// Each pending column makes every step slower, and the shared product more efficient.
FT_COMPACT size_t most_pending(size_t columns) { return columns <= 32 ? 2 : columns <= 128 ? 8 : 32; }

}  // namespace

FT_COMPACT Reduction::Reduction(const View& like, size_t rows, size_t columns, Workspace& workspace)
    : x_(workspace.matrix(like, rows, most_pending(columns))),
      y_(workspace.matrix(like, columns, x_.columns)),
      weights_(workspace.matrix(like, x_.columns, 1)),
      divisors_(workspace.matrix(like, columns, 2)),
      band_{columns, workspace.array<double>(columns), workspace.array<double>(columns)} {}

FT_COMPACT View Reduction::next_column(const View& pending) const { return pending.column(pending_); }

FT_COMPACT void Reduction::drop(size_t rows, size_t columns) {
  a_ = a_.from(rows, columns);
  x_ = x_.from(rows, 0);
  y_ = y_.from(columns, 0);
}

// Takes what is pending out of a top left corner of the matrix, or out of a copy of that.
FT_COMPACT void Reduction::settle(const View& target) {
  subtract_product(target, x_.column_range(0, pending_), y_.adjoint());
}

FT_COMPACT void Reduction::make_room() {
  if (pending_ < x_.columns) return;
  settle(a_);
  pending_ = 0;
}

// Reflects the first column onto the first axis, and drops it. The reflector goes to `vector`.
FT_COMPACT double Reduction::eliminate(const View& vector, size_t side, size_t index) {
  const View v = next_column(x_);
  copy(v, a_);
  settle(v);
  const double image = make_reflector(v, divisors_.column(side), index);
  copy(vector, v);
  drop(0, 1);

  const View y = next_column(y_);
  const View weights = weights_.row_range(0, pending_);
  clear(y);
  add_product(y, a_.adjoint(), v);
  clear(weights);
  add_product(weights, x_.adjoint(), v);
  subtract_product(y, y_.column_range(0, pending_), weights);
  divide(y, get(divisors_, index, side));
  ++pending_;
  return image;
}

FT_COMPACT Reflectors Reduction::tridiagonalize(const View& a) {
  a_ = a;
  const View vectors = a.part(1, 0, a.rows - 1, a.rows - 1);
  for (size_t k = 0;; ++k) {
    settle(a_.part(0, 0, 1, 1));
    band_.diagonal[k] = get(a_, 0, 0)[0];
    if (k == vectors.columns) break;
    drop(1, 0);
    band_.beside[k] = eliminate(a_.column(0), 0, k);
    // With this multiple of v taken from y, subtracting v y* + y v* reflects from both sides.
    const View v = x_.column(pending_ - 1);
    const View y = y_.column(pending_ - 1);
    set(weights_, 0, 0, real(over(inner_product(y, v), get(divisors_, k, 0))[0] / 2));
    subtract_product(y, v, weights_);
    copy(next_column(x_), y);
    copy(next_column(y_), v);
    ++pending_;
    make_room();
  }
  return left_reflectors(vectors);
}

FT_COMPACT Reflectors Reduction::bidiagonalize(const View& a, const View& right) {
  a_ = a;
  for (size_t step = 0; step + 1 < 2 * a.columns; ++step) {
    const size_t k = step / 2;
    const size_t side = step % 2;
    (side == 0 ? band_.diagonal : band_.beside)[k] = eliminate((side == 0 ? a : right).part(k, k, a_.rows, 1), side, k);
    make_room();
    // A row is the adjoint's column.
    a_ = a_.adjoint();
    std::swap(x_, y_);
  }
  return {right.part(0, 0, a.columns - 1, a.columns - 1), divisors_.column(1)};
}

}  // namespace ft::kernels::linalg
