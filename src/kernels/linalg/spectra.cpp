// Hermitian eigenvalues and singular values: reflections to a real band, and then rotations.
#include "kernels/linalg/spectra.h"

#include <algorithm>

#include "kernels/linalg/elements.h"
#include "kernels/linalg/methods.h"
#include "kernels/linalg/reduction.h"

namespace ft::kernels::linalg {
namespace {

FT_COMPACT void write_values(const View& values, const Band& band, int exponent) {
  for (size_t k = 0; k < band.size; ++k) set(values, 0, k, shifted(real(band.diagonal[k]), exponent));
}

// For reflectors that leave the first axis alone.
FT_COMPACT void form_after_first(const Mirror& mirror, const Reflectors& reflectors, const View& q) {
  set(q, 0, 0, real(1));
  mirror.form(reflectors, q.from(1, 1));
}

}  // namespace

FT_COMPACT int center(const View& a, double size) {
  if (size > 0x1p-16 && size < 0x1p32) return 0;
  return normalize(a, a.width == sizeof(double) ? 380 : 40);
}

FT_COMPACT Fault eigh(const Problem& p, Workspace& workspace) {
  const size_t n = p.a.rows;
  const View& wanted = p.results[1];
  const View a = workspace.matrix(p.a, n, n);
  Reduction reduction(p.a, n, n, workspace);
  RotatedColumns vectors(p.a, n, wanted.columns, workspace);
  const Mirror mirror(p.a, n, wanted.columns, workspace);
  if (workspace.is_measuring()) return nullptr;

  copy(a, p.a);
  copy_above_diagonal(a, a.adjoint());
  const double size = largest(a).size;
  if (!(size < INFINITY)) return kNotFinite;
  for (size_t k = 0; a.is_complex() && k < n; ++k) set(a, k, k, real(get(a, k, k)[0]));
  const int exponent = center(a, size);
  const Reflectors reflectors = reduction.tridiagonalize(a);
  if (wanted.columns != 0) {
    clear_above_diagonal(reflectors.vectors);
    form_after_first(mirror, reflectors, vectors.matrix());
  }
  if (!diagonalize(reduction.band(), vectors, nullptr)) return kNoConvergence;
  write_values(p.results[0], reduction.band(), exponent);
  copy(wanted, vectors.matrix());
  return nullptr;
}

FT_COMPACT Fault svd(const Problem& p, Workspace& workspace) {
  // A wide matrix is decomposed as its adjoint, whose vectors change sides.
  const bool is_wide = p.a.rows < p.a.columns;
  const View given = is_wide ? p.a.adjoint() : p.a;
  const View wanted_u = is_wide ? p.results[2].adjoint() : p.results[0];
  const View wanted_v = is_wide ? p.results[0] : p.results[2].adjoint();
  const size_t m = given.rows;
  const size_t n = given.columns;
  // From here on, it is less work to decompose the triangle of a QR factorisation.
  const bool is_tall = m - n > n / 2 && m > 16;

  const View whole = workspace.matrix(given, m, n);
  const View a = is_tall ? workspace.matrix(given, n, n) : whole;
  const View divisors = workspace.matrix(given, n, 1);
  const View right_vectors = workspace.matrix(given, n, n);
  Reduction reduction(given, a.rows, n, workspace);
  RotatedColumns left(given, a.rows, is_tall ? wanted_v.columns : wanted_u.columns, workspace);
  RotatedColumns right(given, n, wanted_v.columns, workspace);
  const View u = is_tall ? workspace.matrix(given, m, wanted_u.columns) : left.matrix();
  const Mirror mirror(given, n, std::max(n, u.columns), workspace);
  if (workspace.is_measuring()) return nullptr;

  copy(whole, given);
  const double size = largest(whole).size;
  if (!(size < INFINITY)) return kNotFinite;
  const int exponent = center(whole, size);
  if (is_tall) mirror.factor(whole, divisors, a);
  const Reflectors from_right = reduction.bidiagonalize(a, right_vectors);
  if (wanted_v.columns != 0) {
    clear_above_diagonal(a);
    mirror.form(reduction.left_reflectors(a), left.matrix());
    form_after_first(mirror, from_right, right.matrix());
  }
  if (!diagonalize(reduction.band(), left, &right)) return kNoConvergence;
  write_values(p.results[1], reduction.band(), exponent);
  if (u.columns == 0) return nullptr;
  if (is_tall || n == 0) {
    fill(u.diagonal(), real(1));
    copy(u.part(0, 0, n, n), left.matrix());
    mirror.apply({whole, divisors}, u, false);
  }
  copy(wanted_u, u);
  copy(wanted_v, right.matrix());
  return nullptr;
}

}  // namespace ft::kernels::linalg
