#include "kernels/gemm/tile.h"

#include "kernels/common/lanes.h"
#include "kernels/common/variant.h"

namespace ft::kernels {
namespace {

using namespace simd;

// The tile of sums for each kind of machine, in rows and panels.
//
//   registers  multiply-add  tile  why
//   16 (x86)   fused         6x1   12 sums, 2 of the panel and 1 of the strip fill the 15 that V8 uses
//   16 (x86)   separate      4x1   products need registers too; 5x1 and 6x1 spill, and measure slower
//   32 (Arm)   either        4x2 or 6x2   twice the sums for each value loaded from the strip
constexpr size_t kTileRows = kIsRelaxed ? 6 : 4;
constexpr size_t kWidePanels = 2;
// A single row needs this many panels at once to hide the latency of its additions.
constexpr size_t kRowPanels = 4;

static_assert(kTileRows <= kMaxStripRows);

// Covers as many whole groups of kPanels panels as there are, and returns the columns in them.
template <class T, size_t kRows, size_t kPanels>
[[gnu::noinline]] size_t multiply_tiles(const StripProduct<T>& product, size_t column) {
  using V = Vector<T>;
  constexpr size_t kWidth = 2 * kLanes<V>;
  constexpr size_t kVectors = 2 * kPanels;
  const size_t panel_stride = product.panel_stride;
  const size_t depth = product.depth;
  StripCursor<T, kRows>(product.strip).template prime<V>();
  for (; column + kPanels * kWidth <= product.columns; column += kPanels * kWidth) {
    StripCursor<T, kRows> a(product.strip);
    const T* b = product.panels + column / kWidth * panel_stride;
    V sums[kRows][kVectors] = {};
    const auto step = [&](size_t k) __attribute__((always_inline)) {
      a.step_to(k);
      V right[kVectors];
      FT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        right[v] = load<V>(b + v / 2 * panel_stride + k * kWidth + v % 2 * kLanes<V>);
      }
      FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
        const V left = a.template broadcast<V>(row);
        FT_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[row][v] = madd(left, right[v], sums[row][v]);
      }
    };
    walk_depth(depth, step, [&] {
      a.next_chunk();
      b = opaque(b + kChunk * kWidth);
    });

    T* c = product.c + column;
    const ptrdiff_t c_stride = product.c_stride;
    const bool accumulates = product.accumulates;
    FT_UNROLL for (size_t row = 0; row < kRows; ++row, c += c_stride) {
      if (accumulates) {
        FT_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[row][v] += load<V>(c + v * kLanes<V>);
      }
      FT_UNROLL for (size_t v = 0; v < kVectors; ++v) store(c + v * kLanes<V>, sums[row][v]);
    }
  }
  return column;
}

template <class T, size_t kRows = kTileRows>
size_t multiply_whole_panels(const StripProduct<T>& product) {
  if constexpr (kRows > 1) {
    if (product.rows < kRows) return multiply_whole_panels<T, kRows - 1>(product);
  }
  size_t column = 0;
  if constexpr (sizeof(T) == 4 && kRows == 1) column = multiply_tiles<T, 1, kRowPanels>(product, 0);
  if constexpr (sizeof(T) == 4 && kRows == kTileRows) {
    if (has_32_registers) column = multiply_tiles<T, kRows, kWidePanels>(product, 0);
  }
  return multiply_tiles<T, kRows, 1>(product, column);
}

template <class T>
void multiply(const StripProduct<T>& product) {
  constexpr size_t kWidth = 2 * kLanes<Vector<T>>;
  const size_t done = multiply_whole_panels(product);
  if (done == product.columns) return;

  T tile[kMaxStripRows * kWidth];
  const T* last = product.panels + done / kWidth * product.panel_stride;
  multiply_whole_panels<T>({product.rows, kWidth, product.depth, product.strip, last, 0, tile, kWidth, false});
  T* c = product.c + done;
  for (size_t row = 0; row < product.rows; ++row, c += product.c_stride) {
    (product.accumulates ? add_scaled_row<T> : scale_row<T>)(c, tile + row * kWidth, 1, product.columns - done);
  }
}

}  // namespace

size_t next_strip_rows(size_t left) {
  return left <= kTileRows ? left : left < 2 * kTileRows - 2 ? (left + 1) / 2 : kTileRows;
}

void multiply_strip(const StripProduct<float>& product) { multiply(product); }
void multiply_strip(const StripProduct<double>& product) { multiply(product); }

}  // namespace ft::kernels
