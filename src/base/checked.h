#pragma once

#include <cstdint>

#include "base/dims.h"

namespace ft {

// What 32-bit memory could hold at one byte each. It binds views too, however little they store.
inline constexpr int64_t kMaxElements = 0xFFFFFFFF;

// The number of elements in `shape`. A negative size or too many elements is a SHAPE error.
int64_t element_count(const Dims& shape);

// How often to repeat something. A negative count is an ARGUMENT error.
int64_t checked_count(int64_t count);

// a * b for non-negative sizes, or the largest int64 on overflow, which every limit then refuses.
int64_t saturating_multiply(int64_t a, int64_t b);

template <class T>
constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace ft
