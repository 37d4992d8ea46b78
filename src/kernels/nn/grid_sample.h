#pragma once

#include "base/specs/sampling.h"
#include "kernels/nn/blend.h"

namespace ft::kernels {

// Any coordinate is safe: NaN counts as -1.
struct GridSample {
  GridSampling method;
  Images images;
  size_t axes;
  size_t points;              // For each image.
  const double* coordinates;  // [images, points, axes], with the images' last axis first.
  std::byte* pixels;          // [images, points, channels]
};

// Writes the pixels.
void grid_sample(const GridSample& job);
// Takes the pixels as their gradient. Adds to `of_images`, and writes `of_coordinates` unless that is null.
void grid_sample_backward(const GridSample& job, std::byte* of_images, double* of_coordinates);

}  // namespace ft::kernels
