#include "kernels/conv/winograd_range.h"

#include <algorithm>

#include "base/simd.h"
#include "kernels/common/compact.h"

namespace ft::kernels {
namespace {

using namespace simd;

// How far above the level of its faintest window a tile may reach. An output's error is then at most this many times
// the method's usual one.
constexpr float kMostRatio = 64;
// A weight and a pixel below this cannot overflow in the transforms.
constexpr float kMostLevel = 0x1p48F;

// A channel that counts for nothing must still not overflow.
constexpr float kLeastScale = 0x1p-40F;

// Magnitudes are ordered as their bits are, with NaN above them all.
int32_t ordered(float level) { return std::bit_cast<int32_t>(level); }

struct Range {
  int32_t low = INT32_MAX;
  int32_t high = 0;

  // Zero has no scale of its own to be compared with, so it counts as one.
  void add(int32_t magnitude) {
    low = std::min(low, magnitude == 0 ? ordered(1) : magnitude);
    high = std::max(high, magnitude);
  }
  bool is_even() const {
    const auto top = std::bit_cast<float>(high);
    return top < kMostLevel && top <= kMostRatio * std::bit_cast<float>(low);
  }
};

int32_t window_level(const float* levels, const Window& y, const Window& x, size_t row, size_t column) {
  int32_t level = 0;
  for (size_t tap = 0; tap < 9; ++tap) {
    // A place before the start wraps to one past the end.
    const size_t down = row + tap / 3 - static_cast<size_t>(y.padding);
    const size_t across = column + tap % 3 - static_cast<size_t>(x.padding);
    if (down >= y.input || across >= x.input) continue;
    level = std::max(level, ordered(levels[down * x.input + across]));
  }
  return level;
}

}  // namespace

void find_levels(float* levels, const float* planes, const float* scales, size_t channels, size_t area, size_t count) {
  std::fill_n(levels, count, 0.0F);
  for (size_t first = 0; first < channels; first += 4) {
    const float* sources[4];
    float factors[4];
    FT_UNROLL for (size_t i = 0; i < 4; ++i) {
      const size_t channel = std::min(first + i, channels - 1);
      sources[i] = planes + channel * area;
      factors[i] = scales != nullptr ? scales[channel] : 1;
    }
    size_t pixel = 0;
    const auto run = [&]<class Floats, class Bits>(Floats /*lanes*/, Bits mask) {
      for (; pixel + kLanes<Bits> <= count; pixel += kLanes<Bits>) {
        auto level = load<Bits>(levels + pixel);
        FT_UNROLL for (size_t i = 0; i < 4; ++i) {
          level = greater(level, std::bit_cast<Bits>(load<Floats>(sources[i] + pixel) * factors[i]) & mask);
        }
        store(levels + pixel, level);
      }
    };
    run(f32x4{}, constant<INT32_MAX>());
    run(0.0F, INT32_MAX);
  }
}

bool image_suits_winograd(const float* levels, const Window& y, const Window& x) {
  Range image;
  for (size_t pixel = 0; pixel < y.input * x.input; ++pixel) image.add(ordered(levels[pixel]));
  if (image.is_even()) return true;
  for (size_t top = 0; top < y.output; top += 4) {
    for (size_t left = 0; left < x.output; left += 4) {
      Range tile;
      for (size_t row = top; row < std::min(top + 4, y.output); ++row) {
        for (size_t column = left; column < std::min(left + 4, x.output); ++column) {
          tile.add(window_level(levels, y, x, row, column));
        }
      }
      if (!tile.is_even()) return false;
    }
  }
  return true;
}

FT_COMPACT bool weight_suits_winograd(float* scales, const float* panels, size_t count, size_t channels) {
  constexpr size_t kOutputs = 8;
  constexpr size_t kFilters = 9 * kOutputs;
  int32_t tap_levels[9] = {};
  for (size_t channel = 0; channel < channels; ++channel) {
    float levels[kFilters];
    find_levels(levels, panels + channel * kFilters, nullptr, count, channels * kFilters, kFilters);
    int32_t greatest = 0;
    for (size_t index = 0; index < kFilters; ++index) {
      int32_t& tap_level = tap_levels[index / kOutputs];
      tap_level = std::max(tap_level, ordered(levels[index]));
      greatest = std::max(greatest, ordered(levels[index]));
    }
    scales[channel] = std::bit_cast<float>(greatest);
  }
  Range taps;
  for (const int32_t level : tap_levels) taps.add(level);
  for (size_t channel = 0; channel < channels; ++channel) {
    scales[channel] = std::max(kLeastScale, scales[channel] / std::bit_cast<float>(taps.high));
  }
  return taps.is_even();
}

}  // namespace ft::kernels
