// Floats to 8-bit integers. Four neighbours along the depth make a word, which is what the int8
// product packs and multiplies as one element.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ft::kernels {

// Adding this rounds a small float to an integer, and leaves that in the low bits.
inline constexpr float kRounder = 0x1.8p23F;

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

// Spans the values and 0, which it represents exactly.
Quantization choose_quantization(const float* values, size_t count);

// Neighbouring values share a word. What fills the last word is arbitrary.
void quantize_run(uint32_t* words, const float* values, size_t count, Quantization quantization);

// Up to four planes of `count` values share words, a byte each.
void quantize_planes(uint32_t* words, const float* first_plane, size_t planes, size_t count, Quantization quantization);

struct WeightScale {
  float scale;  // value = scale * byte, with bytes from -127 to 127. NaN if a value is not finite.
  int32_t sum;  // Of the bytes, to take the activations' zero back out.
};

// Turns one output's [channels][taps] values into [channels / 4][taps] words, padded with zeros.
// `has_small_pairs` raises the scale until each half of a word sums to at most 127, which costs up to one bit.
WeightScale quantize_weights(uint32_t* words, const float* values, size_t channels, size_t taps, bool has_small_pairs);

}  // namespace ft::kernels
