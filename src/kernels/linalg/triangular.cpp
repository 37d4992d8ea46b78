// Substitution and Cholesky's method. Both halve their work until most of it is in large products.
#include "kernels/linalg/triangular.h"

#include <algorithm>

#include "kernels/linalg/elements.h"
#include "kernels/linalg/methods.h"
#include "kernels/linalg/products.h"

namespace ft::kernels::linalg {
namespace {

// Up to here, each row or column is computed from all those before it in one product.
constexpr size_t kLeafSize = 16;
// An update of this many columns also computes the unused triangle above them.
constexpr size_t kWidestUpdate = 72;

// For a few rows of one real vector, where directing each product would cost more than its arithmetic.
template <class T>
[[gnu::noinline]] void substitute_vector(const View& t, Triangle triangle, const View& x) {
  const auto at = [](size_t address) -> T& { return *reinterpret_cast<T*>(address); };
  // From its end, an upper triangle is a lower one.
  const size_t start = triangle == Triangle::kUpper ? x.rows - 1 : 0;
  const size_t direction = triangle == Triangle::kUpper ? SIZE_MAX : 1;
  const size_t down = direction * t.row_step;
  const size_t across = direction * t.column_step;
  const size_t next = direction * x.row_step;
  size_t diagonal = t.address_of(start, start);
  size_t head = x.address_of(start, 0);
  for (size_t left = x.rows; left != 0; --left, diagonal += down + across, head += next) {
    if (triangle != Triangle::kUnitLower) at(head) /= at(diagonal);
    const T known = at(head);
    for (size_t row = 1; row < left; ++row) at(head + row * next) -= at(diagonal + row * down) * known;
  }
}

// Takes the part of the first `done` columns out of the next `count`.
FT_COMPACT void update_columns(const View& a, size_t done, size_t count) {
  const View finished = a.part(done, 0, a.rows - done, done);
  subtract_product(a.part(done, done, finished.rows, count), finished, finished.adjoint());
}

// Factors the first `count` columns.
FT_COMPACT bool factor_columns(const View& a, size_t count) {
  if (count == 1) {
    const double square = get(a, 0, 0)[0];
    const Number root = real(std::sqrt(square));
    divide(a.column(0), root);
    set(a, 0, 0, root);
    return square > 0 && square < INFINITY;
  }
  const size_t step = count <= kLeafSize ? 1 : std::min(first_half(count), kWidestUpdate);
  for (size_t done = 0; done < count; done += step) {
    const size_t next = std::min(step, count - done);
    update_columns(a, done, next);
    if (!factor_columns(a.from(done, done), next)) return false;
  }
  return true;
}

}  // namespace

FT_COMPACT size_t first_half(size_t count) { return (count / 2 + 7) / 8 * 8; }

FT_COMPACT void substitute(const View& t, Triangle triangle, const View& x) {
  const size_t n = x.rows;
  if (n <= kLeafSize && x.columns == 1 && !x.is_complex())
    return x.width == sizeof(double) ? substitute_vector<double>(t, triangle, x)
                                     : substitute_vector<float>(t, triangle, x);
  const bool is_upper = triangle == Triangle::kUpper;
  const size_t step = n <= kLeafSize ? 1 : first_half(n);
  for (size_t done = 0; done < n; done += step) {
    const size_t count = std::min(step, n - done);
    const size_t first = is_upper ? n - done - count : done;
    const size_t known = is_upper ? n - done : 0;
    const View unknown = x.row_range(first, count);
    subtract_product(unknown, t.part(first, known, count, done), x.from(known, 0));
    if (step != 1) {
      substitute(t.from(first, first), triangle, unknown);
    } else if (triangle != Triangle::kUnitLower) {
      divide(unknown, get(t, first, first));
    }
  }
}

FT_COMPACT View take_sides(Workspace& workspace, const View& like, size_t rows, size_t columns) {
  return columns < 4 ? workspace.matrix(like, rows, columns) : workspace.matrix(like, columns, rows).transposed();
}

FT_COMPACT Fault solve_triangular(const Problem& p, Workspace& workspace) {
  const View x = take_sides(workspace, p.a, p.b.rows, p.b.columns);
  if (workspace.is_measuring()) return nullptr;
  for (size_t row = 0; row < x.rows; ++row) {
    if (size_of(get(p.a, row, row)) == 0) return kSingular;
  }
  copy(x, p.b);
  substitute(p.a, p.is_upper ? Triangle::kUpper : Triangle::kLower, x);
  copy(p.results[0], x);
  return nullptr;
}

FT_COMPACT Fault cholesky(const Problem& p, Workspace& workspace) {
  const View a = workspace.matrix(p.a, p.a.rows, p.a.rows);
  if (workspace.is_measuring()) return nullptr;
  copy(a, p.a);
  if (!factor_columns(a, a.columns)) return kIndefinite;
  clear_above_diagonal(a);
  copy(p.results[0], a);
  return nullptr;
}

}  // namespace ft::kernels::linalg
