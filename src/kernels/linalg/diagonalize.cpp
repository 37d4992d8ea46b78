// The implicit QR iteration, in doubles for every dtype.
#include "kernels/linalg/diagonalize.h"

#include <utility>

#include "kernels/linalg/elements.h"

namespace ft::kernels::linalg {
namespace {

// After this many sweeps without a new value, elements are judged by the whole matrix and not only by their neighbours.
// Within a cluster, rounding can keep one a few units above the precision for ever.
constexpr size_t kPatientSweeps = 30;

// The rotation that takes (x, y) to (length, 0).
struct Givens {
  double cosine;
  double sine;
  double length;
};

[[gnu::noinline]] Givens givens(double x, double y) {
  const double squares = x * x + y * y;
  if (squares < 0x1p-900) {
    if (y == 0) return {1, 0, x};
    Givens lifted = givens(x * 0x1p600, y * 0x1p600);
    lifted.length *= 0x1p-600;
    return lifted;
  }
  const double length = std::sqrt(squares);
  return {x / length, y / length, length};
}

// An unbroken stretch of the band, seen from either end. A sweep starts at 0, and values converge at `last`.
struct Stretch {
  double* diagonal;
  double* beside;
  ptrdiff_t step;
  size_t start;
  size_t last;

  FT_INLINE double& d(size_t index) const { return diagonal[static_cast<ptrdiff_t>(index) * step]; }
  FT_INLINE double& e(size_t index) const { return beside[static_cast<ptrdiff_t>(index) * step]; }

  [[gnu::noinline]] Givens turn(RotatedColumns& vectors, size_t index, double x, double y) const {
    const Givens g = givens(x, y);
    const size_t column = start + index * static_cast<size_t>(step);
    vectors.rotate(column, column + static_cast<size_t>(step), g.cosine, g.sine);
    return g;
  }
};

FT_COMPACT void sweep_symmetric(const Stretch& t, RotatedColumns& vectors) {
  // Wilkinson's shift: of the last 2x2's eigenvalues, the one nearer to the corner.
  const double coupling = t.e(t.last - 1);
  const double gap = (t.d(t.last - 1) - t.d(t.last)) / 2;
  const double shift = t.d(t.last) - coupling * (coupling / (gap + std::copysign(givens(gap, coupling).length, gap)));
  double x = t.d(0) - shift;
  Givens g{1, 1, 0};
  for (size_t k = 0; k < t.last; ++k) {
    const double e = g.cosine * t.e(k);
    g = t.turn(vectors, k, x, g.sine * t.e(k));
    if (k != 0) t.e(k - 1) = g.length;
    const double mixed = g.sine * (t.d(k + 1) - t.d(k)) + 2 * g.cosine * e;
    t.d(k) += g.sine * mixed;
    t.d(k + 1) -= g.sine * mixed;
    x = g.cosine * mixed - e;
  }
  t.e(t.last - 1) = x;
}

// Demmel and Kahan's form, which subtracts nothing, and moves a zero on the diagonal to the end.
FT_COMPACT void sweep_unshifted(const Stretch& b, RotatedColumns& left, RotatedColumns& right) {
  Givens column{1, 0, 0};
  Givens row{1, 0, 0};
  for (size_t k = 0; k < b.last; ++k) {
    column = b.turn(right, k, b.d(k) * column.cosine, b.e(k));
    if (k != 0) b.e(k - 1) = row.sine * column.length;
    row = b.turn(left, k, row.cosine * column.length, b.d(k + 1) * column.sine);
    b.d(k) = row.length;
  }
  const double corner = b.d(b.last) * column.cosine;
  b.e(b.last - 1) = corner * row.sine;
  b.d(b.last) = corner * row.cosine;
}

FT_COMPACT void sweep_bidiagonal(const Stretch& b, RotatedColumns& left, RotatedColumns& right) {
  // The shift is the smaller singular value of the last 2x2. Their product is that of its diagonal.
  const double p = std::fabs(b.d(b.last - 1));
  const double q = std::fabs(b.d(b.last));
  const double coupling = b.e(b.last - 1);
  const double shift = 2 * p * q / (givens(p + q, coupling).length + givens(p - q, coupling).length);
  double x = (b.d(0) - shift) * (1 + shift / b.d(0));
  Givens row{1, 1, 0};
  for (size_t k = 0; k < b.last; ++k) {
    const Givens column = b.turn(right, k, x, row.sine * b.e(k));
    if (k != 0) b.e(k - 1) = column.length;
    const double e = row.cosine * b.e(k);
    const double above = column.cosine * e - column.sine * b.d(k);
    const double below = column.cosine * b.d(k + 1);
    row = b.turn(left, k, column.cosine * b.d(k) + column.sine * e, column.sine * b.d(k + 1));
    b.d(k) = row.length;
    b.d(k + 1) = row.cosine * below - row.sine * above;
    x = row.cosine * above + row.sine * below;
  }
  b.e(b.last - 1) = x;
}

FT_COMPACT void sort(const Band& band, const View& left, const View* right) {
  double* d = band.diagonal;
  const double direction = right != nullptr ? -1 : 1;
  for (size_t k = 0; right != nullptr && k < band.size; ++k) {
    if (d[k] < 0 && right->columns != 0) divide(right->column(k), real(-1));
    d[k] = std::fabs(d[k]);
  }
  for (size_t k = 0; k < band.size; ++k) {
    size_t best = k;
    for (size_t other = k; other < band.size; ++other) {
      if (direction * d[other] < direction * d[best]) best = other;
    }
    std::swap(d[k], d[best]);
    if (left.columns == 0) continue;
    swap_columns(left, k, best);
    if (right != nullptr) swap_columns(*right, k, best);
  }
}

}  // namespace

FT_COMPACT bool diagonalize(const Band& band, RotatedColumns& left, RotatedColumns* right) {
  double* d = band.diagonal;
  double* e = band.beside;
  const double precision = left.matrix().width == sizeof(double) ? 0x1p-52 : 0x1p-24;
  double negligible = 0x1p-400;
  double norm = 0;
  size_t sweeps = 0;
  // A graded stretch is swept from its large end. That is chosen anew only once the stretch is finished.
  size_t chosen_from = band.size;
  bool runs_down = true;
  for (size_t end = band.size, unfinished = 0; end > 1;) {
    const size_t last = end - 1;
    size_t first = last;
    double least = std::fabs(d[last]);
    double most = least;
    for (; first != 0; --first) {
      const double before = std::fabs(d[first - 1]);
      const double between = std::fabs(e[first - 1]);
      if (between <= negligible || between <= precision * std::sqrt(before * std::fabs(d[first]))) {
        e[first - 1] = 0;
        break;
      }
      least = simd::lesser(least, before);
      most = simd::greater(most, simd::greater(before, between));
    }
    if (first == last) {
      --end;
      continue;
    }
    if (last <= chosen_from) {
      chosen_from = first;
      runs_down = std::fabs(d[first]) >= std::fabs(d[last]);
    }
    norm = simd::greater(norm, most);
    sweeps = std::exchange(unfinished, last - first) == last - first ? sweeps + 1 : 0;
    const size_t stalls = sweeps / kPatientSweeps;
    negligible = simd::greater(negligible, static_cast<double>(4 * stalls) * precision * norm);
    if (stalls > band.size + 10) return false;

    const Stretch stretch = runs_down ? Stretch{d + first, e + first, 1, first, last - first}
                                      : Stretch{d + last, e + last - 1, -1, last, last - first};
    if (right == nullptr) {
      sweep_symmetric(stretch, left);
    } else {
      // From the other end, an upper bidiagonal matrix is the transpose of one.
      const auto sweep = least <= 0x1p-50 * most ? sweep_unshifted : sweep_bidiagonal;
      sweep(stretch, runs_down ? left : *right, runs_down ? *right : left);
    }
  }
  left.flush();
  if (right != nullptr) right->flush();
  sort(band, left.matrix(), right != nullptr ? &right->matrix() : nullptr);
  return true;
}

}  // namespace ft::kernels::linalg
