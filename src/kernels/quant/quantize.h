// Floats to 8-bit integers. Four neighbours along the depth make a word, which is what the int8
// product packs and multiplies as one element.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ft::kernels {

// Adding this rounds a small float to an integer, and leaves that in the low bits.
inline constexpr float kRounder = 0x1.8p23F;
// Keeps the reciprocal of a scale finite.
inline constexpr float kSmallestScale = 0x1p-120F;

// value = scale * (byte - zero), with bytes from 0 to 255. A NaN or an infinity makes the scale NaN.
struct Quantization {
  float scale;
  int32_t zero;
};

struct Span {
  float low;
  float high;
};

// Includes 0. Both ends are NaN if a value is not finite.
Span span_of(const float* values, size_t count);

// It represents 0 exactly.
Quantization choose_quantization(Span span);

// Up to four planes of `count` values share words, a byte each.
void quantize_planes(uint32_t* words, const float* first_plane, size_t planes, size_t count, Quantization quantization);

}  // namespace ft::kernels
