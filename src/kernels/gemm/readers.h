// How a product with few rows reads its matrix in place: two vectors at a time, which 16-bit floats fill in registers.
// Those come as the even four of the eight values, and the odd four.
#pragma once

#include "kernels/common/half.h"

namespace ft::kernels {

template <class T>
struct PlainReader {
  using Stored = T;
  using V = simd::Vector<T>;
  static constexpr bool kSplitsPairs = false;

  FT_INLINE static std::array<V, 2> pair(const T* at) {
    return {simd::load<V>(at), simd::load<V>(at + simd::kLanes<V>)};
  }
  FT_INLINE static T one(const T* at) { return *at; }
  static bool is_right() { return true; }
};

struct Bfloat16Reader {
  using Stored = uint16_t;
  static constexpr bool kSplitsPairs = true;

  FT_INLINE static std::array<simd::f32x4, 2> pair(const uint16_t* at) {
    using namespace simd;
    const auto bits = load<u32x4>(at);
    return {std::bit_cast<f32x4>(bits << 16), std::bit_cast<f32x4>(bits & constant<0xFFFF0000U>())};
  }
  FT_INLINE static float one(const uint16_t* at) { return std::bit_cast<float>(uint32_t{*at} << 16); }
  static bool is_right() { return true; }
};

struct Float16Reader {
  using Stored = uint16_t;
  static constexpr bool kSplitsPairs = true;

  FT_INLINE static std::array<simd::f32x4, 2> pair(const uint16_t* at) {
    const auto [first, second] = Float16::widen(simd::load<simd::u16x8>(at));
    return {__builtin_shufflevector(first, second, 0, 2, 4, 6), __builtin_shufflevector(first, second, 1, 3, 5, 7)};
  }
  [[gnu::noinline]] static float one(const uint16_t* at) { return Float16::widen(simd::splat<simd::u16x8>(*at))[0][0]; }
  static bool is_right() { return true; }
};

// Moves the bits into place and leaves the exponent as it is, in a third of the instructions. That gives each finite
// value times 2^-112, which the other factor makes up for.
class QuickFloat16Reader {
 public:
  using Stored = uint16_t;
  static constexpr bool kSplitsPairs = true;

  // Judges by the first values. Subnormals stay subnormal here, and Intel's CPUs multiply those very slowly.
  static bool suits(const uint16_t* values, size_t count);
  // Makes that other factor. False if it overflows.
  static bool scale(float* scaled, const float* values, size_t count);

  FT_INLINE std::array<simd::f32x4, 2> pair(const uint16_t* at) { return widen(simd::load<simd::u16x8>(at)); }
  FT_INLINE float one(const uint16_t* at) { return widen(simd::splat<simd::u16x8>(*at))[0][0]; }
  // Whether all that it has read was finite.
  bool is_right() const { return !simd::any(largest_ >= 0xF800); }

 private:
  FT_INLINE std::array<simd::f32x4, 2> widen(simd::u16x8 bits) {
    using namespace simd;
    largest_ = greater(largest_, bits + bits);
    const i32x4 even = dot_halves(std::bit_cast<i16x8>(bits), std::bit_cast<i16x8>(constant<1 << 13>()));
    const i32x4 odd = std::bit_cast<i32x4>(bits) >> 3;
    const auto kept = std::bit_cast<i32x4>(constant<0x8FFFE000U>());
    return {std::bit_cast<f32x4>(even & kept), std::bit_cast<f32x4>(odd & kept)};
  }

  simd::u16x8 largest_{};
};

// Between the natural order and that of those readers, for each whole eight of `count` values. `out` may be `in`.
void split_pairs(float* out, const float* in, size_t count);
void join_pairs(float* values, size_t count);

}  // namespace ft::kernels
