#include "backends/cpu/products/patches.h"

#include <algorithm>

#include "backends/cpu/drivers/walk.h"
#include "backends/cpu/support.h"
#include "base/checked.h"
#include "base/parallel.h"

namespace ft::cpu {
namespace {

bool is_identity(const Window& window) {
  return window.stride == 1 && window.padding == 0 && kernels::phase_length(window) == window.input;
}

}  // namespace

int64_t checked_size(const kernels::PaddedPlane& plane) {
  const auto length = [](const Window& window) {
    return saturating_multiply(static_cast<int64_t>(kernels::phases(window)),
                               static_cast<int64_t>(kernels::phase_length(window)));
  };
  return element_count({length(plane.y), length(plane.x)});
}

kernels::Plane plane_of(const Tensor& images, size_t image, size_t channel) {
  return {images.data() + advance(image, byte_step(images, 0)) + advance(channel, byte_step(images, 1)),
          byte_step(images, 2), byte_step(images, 3)};
}

bool Patches::are_in_place(const Tensor& images, const kernels::PaddedPlane& plane) {
  return images.is_contiguous() && is_identity(plane.y) && is_identity(plane.x);
}

Patches::Patches(const Tensor& images, const kernels::PaddedPlane& plane, size_t group_channels, bool spans_images,
                 const uint32_t* fillers)
    : padded_(images), group_size_(group_channels * static_cast<size_t>(checked_size(plane))) {
  const auto channels = extent(images, 1);
  const size_t size = plane.size();
  if (!are_in_place(images, plane)) {
    padded_ = Tensor::empty({images.dim(0), images.dim(1), static_cast<int64_t>(size)}, images.dtype());
    const size_t width = width_of(images.dtype());
    // Few enough that their padding is still in cache when their elements follow.
    const size_t most = ceil_div<size_t>(4096, size);
    parallel_ranges(padded_.size() / size, 2 * size, [&](size_t first, size_t last) {
      for (size_t index = first, count = 0; index < last; index += count) {
        const size_t image = index / channels;
        count = std::min({most, last - index, channels - index % channels});
        plane.fill(padded_.data() + index * size * width, plane_of(images, image, index % channels), count,
                   byte_step(images, 1), width, fillers != nullptr ? fillers[image] : 0);
      }
    });
  }
  // Without a table, the packers take their faster paths.
  if (plane.taps() > 1) {
    taps_ = Tensor::empty({static_cast<int64_t>(group_channels), static_cast<int64_t>(plane.taps())}, DType::kInt32);
    plane.list_taps(taps_.data<int32_t>(), group_channels);
  }
  const int64_t listed = spans_images ? images.dim(0) : 1;
  if (listed > 1 || plane.row_length() != plane.x.output) {
    pixels_ = Tensor::empty({listed, static_cast<int64_t>(plane.pixels())}, DType::kInt32);
    plane.list_pixels(pixels_.data<int32_t>(), static_cast<size_t>(listed), channels * size);
  }
}

kernels::Factor Patches::factor(size_t image, size_t group) const {
  const size_t image_size = padded_.size() / extent(padded_, 0);
  const auto plane_size =
      static_cast<ptrdiff_t>(image_size / static_cast<size_t>(std::max<int64_t>(padded_.dim(1), 1)));
  return {padded_.data() + (image * image_size + group * group_size_) * width_of(padded_.dtype()), padded_.dtype(),
          pixels_ ? kernels::Spacing{0, pixels_.data<int32_t>()} : kernels::Spacing{1},
          taps_ ? kernels::Spacing{0, taps_.data<int32_t>()} : kernels::Spacing{plane_size}};
}

}  // namespace ft::cpu
