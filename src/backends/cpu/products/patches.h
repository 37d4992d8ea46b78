#pragma once

#include "core/tensor.h"
#include "kernels/conv/window.h"
#include "kernels/gemm/factor.h"

namespace ft::cpu {

// The elements in a padded plane. An absurd padding or dilation is an error here, before any size can wrap.
int64_t checked_size(const kernels::PaddedPlane& plane);

// One channel of one image of a tensor of rank 4.
kernels::Plane plane_of(const Tensor& images, size_t image, size_t channel);

// Stands in for a convolution's patch matrix: the padded input, and tables from which the packer of a
// matrix product finds each patch in it.
class Patches {
 public:
  // Whether the images serve as they are, with no copy.
  static bool are_in_place(const Tensor& images, const kernels::PaddedPlane& plane);

  // `fillers` has the bits of each image's padding, or is null for zeros.
  Patches(const Tensor& images, const kernels::PaddedPlane& plane, size_t group_channels, bool spans_images,
          const uint32_t* fillers = nullptr);

  // A line is an output pixel, and the depth runs over the group's channels and taps. With
  // `spans_images`, the lines go on through the images that follow.
  kernels::Factor factor(size_t image, size_t group) const;

 private:
  Tensor padded_;
  Tensor taps_;
  Tensor pixels_;
  size_t group_size_;
};

}  // namespace ft::cpu
