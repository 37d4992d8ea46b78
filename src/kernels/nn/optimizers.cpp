// No product and sum is fused here, so an element's result is the same in a vector as in the tail.
#include "kernels/nn/optimizers.h"

#include <limits>

#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

template <class V>
FT_INLINE V all(double value) {
  return splat<V>(static_cast<Lane<V>>(value));
}

template <class V>
FT_INLINE V root(V x) {
  if constexpr (IsVector<V>) {
    return sqrt(x);
  } else {
    return std::sqrt(x);
  }
}

template <class V>
FT_INLINE V magnitude(V x) {
  if constexpr (IsVector<V>) {
    return abs(x);
  } else {
    return std::fabs(x);
  }
}

// A moment whose gradient stays zero decays into the subnormal numbers and sticks there, and x86 is
// a hundred times slower on those. So it is flushed to zero while its products are still normal.
template <class V>
inline constexpr double kSmallestMoment = std::numeric_limits<Lane<V>>::min() * 0x1p20;

template <class V>
FT_INLINE V flushed(V moment, V smallest) {
  return magnitude(moment) < smallest ? V{} : moment;
}

// These return where they stopped: before a last, partial vector.
template <class V>
size_t update_lanes(const SgdStep& step, const UpdateArrays& arrays, size_t index, size_t last) {
  using T = Lane<V>;
  auto* values = static_cast<T*>(arrays.values);
  const auto* gradients = static_cast<const T*>(arrays.gradient);
  auto* velocities = static_cast<T*>(arrays.first_moment);
  const V rate = all<V>(step.rate);
  const V momentum = all<V>(step.momentum);
  const V decay = all<V>(step.weight_decay);
  const V smallest = all<V>(kSmallestMoment<V>);
  const bool is_nesterov = step.is_nesterov;
  for (; last - index >= kLanes<V>; index += kLanes<V>) {
    const V value = load<V>(values + index);
    V change = load<V>(gradients + index) + decay * value;
    if (velocities != nullptr) {
      const V velocity = flushed(momentum * load<V>(velocities + index) + change, smallest);
      store(velocities + index, velocity);
      change = is_nesterov ? change + momentum * velocity : velocity;
    }
    store(values + index, value - rate * change);
  }
  return index;
}

template <class V>
size_t update_lanes(const AdamStep& step, const UpdateArrays& arrays, size_t index, size_t last) {
  using T = Lane<V>;
  auto* values = static_cast<T*>(arrays.values);
  const auto* gradients = static_cast<const T*>(arrays.gradient);
  auto* means = static_cast<T*>(arrays.first_moment);
  auto* squares = static_cast<T*>(arrays.second_moment);
  const V rate = all<V>(step.rate);
  const V mean_share = all<V>(1 - step.beta1);
  const V beta2 = all<V>(step.beta2);
  const V square_share = all<V>(1 - step.beta2);
  const V epsilon = all<V>(step.epsilon);
  const V correction = all<V>(step.root_correction);
  const V decay = all<V>(step.weight_decay);
  const V shrinkage = all<V>(step.shrinkage);
  const V smallest = all<V>(kSmallestMoment<V>);
  for (; last - index >= kLanes<V>; index += kLanes<V>) {
    const V value = load<V>(values + index);
    const V gradient = load<V>(gradients + index) + decay * value;
    const V old_mean = load<V>(means + index);
    const V mean = flushed(old_mean + (gradient - old_mean) * mean_share, smallest);
    const V square = flushed(beta2 * load<V>(squares + index) + square_share * gradient * gradient, smallest);
    store(means + index, mean);
    store(squares + index, square);
    store(values + index, value * shrinkage - rate * mean / (root(square) * correction + epsilon));
  }
  return index;
}

template <class Step>
void update_range(const Step& step, const UpdateArrays& arrays, size_t first, size_t last) {
  if (arrays.dtype == DType::kFloat64) {
    update_lanes<double>(step, arrays, first, last);
  } else {
    update_lanes<float>(step, arrays, update_lanes<f32x4>(step, arrays, first, last), last);
  }
}

}  // namespace

void update(const SgdStep& step, const UpdateArrays& arrays, size_t first, size_t last) {
  update_range(step, arrays, first, last);
}

void update(const AdamStep& step, const UpdateArrays& arrays, size_t first, size_t last) {
  update_range(step, arrays, first, last);
}

}  // namespace ft::kernels
