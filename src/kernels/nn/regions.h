#pragma once

#include "base/specs/sampling.h"
#include "kernels/nn/blend.h"

namespace ft::kernels {

// Any coordinates are safe, and take a time that the images' size bounds.
struct RegionPool {
  RegionPooling method;
  Images images;
  size_t count;
  const double* regions;
  size_t rows;
  size_t columns;
  std::byte* bins;  // [count, rows, columns, channels]
};

// Writes the bins.
void pool_regions(const RegionPool& job);
// For an average. Takes the bins as their gradient, and adds to the images.
void pool_regions_backward(const RegionPool& job);

}  // namespace ft::kernels
