// Weighted sums of the pixels of an image whose channels are last, so that vectors run along the channels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/dtype.h"

namespace ft::kernels {

// Dense, of shape [count, sizes..., channels]. An image of fewer axes has leading sizes of 1.
struct Images {
  DType dtype;  // float32 or float64.
  std::byte* data;
  size_t count;
  size_t sizes[3];
  size_t channels;

  size_t pixel_bytes() const { return channels * width_of(dtype); }
  // The value as arithmetic in that dtype would leave it.
  double rounded(double value) const { return dtype == DType::kFloat32 ? static_cast<float>(value) : value; }
};

// The pixels that a sample reads along one axis.
struct AxisTaps {
  size_t count = 1;
  size_t indices[4] = {};
  double weights[4] = {1};
};

// Relates one pixel, which is not part of the images, to any number of weighted taps on them.
class Blend {
 public:
  enum class Action : uint8_t {
    kSum,      // pixel = the sum of weight * tap, or 0 without any.
    kLargest,  // The same with the maximum.
    kSpread,   // tap += weight * pixel.
    kDot,      // Gives the sum of weight * tap * pixel, over the channels too.
  };

  Blend(Action action, const Images& images, size_t image, std::byte* pixel)
      : action_(action), images_(images), image_(image), pixel_(pixel) {}

  // Every combination of one tap from each of three axes.
  void add(const AxisTaps* axes);
  double finish();

 private:
  static constexpr size_t kCapacity = 64;

  template <class T>
  void flush_as();
  void flush();

  Action action_;
  const Images& images_;
  size_t image_;
  std::byte* pixel_;
  bool has_begun_ = false;
  double total_ = 0;
  size_t count_ = 0;
  size_t offsets_[kCapacity];
  double weights_[kCapacity];
};

}  // namespace ft::kernels
