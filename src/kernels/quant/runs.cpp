#include "kernels/quant/runs.h"

#include <algorithm>

#include "base/checked.h"
#include "base/simd.h"
#include "kernels/gemm/tile.h"

namespace ft::kernels {
namespace {

using namespace simd;

constexpr size_t kWidth = kInt8PanelWidth;
constexpr size_t kRows = kPairDotRows;
// With fewer, measuring the strips and filling the table cost more than the runs save.
constexpr size_t kFewestRows = 8;
constexpr size_t kFewestColumns = 48;
constexpr size_t kLeastDepth = 2 * kShortestRun;

// The sum of squares of each pair of eight bytes, less their zero.
template <class Byte>
FT_INLINE i32x4 pair_squares(const void* bytes, i16x8 zero) {
  const i16x8 values = convert<i16x8>(load<Vector<Byte, 8>>(bytes)) - zero;
  return dot_halves(values, values);
}

FT_INLINE int32_t greatest_lane(i32x4 x) { return fold_lanes(x, greater<int32_t>); }

size_t table_stride(size_t depth) { return (shortest_runs(depth) + 2) * kWidth; }

[[gnu::noinline]] void multiply_in_runs(const Strip& strip, size_t columns, const int32_t* table, size_t steps) {
  const size_t depth = strip.depth;
  StripCursor<int32_t, kRows>(strip.words).prime<i32x4>();
  for (size_t column = 0; column < columns; column += kWidth, table += table_stride(depth)) {
    StripCursor<int32_t, kRows> a(strip.words);
    const uint32_t* b = strip.panels + column * depth;
    const int32_t* before = table + kWidth;
    int32_t* target = strip.sums + column;
    FT_UNROLL for (size_t i = 0; i < 2 * kRows; ++i) {
      store(target + i / 2 * kInt8SumsStride + i % 2 * 4, load<i32x4>(table + i % 2 * 4));
    }
    for (size_t left = depth; left != 0;) {
      const size_t count = std::min(left, steps);
      const int32_t* after = before + shortest_runs(count) * kWidth;
      // These wrap on the way, and end as the sums of weight * (activation - zero).
      Vector<uint16_t> sums[kRows][2];
      FT_UNROLL for (size_t v = 0; v < 2; ++v) {
        const auto start = load<Vector<uint16_t>>(before + 4 * v) - load<Vector<uint16_t>>(after + 4 * v);
        FT_UNROLL for (auto& row : sums) row[v] = start;
      }
      const auto next_chunk = [&] {
        a.next_chunk();
        b = opaque(b + kChunk * kWidth);
      };
      const auto step = [&](size_t k) __attribute__((always_inline)) {
        a.step_to(k);
        const i32x4 right[] = {load<i32x4>(b + k * kWidth), load<i32x4>(b + k * kWidth + 4)};
        FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
          const auto words = a.broadcast<i32x4>(row);
          FT_UNROLL for (size_t v = 0; v < 2; ++v) {
            sums[row][v] += std::bit_cast<Vector<uint16_t>>(dot_byte_pairs(right[v], words));
          }
        }
      };
      walk_depth(count, step, next_chunk);
      next_chunk();
      target = opaque(target);
      FT_UNROLL for (size_t i = 0; i < 2 * kRows; ++i) {
        int32_t* at = target + i / 2 * kInt8SumsStride + i % 2 * 4;
        store(at, load<i32x4>(at) + dot_halves(std::bit_cast<i16x8>(sums[i / 2][i % 2]), constant<int16_t{1}>()));
      }
      before = after;
      left -= count;
    }
  }
}

}  // namespace

int32_t run_limit(const uint32_t* panels, size_t count, size_t depth, size_t k, size_t steps) {
  if (!kIsRelaxed) return 0;
  auto most = splat<i32x4>(1);
  for (size_t panel = 0; panel < count; ++panel) {
    i32x4 squares[4] = {};
    const uint32_t* at = panels + (panel * depth + k) * kWidth;
    for (const uint32_t* end = at + std::min(steps, depth - k) * kWidth; at != end; at += kWidth) {
      FT_UNROLL for (size_t i = 0; i < 4; ++i) squares[i] += pair_squares<int8_t>(at + 2 * i, i16x8{});
    }
    FT_UNROLL for (const i32x4& each : squares) most = greater(most, each);
  }
  return INT16_MAX * INT16_MAX / greatest_lane(most);
}

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the table is filled when a strip first needs it.
RunProduct::RunProduct(const Strip& strip, size_t columns, const int32_t* limits, int32_t zero, size_t rows)
    : columns_(columns), limits_(limits), zero_(zero) {
  const bool fits = ceil_div(columns, kWidth) * table_stride(strip.depth) <= kTableWords;
  if (!fits || rows < kFewestRows || columns < kFewestColumns || strip.depth < kLeastDepth) limits_ = nullptr;
}

// 0 if no run is short enough.
size_t RunProduct::choose_steps(const Strip& strip) const {
  const auto zero = splat<i16x8>(static_cast<int16_t>(zero_));
  const size_t runs = shortest_runs(strip.depth);
  const int32_t* at = strip.words;
  const int32_t* const end = at + kRows * round_up(strip.depth, kChunk);
  size_t lengths = kRunLengths;
  int32_t open[kRunLengths] = {};
  for (size_t run = 0; run < runs && lengths != 0; ++run, at += kRows * kShortestRun) {
    // A last run of one chunk counts it twice.
    const int32_t* second = std::min(at + kRows * kChunk, end - kRows * kChunk);
    i32x4 most{};
    FT_UNROLL for (size_t row = 0; row < kRows * kChunk; row += kChunk) {
      const i32x4 squares = pair_squares<uint8_t>(at + row, zero) + pair_squares<uint8_t>(at + row + 2, zero) +
                            pair_squares<uint8_t>(second + row, zero) + pair_squares<uint8_t>(second + row + 2, zero);
      most = greater(most, squares + __builtin_shufflevector(squares, squares, 2, 3, 0, 1));
    }
    const int32_t squares = std::max(most[0], most[1]);
    FT_UNROLL for (size_t length = 0; length < kRunLengths; ++length) {
      const size_t first = run >> length << length;
      open[length] = (first == run ? 0 : open[length]) + squares;
      if (open[length] > limits_[length * runs + first]) lengths = std::min(lengths, length);
    }
  }
  return lengths == 0 ? 0 : kShortestRun << (lengths - 1);
}

[[gnu::noinline]] void RunProduct::fill_table(const Strip& strip) {
  const auto zero = splat<i16x8>(static_cast<int16_t>(zero_));
  const i32x4 ones = constant<0x01010101>();
  const size_t depth = strip.depth;
  const uint32_t* b = strip.panels;
  int32_t* at = table_;
  for (size_t column = 0; column < columns_; column += kWidth) {
    int32_t* const first = at;
    i32x4 totals[2] = {};
    Vector<uint16_t> before[2] = {};
    for (size_t k = 0;; k += kShortestRun) {
      at += kWidth;
      FT_UNROLL for (size_t v = 0; v < 2; ++v) store(at + 4 * v, before[v]);
      if (k >= depth) break;
      i16x8 weights[2] = {};
      for (const uint32_t* end = b + std::min(kShortestRun, depth - k) * kWidth; b != end; b += kWidth) {
        FT_UNROLL for (size_t v = 0; v < 2; ++v) weights[v] += dot_byte_pairs(load<i32x4>(b + 4 * v), ones);
      }
      FT_UNROLL for (size_t v = 0; v < 2; ++v) {
        totals[v] += dot_halves(weights[v], zero);
        before[v] += std::bit_cast<Vector<uint16_t>>(weights[v]) * std::bit_cast<Vector<uint16_t>>(zero);
      }
    }
    at += kWidth;
    FT_UNROLL for (size_t v = 0; v < 2; ++v) store(first + 4 * v, totals[v]);
  }
}

bool RunProduct::try_strip(const Strip& strip) {
  const size_t steps = kIsRelaxed && limits_ != nullptr && strip.rows == kRows ? choose_steps(strip) : 0;
  if (steps == 0) return false;
  if (!has_table_) fill_table(strip);
  has_table_ = true;
  multiply_in_runs(strip, columns_, table_, steps);
  return true;
}

}  // namespace ft::kernels
