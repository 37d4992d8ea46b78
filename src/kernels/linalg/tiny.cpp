#include "kernels/linalg/tiny.h"

#include <algorithm>

#include "kernels/linalg/elements.h"
#include "kernels/linalg/pivots.h"

namespace ft::kernels::linalg {
namespace {

using namespace simd;

// Jacobi's method takes several times the arithmetic of the general one.
constexpr size_t kMostJacobiRows = 8;

// A row of two matrices side by side.
using Row = double[2 * kMostTinyRows];

// A product of kMostTinyRows such numbers is still a normal one.
FT_INLINE bool is_moderate(double value) {
  constexpr uint64_t kLeast = std::bit_cast<uint64_t>(0x1p-60) << 1;
  constexpr uint64_t kMost = std::bit_cast<uint64_t>(0x1p60) << 1;
  const uint64_t bits = std::bit_cast<uint64_t>(value) << 1;
  return bits - kLeast < kMost - kLeast || bits == 0;
}

[[gnu::noinline]] bool read(Row* rows, size_t first, const View& x, bool reads_lower) {
  if (x.rows > kMostTinyRows || x.columns > kMostTinyRows || x.is_complex()) return false;
  for (size_t i = 0; i < x.rows; ++i) {
    for (size_t j = 0; j < x.columns; ++j) {
      const void* at = reinterpret_cast<const void*>(reads_lower && j > i ? x.address_of(j, i) : x.address_of(i, j));
      const double value = x.width == sizeof(double) ? load<double>(at) : load<float>(at);
      if (!is_moderate(value)) return false;
      rows[i][first + j] = value;
    }
  }
  return true;
}

[[gnu::noinline]] void write(const View& x, const Row* rows, size_t first) {
  for (size_t i = 0; i < x.rows; ++i) {
    for (size_t j = 0; j < x.columns; ++j) {
      void* at = reinterpret_cast<void*>(x.address_of(i, j));
      const double value = rows[i][first + j];
      x.width == sizeof(double) ? store(at, value) : store(at, static_cast<float>(value));
    }
  }
}

[[gnu::noinline]] void set_identity(Row* rows, size_t n) {
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j < n; ++j) rows[i][n + j] = i == j ? 1 : 0;
  }
}

FT_INLINE void swap(Row& first, Row& second, size_t end) {
  for (size_t j = 0; j < end; ++j) std::swap(first[j], second[j]);
}

// Leaves L and U in the first n columns. Returns their determinant, or NaN if a pivot is extreme.
[[gnu::noinline]] double eliminate(Row* rows, size_t n, size_t end) {
  double product = 1;
  for (size_t k = 0; k < n; ++k) {
    size_t best = k;
    for (size_t i = k + 1; i < n; ++i) best = std::fabs(rows[i][k]) > std::fabs(rows[best][k]) ? i : best;
    swap(rows[k], rows[best], end);
    const double pivot = rows[k][k];
    if (pivot == 0) return 0;
    if (!is_moderate(pivot)) return NAN;
    product *= best == k ? pivot : -pivot;
    for (size_t i = k + 1; i < n; ++i) {
      const double factor = rows[i][k] /= pivot;
      for (size_t j = k + 1; j < end; ++j) rows[i][j] -= factor * rows[k][j];
    }
  }
  return product;
}

}  // namespace

Fault tiny_solve(const Problem& p) {
  Row rows[kMostTinyRows];
  const size_t n = p.a.rows;
  const size_t end = n + p.results[0].columns;
  if (!read(rows, 0, p.a, false) || !read(rows, n, p.b, false)) return kDeclined;
  if (p.b.width == 0) set_identity(rows, n);
  const double determinant = eliminate(rows, n, end);
  if (determinant != determinant) return kDeclined;
  if (determinant == 0) return kSingular;
  for (size_t i = n; i-- != 0;) {
    double terms = 0;
    for (size_t k = 0; k < i; ++k) terms += std::fabs(rows[i][k] * rows[k][i]);
    if (p.is_strict && std::fabs(rows[i][i]) <= terms * noise_share(sizeof(double))) return kNearlySingular;
    for (size_t j = n; j < end; ++j) {
      double rest = rows[i][j];
      for (size_t k = i + 1; k < n; ++k) rest -= rows[i][k] * rows[k][j];
      rows[i][j] = rest / rows[i][i];
    }
  }
  write(p.results[0], rows, n);
  return nullptr;
}

Fault tiny_determinant(const Problem& p) {
  Row rows[kMostTinyRows];
  if (!read(rows, 0, p.a, false)) return kDeclined;
  double value = eliminate(rows, p.a.rows, p.a.rows);
  if (value != value) return kDeclined;
  if (p.results[1].width != 0) {
    set(p.results[1], 0, 0, real(std::log(std::fabs(value))));
    if (value != 0) value = std::copysign(1, value);
  }
  set(p.results[0], 0, 0, real(value));
  return nullptr;
}

Fault tiny_cholesky(const Problem& p) {
  Row rows[kMostTinyRows];
  if (!read(rows, 0, p.a, true)) return kDeclined;
  for (size_t i = 0; i < p.a.rows; ++i) {
    for (size_t j = 0; j <= i; ++j) {
      double rest = rows[i][j];
      for (size_t k = 0; k < j; ++k) rest -= rows[i][k] * rows[j][k];
      if (j == i && !(rest > 0)) return kIndefinite;
      rows[j][i] = 0;
      rows[i][j] = j == i ? std::sqrt(rest) : rest / rows[j][j];
    }
  }
  write(p.results[0], rows, 0);
  return nullptr;
}

// Cyclic Jacobi rotations. Each row has its eigenvector beside it.
Fault tiny_eigh(const Problem& p) {
  constexpr int kMostSweeps = 20;
  Row rows[kMostJacobiRows];
  const size_t n = p.a.rows;
  if (n > kMostJacobiRows || !read(rows, 0, p.a, true)) return kDeclined;
  set_identity(rows, n);
  const double squared_precision = p.a.width == sizeof(double) ? 0x1p-106 : 0x1p-52;
  for (int sweeps = 0, rotations = 1; rotations != 0; ++sweeps) {
    if (sweeps == kMostSweeps) return kDeclined;
    rotations = 0;
    for (size_t i = 0; i < n; ++i) {
      for (size_t j = i + 1; j < n; ++j) {
        const double first = rows[i][i];
        const double second = rows[j][j];
        const double between = rows[i][j];
        if (between * between <= squared_precision * std::fabs(first * second) + 0x1p-900) continue;
        ++rotations;
        const double gap = (first - second) / 2;
        const double radius = std::copysign(std::sqrt(gap * gap + between * between), gap);
        const double length = std::sqrt(2 * radius * (gap + radius));
        const double cosine = (gap + radius) / length;
        const double sine = between / length;
        for (size_t k = 0; k < 2 * n; ++k) {
          const double x = rows[i][k];
          const double y = rows[j][k];
          rows[i][k] = cosine * x + sine * y;
          rows[j][k] = cosine * y - sine * x;
        }
        const double change = between * between / (gap + radius);
        rows[i][i] = first + change;
        rows[j][j] = second - change;
        rows[i][j] = rows[j][i] = 0;
        for (size_t k = 0; k < n; ++k) {
          rows[k][i] = rows[i][k];
          rows[k][j] = rows[j][k];
        }
      }
    }
  }
  for (size_t i = 0; i < n; ++i) {
    size_t rank = 0;
    for (size_t j = 0; j < n; ++j) rank += (j < i ? rows[j][j] <= rows[i][i] : rows[j][j] < rows[i][i]) ? 1 : 0;
    set(p.results[0], 0, rank, real(rows[i][i]));
    for (size_t k = 0; k < p.results[1].rows; ++k) set(p.results[1], k, rank, real(rows[i][n + k]));
  }
  return nullptr;
}

}  // namespace ft::kernels::linalg
