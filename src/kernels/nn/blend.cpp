#include "kernels/nn/blend.h"

#include "kernels/common/lanes.h"

namespace ft::kernels {
namespace {

using namespace simd;

template <class V, size_t kVectors, class T>
FT_INLINE void sum_taps(T* pixel, const T* image, const size_t* offsets, const T* weights, size_t count, bool adds) {
  V sums[kVectors];
  FT_UNROLL for (size_t i = 0; i < kVectors; ++i) sums[i] = adds ? load<V>(pixel + i * kLanes<V>) : V{};
  for (size_t tap = 0; tap < count; ++tap) {
    const V weight = splat<V>(weights[tap]);
    const T* source = image + offsets[tap];
    FT_UNROLL for (size_t i = 0; i < kVectors; ++i) sums[i] = madd(load<V>(source + i * kLanes<V>), weight, sums[i]);
  }
  FT_UNROLL for (size_t i = 0; i < kVectors; ++i) store(pixel + i * kLanes<V>, sums[i]);
}

}  // namespace

template <class T>
void Blend::flush_as() {
  using V = Vector<T>;
  T* image = reinterpret_cast<T*>(images_.data);
  T* pixel = reinterpret_cast<T*>(pixel_);
  const size_t channels = images_.channels;
  const size_t count = count_;
  T weights[kCapacity];
  for (size_t tap = 0; tap < count; ++tap) weights[tap] = static_cast<T>(weights_[tap]);

  if (action_ == Action::kSum || (action_ == Action::kLargest && count == 0)) {
    size_t at = 0;
    if constexpr (std::is_same_v<T, float>) {
      for (; at + 16 <= channels; at += 16)
        sum_taps<V, 4>(pixel + at, image + at, offsets_, weights, count, has_begun_);
      for (; at + 4 <= channels; at += 4) sum_taps<V, 1>(pixel + at, image + at, offsets_, weights, count, has_begun_);
    }
    for (; at < channels; ++at) sum_taps<T, 1>(pixel + at, image + at, offsets_, weights, count, has_begun_);
    return;
  }
  for (size_t tap = 0; tap < count; ++tap) {
    T* row = image + offsets_[tap];
    const T weight = weights[tap];
    if (action_ == Action::kSpread) {
      add_scaled_row(row, pixel, weight, channels);
    } else if (action_ == Action::kDot) {
      T sum = 0;
      for_lanes<T>(channels, [&]<class W>(W, size_t at) { sum += sum_lanes(load<W>(row + at) * load<W>(pixel + at)); });
      total_ += weight * sum;
    } else if (tap == 0 && !has_begun_) {
      scale_row(pixel, row, weight, channels);
    } else {
      for_lanes<T>(channels, [&]<class W>(W, size_t at) {
        store(pixel + at, greater(load<W>(pixel + at), load<W>(row + at) * weight));
      });
    }
  }
}

void Blend::flush() {
  with_float_type(images_.dtype, [&]<class T>(T) { flush_as<T>(); });
  has_begun_ = true;
  count_ = 0;
}

void Blend::add(const AxisTaps* axes) {
  const size_t* sizes = images_.sizes;
  for (size_t k = 0; k < axes[0].count; ++k) {
    for (size_t j = 0; j < axes[1].count; ++j) {
      const size_t row = ((image_ * sizes[0] + axes[0].indices[k]) * sizes[1] + axes[1].indices[j]) * sizes[2];
      const double weight = axes[0].weights[k] * axes[1].weights[j];
      if (count_ + axes[2].count > kCapacity) flush();
      for (size_t i = 0; i < axes[2].count; ++i, ++count_) {
        offsets_[count_] = (row + axes[2].indices[i]) * images_.channels;
        weights_[count_] = weight * axes[2].weights[i];
      }
    }
  }
}

double Blend::finish() {
  flush();
  return total_;
}

}  // namespace ft::kernels
