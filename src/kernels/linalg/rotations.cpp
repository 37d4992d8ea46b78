#include "kernels/linalg/rotations.h"

#include "base/checked.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/simd.h"

namespace ft::kernels::linalg {
namespace {

using namespace simd;
using Rotation = RotatedColumns::Rotation;

// About as many sweeps of an iteration share one pass over the matrix.
constexpr size_t kRotationsPerColumn = 32;

// One cache line of each column. The column that the next rotation needs stays in registers.
template <class T>
[[gnu::noinline]] void rotate_lines(std::byte* lines, const Rotation* next, const Rotation* end) {
  using V = Vector<T>;
  constexpr size_t kVectors = kAlignment / sizeof(V);
  while (next != end) {
    size_t held = next->first;
    std::byte* first = lines + held;
    V x[kVectors];
    FT_UNROLL for (size_t v = 0; v < kVectors; ++v) x[v] = load<V>(first + v * sizeof(V));
    do {
      const V cosine = splat<V>(static_cast<T>(next->cosine));
      const V sine = splat<V>(static_cast<T>(next->sine));
      const V minus_sine = -sine;
      held = next->second;
      std::byte* second = lines + held;
      FT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        const V y = load<V>(second + v * sizeof(V));
        store(first + v * sizeof(V), madd(cosine, x[v], sine * y));
        x[v] = madd(minus_sine, x[v], cosine * y);
      }
      first = second;
      ++next;
    } while (next != end && next->first == held);
    FT_UNROLL for (size_t v = 0; v < kVectors; ++v) store(first + v * sizeof(V), x[v]);
  }
}

}  // namespace

FT_COMPACT RotatedColumns::RotatedColumns(const View& like, size_t rows, size_t columns, Workspace& workspace)
    : matrix_(workspace.padded_matrix(like, rows, columns)),
      capacity_(columns * (columns < kRotationsPerColumn ? columns : kRotationsPerColumn)),
      pending_(workspace.array<Rotation>(capacity_)) {}

[[gnu::noinline]] void RotatedColumns::rotate(size_t first, size_t second, double cosine, double sine) {
  if (capacity_ == 0) return;
  pending_[count_] = {cosine, sine, first * matrix_.column_step, second * matrix_.column_step};
  if (++count_ == capacity_) flush();
}

FT_COMPACT void RotatedColumns::flush() {
  // A complex column's imaginary parts follow its real ones, and turn in the same way.
  const size_t lines = ceil_div(matrix_.to_imaginary + matrix_.rows * matrix_.width, kAlignment);
  parallel_ranges(count_ == 0 ? 0 : lines, 8 * count_, [&](size_t first, size_t last) {
    for (size_t line = first; line < last; ++line) {
      const auto rotate = matrix_.width == sizeof(double) ? rotate_lines<double> : rotate_lines<float>;
      rotate(reinterpret_cast<std::byte*>(matrix_.address + line * kAlignment), pending_, pending_ + count_);
    }
  });
  count_ = 0;
}

}  // namespace ft::kernels::linalg
