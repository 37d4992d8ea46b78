#include "backends/cpu/fourier/smooth.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/fft/passes.h"
#include "kernels/fft/steps.h"

namespace ft::cpu {
namespace {

// Up to here, where its arrays fill 16 MB, a whole transform measured no slower than a split one.
constexpr size_t kLongestWhole = 1 << 18;
// With 8, a transform of 2^20 points took 40% longer.
constexpr size_t kBlockColumns = 16;

}  // namespace

bool Stockham::plan(size_t points) {
  length = points;
  passes = 0;
  // Odd factors go first. The middle frequency then meets no twiddle, and stays exactly real for a real signal.
  const auto divide = [&](size_t radix) {
    for (; points % radix == 0; points /= radix) radices[passes++] = static_cast<uint8_t>(radix);
  };
  for (size_t radix = 3; radix <= kernels::kLargestRadix && (points & (points - 1)) != 0; radix += 2) divide(radix);
  divide(4);
  divide(2);
  return points == 1;
}

const Point* Stockham::run(const Point* in, Point* first, Point* second, size_t columns, Direction direction) const {
  for (size_t pass = 0, done = 1, parts = length; pass < passes; done *= radices[pass++]) {
    parts /= radices[pass];
    kernels::fourier_pass({in, first, roots, done, radices[pass], parts, done * columns, direction});
    in = first;
    std::swap(first, second);
  }
  return in;
}

bool SmoothTransform::plan(size_t length) {
  length_ = length;
  if (!stages_[0].plan(length)) return false;
  size_t shorter = length > kLongestWhole ? static_cast<size_t>(std::sqrt(static_cast<double>(length))) : 1;
  while (length % shorter != 0) --shorter;
  return stages_[1].plan(shorter) && stages_[0].plan(length / shorter);
}

void SmoothTransform::take(Tables& tables) {
  roots_ = tables.take_roots(length_);
  for (Stockham& stage : stages_) {
    stage.roots = tables.take(stage.length);
    if (tables.is_blank) list_roots(stage.roots, stage.length, roots_, length_ / stage.length);
  }
}

size_t SmoothTransform::scratch_points() const { return stages_[0].length * (is_split() ? 2 * kBlockColumns : 1); }

void SmoothTransform::run(const Point* in, Point* out, Point* scratch, size_t threads, Direction direction) const {
  if (length_ == 1) {
    *out = *in;
  } else if (!is_split()) {
    const bool ends_in_first = stages_[0].passes % 2 == 1;
    stages_[0].run(in, ends_in_first ? out : scratch, ends_in_first ? scratch : out, 1, direction);
  } else {
    for (const Stockham& stage : stages_) {
      const size_t rows = stage.length;
      const size_t width = length_ / rows;
      const size_t share = round_up(ceil_div(width, threads), kBlockColumns);
      parallel_for(threads, [&](size_t part) {
        Point* const block = scratch + part * scratch_points();
        for (size_t first = part * share; first < std::min(width, (part + 1) * share); first += kBlockColumns) {
          const size_t columns = std::min(kBlockColumns, width - first);
          kernels::copy_points(block, columns, in + first, width, rows, columns);
          const Point* const done = stage.run(block, block + rows * columns, block, columns, direction);
          if (in == out) {
            kernels::copy_points(out + first, width, done, columns, rows, columns);
            continue;
          }
          for (size_t k = 0; k < columns; ++k) {
            kernels::twiddle_points(out + (first + k) * rows, done + k, columns, rows, roots_, first + k, direction);
          }
        }
      });
      in = out;
    }
  }
}

size_t next_smooth(size_t least) {
  size_t best = SIZE_MAX;
  for (size_t fives = 1; fives < least; fives *= 5) {
    for (size_t odd = fives; odd < least; odd *= 3) {
      size_t length = odd;
      while (length < least) length *= 2;
      best = std::min(best, length);
    }
  }
  return best;
}

}  // namespace ft::cpu
