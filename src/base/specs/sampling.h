// How images are read at places that a tensor gives.
#pragma once

#include <cstdint>

namespace ft {

struct GridSampling {
  enum class Filter : uint8_t { kNearest, kLinear, kCubic };
  enum class Outside : uint8_t { kZeros, kBorder, kReflection };
  // -1 and 1 are the outer edges of the corner pixels, or their centres; or else a coordinate counts pixels.
  enum class Units : uint8_t { kEdges, kCentres, kPixels };

  Filter filter;
  Outside outside;
  Units units;
};

// A region is an image's number, and then left, top, right and bottom. It is cut into bins.
struct RegionPooling {
  enum class Mode : uint8_t {
    kAverage,       // Of bilinear samples.
    kLargestTerm,   // Of the weighted pixels that those samples are sums of.
    kLargestPixel,  // Of those that the bin touches, once the corners are rounded.
  };

  Mode mode;
  bool is_aligned;  // Whether the centre of the first pixel is at 0.5, and not at 0.
  int64_t samples;  // Along each side of a bin. With 0, they are about a pixel apart.
  double scale;     // From the regions' coordinates to pixels.
};

}  // namespace ft
