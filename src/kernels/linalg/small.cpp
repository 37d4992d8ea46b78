// Both methods work on the stack, and finish a few rows at a time from all those above them, with sums in registers.
#include "kernels/linalg/small.h"

#include <algorithm>

#include "base/checked.h"
#include "base/memory.h"
#include "kernels/linalg/elements.h"
#include "kernels/linalg/pivots.h"
#include "kernels/linalg/triangular.h"

namespace ft::kernels::linalg {
namespace {

using namespace simd;

// With fewer rows, the plain loops of tiny.h are faster.
constexpr size_t kLeastRows = 9;
constexpr size_t kMostRows = 192;
// Loops cover whole tiles, and so run past the matrix into zeros.
constexpr size_t kTileRows = 4;
constexpr size_t kPadding = 8;
constexpr size_t kStride = kMostRows + kPadding;
template <class T>
constexpr size_t kTileColumns = 2 * kLanes<Vector<T>>;

// Columns from `first` to `end` of kTileRows rows lose multiples of the first `depth` rows of the matrix.
template <class T>
[[gnu::noinline]] void update_tiles(T* rows, size_t first, size_t end, const T* matrix, size_t depth, const T* factors,
                                    size_t factor_row_stride, size_t factor_depth_stride) {
  using V = Vector<T>;
  for (size_t column = first; column < end && depth != 0; column += kTileColumns<T>) {
    V sums[kTileRows][2] = {};
    const T* above = matrix + column;
    const T* const last = above + depth * kStride;
    for (const T* factor = factors; above != last; above = opaque(above + kStride)) {
      const V values[] = {load<V>(above), load<V>(above + kLanes<V>)};
      FT_UNROLL for (size_t i = 0; i < kTileRows; ++i) {
        const V multiple = splat<V>(factor[i * factor_row_stride]);
        FT_UNROLL for (size_t v = 0; v < 2; ++v) sums[i][v] = madd(multiple, values[v], sums[i][v]);
      }
      factor = opaque(factor + factor_depth_stride);
    }
    T* const tile = opaque(rows + column);
    FT_UNROLL for (size_t i = 0; i < 2 * kTileRows; ++i) {
      T* at = tile + i / 2 * kStride + i % 2 * kLanes<V>;
      store(at, load<V>(at) - sums[i / 2][i % 2]);
    }
  }
}

// The same for one row and the `depth` rows just above it. The row is then scaled.
template <class T>
[[gnu::noinline]] void finish_row(T* row, size_t first, size_t end, size_t depth, const T* factors, size_t stride,
                                  T scale) {
  using V = Vector<T>;
  for (T* at = row + first; at < row + end; at += kTileColumns<T>) {
    V values[] = {load<V>(at), load<V>(at + kLanes<V>)};
    const T* factor = factors;
    for (const T* above = at - depth * kStride; above != at; above += kStride, factor += stride) {
      FT_UNROLL for (size_t v = 0; v < 2; ++v) values[v] -= *factor * load<V>(above + v * kLanes<V>);
    }
    FT_UNROLL for (size_t v = 0; v < 2; ++v) store(at + v * kLanes<V>, values[v] * scale);
  }
}

// Leaves the transpose of L, with zeros below it.
template <class T>
[[gnu::noinline]] bool factor_symmetric(T* a, size_t n) {
  for (size_t r = 0; r < n; ++r) {
    T* const row = a + r * kStride;
    const size_t first = r - r % kTileColumns<T>;
    const size_t depth = r % kTileRows;
    if (depth == 0) update_tiles(row, first, n, a, r, a + r, 1, kStride);
    const T* const factors = row - depth * kStride + r;
    T square = row[r];
    for (size_t k = 0; k < depth; ++k) square -= factors[k * kStride] * factors[k * kStride];
    if (!(square > 0 && square < INFINITY)) return false;
    const T root = std::sqrt(square);
    finish_row(row, first, n, depth, factors, kStride, 1 / root);
    for (size_t column = 0; column < first; column += kLanes<Vector<T>>) store(opaque(row + column), Vector<T>{});
    for (size_t column = first; column < r; ++column) *opaque(row + column) = 0;
    row[r] = root;
  }
  return true;
}

// Eliminates below the pivot of column j, within the panel that starts at `first`.
template <class T>
FT_INLINE void eliminate_in_panel(T* a, size_t n, size_t first, size_t j) {
  using V = Vector<T>;
  using Mask = decltype(V{} < V{});
  const T* const top = a + j * kStride + first;
  const size_t place = j - first;
  const T pivot = top[place];
  V pivot_row[2];
  Mask kept[2];
  FT_UNROLL for (size_t v = 0; v < 2; ++v) {
    static constexpr T kPlaces[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const V offsets = load<V>(kPlaces + v * kLanes<V>) - static_cast<T>(place);
    // The pivot's own lane takes the multiplier, and those before it stay.
    kept[v] = offsets != 0;
    pivot_row[v] = offsets > 0 ? -load<V>(top + v * kLanes<V>) : offsets == 0 ? splat<V>(1) : V{};
  }
  for (T *at = a + (j + 1) * kStride + first, *end = a + n * kStride; at < end; at = opaque(at + kStride)) {
    const V multiplier = splat<V>(at[place]) / pivot;
    FT_UNROLL for (size_t v = 0; v < 2; ++v) {
      const V values = std::bit_cast<V>(load<Mask>(at + v * kLanes<V>) & kept[v]);
      store(at + v * kLanes<V>, values + multiplier * pivot_row[v]);
    }
  }
}

// Crout's order, a panel at a time. Columns past the n-th are right-hand sides. False if a pivot is of extreme size.
template <class T>
[[gnu::noinline]] bool factor_general(T* a, size_t n, size_t columns) {
  using V = Vector<T>;
  constexpr T kMost = sizeof(T) == sizeof(double) ? 0x1p500 : 0x1p60;
  for (size_t first = 0; first < n; first += kTileColumns<T>) {
    const size_t next = first + kTileColumns<T>;
    const size_t end = std::min(next, n);
    for (T* rows = a + first * kStride; rows < a + n * kStride; rows += kTileRows * kStride)
      update_tiles(rows, first, next, a, first, rows, kStride, 1);
    for (size_t j = first; j < end; ++j) {
      T* const row = a + j * kStride;
      const Largest pivot =
          largest({reinterpret_cast<size_t>(row + j), n - j, 1, kStride * sizeof(T), 0, 0, sizeof(T)});
      if (!(pivot.size < kMost && pivot.size * kMost > 1)) return false;
      for (T *at = row, *other = row + pivot.row * kStride; at < row + columns; at += kLanes<V>, other += kLanes<V>) {
        const V values = load<V>(at);
        store(at, load<V>(other));
        store(other, values);
      }
      eliminate_in_panel(a, n, first, j);
    }
    for (size_t j = first; j < end; ++j) {
      T* const row = a + j * kStride;
      if (j % kTileRows == 0) update_tiles(row, next, columns, a, first, row, kStride, 1);
      finish_row<T>(row, next, columns, j - first, row + first, 1, 1);
    }
  }
  return true;
}

// Its 307 KiB leave room on the stack for the GEMM.
FT_COMPACT Fault run_on_stack(const Problem& p, bool solves) {
  alignas(kAlignment) double storage[(kMostRows + kTileRows) * kStride];
  auto* const floats = reinterpret_cast<float*>(storage);
  const size_t n = p.a.rows;
  const size_t columns = solves ? n + p.results[0].columns : n;
  if (n > kMostRows || columns > kStride || p.a.is_complex()) return kDeclined;
  const uint32_t width = p.a.width;
  const size_t padded = round_up(columns, kPadding);
  const View all{reinterpret_cast<size_t>(storage), round_up(n, kTileRows), padded, kStride * width, width, 0, width};
  clear(all.from(n, 0));
  clear(all.from(0, n));
  const View a = all.part(0, 0, n, n);
  if (!solves) {
    copy(a.transposed(), p.a);
    if (!(width == sizeof(double) ? factor_symmetric(storage, n) : factor_symmetric(floats, n))) return kIndefinite;
    copy(p.results[0], a.transposed());
    return nullptr;
  }
  const View x = all.part(0, n, n, columns - n);
  copy(a, p.a);
  p.b.width != 0 ? copy(x, p.b) : fill(x.diagonal(), real(1));
  if (!(width == sizeof(double) ? factor_general(storage, n, columns) : factor_general(floats, n, columns)))
    return kDeclined;
  if (p.is_strict && has_noise_for_pivot(a)) return kNearlySingular;
  copy(p.results[0], x);
  substitute(a, Triangle::kUpper, p.results[0]);
  return nullptr;
}

}  // namespace

Fault small_solve(const Problem& p) { return p.a.rows < kLeastRows ? tiny_solve(p) : run_on_stack(p, true); }
Fault small_cholesky(const Problem& p) { return p.a.rows < kLeastRows ? tiny_cholesky(p) : run_on_stack(p, false); }

}  // namespace ft::kernels::linalg
