#include "kernels/nn/rotary.h"

#include <numbers>

#include "base/parallel.h"
#include "kernels/common/lanes.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Pair i is x[i] and x[pairs + i].
template <class T>
void rotate_halves(T* x, const T* cosines, const T* sines, size_t pairs) {
  for_lanes<T>(pairs, [&]<class V>(V, size_t at) {
    const V first = load<V>(x + at);
    const V second = load<V>(x + pairs + at);
    store(x + at, first * load<V>(cosines + at) - second * load<V>(sines + at));
    store(x + pairs + at, second * load<V>(cosines + at) + first * load<V>(sines + at));
  });
}

// Pair i is x[2 * i] and x[2 * i + 1].
template <class T>
void rotate_neighbours(T* x, const T* cosines, const T* sines, size_t pairs) {
  size_t at = 0;
  if constexpr (std::is_same_v<T, float>) {
    for (; at + 2 <= pairs; at += 2) {
      const auto values = load<f32x4>(x + 2 * at);
      const f32x4 partners = __builtin_shufflevector(values, -values, 5, 0, 7, 2);
      const auto doubled = [&](const T* row) { return f32x4{row[at], row[at], row[at + 1], row[at + 1]}; };
      store(x + 2 * at, values * doubled(cosines) + partners * doubled(sines));
    }
  }
  for (; at < pairs; ++at) {
    const T first = x[2 * at];
    const T second = x[2 * at + 1];
    x[2 * at] = first * cosines[at] - second * sines[at];
    x[2 * at + 1] = second * cosines[at] + first * sines[at];
  }
}

}  // namespace

void rotary_angles(DType dtype, void* angles, const Angles& job) {
  constexpr double kTurn = 2 * std::numbers::pi;
  for (size_t pair = 0; pair < job.pairs; ++pair) {
    const double frequency = job.frequencies != nullptr
                                 ? job.frequencies[pair]
                                 : std::pow(job.base, -static_cast<double>(pair) / static_cast<double>(job.pairs));
    for (size_t row = 0; row < job.count; ++row) {
      const double position = job.positions != nullptr ? job.positions[row] : static_cast<double>(row);
      const double turns = (job.first_position + position) * (frequency / kTurn);
      const double angle = (turns - std::nearbyint(turns)) * kTurn;
      with_float_type(dtype,
                      [&]<class T>(T) { static_cast<T*>(angles)[row * job.pairs + pair] = static_cast<T>(angle); });
    }
  }
}

void rotate(const RotaryRows& job) {
  parallel_ranges(job.rows, 4 * job.pairs, [&](size_t first, size_t last) {
    with_float_type(job.dtype, [&]<class T>(T) {
      for (size_t row = first; row < last; ++row) {
        const size_t table_row = row % job.positions * job.pairs;
        (job.is_interleaved ? rotate_neighbours<T> : rotate_halves<T>)(static_cast<T*>(job.x) + row * job.row_length,
                                                                       static_cast<const T*>(job.cosines) + table_row,
                                                                       static_cast<const T*>(job.sines) + table_row,
                                                                       job.pairs);
      }
    });
  });
}

}  // namespace ft::kernels
