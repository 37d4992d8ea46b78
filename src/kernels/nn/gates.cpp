// The last vector overlaps the one before, so there is no tail.
#include "kernels/nn/gates.h"

#include <algorithm>

#include "kernels/math/activation.h"

namespace ft::kernels {
namespace {

using namespace simd;

FT_INLINE f32x4 sum_at(const Gates& gates, size_t at) {
  return load<f32x4>(gates.from_input + at) + load<f32x4>(gates.from_hidden + at);
}

}  // namespace

void lstm_step(const Gates& gates, float* hidden, float* cell) {
  const size_t units = gates.units;
  for (size_t next = 0; next < units; next += 4) {
    const size_t at = std::min(next, units - 4);
    const f32x4 kept = math::sigmoid(sum_at(gates, units + at)) * load<f32x4>(gates.state + at);
    const f32x4 state = kept + math::sigmoid(sum_at(gates, at)) * math::tanh(sum_at(gates, 2 * units + at));
    store(cell + at, state);
    store(hidden + at, math::sigmoid(sum_at(gates, 3 * units + at)) * math::tanh(state));
  }
}

void gru_step(const Gates& gates, float* hidden) {
  const size_t units = gates.units;
  for (size_t next = 0; next < units; next += 4) {
    const size_t at = std::min(next, units - 4);
    const f32x4 recalled = math::sigmoid(sum_at(gates, at)) * load<f32x4>(gates.from_hidden + 2 * units + at);
    const f32x4 candidate = math::tanh(load<f32x4>(gates.from_input + 2 * units + at) + recalled);
    const f32x4 update = math::sigmoid(sum_at(gates, units + at));
    store(hidden + at, candidate + update * (load<f32x4>(gates.state + at) - candidate));
  }
}

}  // namespace ft::kernels
