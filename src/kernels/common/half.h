// Conversions between float32 and the two 16-bit floats, whose bits fill a lane or its low half.
#pragma once

#include "base/simd.h"

namespace ft::kernels {

struct Float16 {
  FT_INLINE static simd::f32x4 widen(simd::u32x4 bits) {
    const auto halves = std::bit_cast<simd::u16x8>(bits);
    return widen(__builtin_shufflevector(halves, halves, 0, 2, 4, 6, 0, 2, 4, 6))[0];
  }

  // Wrong for zero, subnormals, infinities and NaN.
  FT_INLINE static std::array<simd::f32x4, 2> widen_normal(simd::u16x8 bits) {
    using namespace simd;
    const u16x8 high = std::bit_cast<u16x8>(std::bit_cast<i16x8>(bits) >> 3) & constant<uint16_t{0x8FFF}>();
    return join_halves<f32x4>(bits << 13, high + constant<uint16_t{112 << 7}>());
  }

  // No step has a subnormal float32, on which arithmetic can be slow.
  FT_INLINE static std::array<simd::f32x4, 2> widen(simd::u16x8 bits) {
    using namespace simd;
    const u16x8 magnitude = bits & constant<uint16_t{0x7FFF}>();
    const auto is_special = std::bit_cast<u16x8>(std::bit_cast<i16x8>(magnitude) > constant<int16_t{0x7BFF}>());
    const u16x8 high =
        ((magnitude >> 3) + constant<uint16_t{112 << 7}>()) | (is_special & constant<uint16_t{0x7F80}>());
    std::array values = join_halves<f32x4>(bits << 13, high);
    const std::array signs = join_halves<i32x4>(u16x8{}, bits ^ magnitude);
    FT_UNROLL for (size_t half = 0; half < 2; ++half) {
      // A subnormal has been given a leading one. Taking that away is the lesser only then.
      const f32x4 value = lesser(values[half], madd(values[half], constant<2.0F>(), constant<-0x1p-14F>()));
      values[half] = std::bit_cast<f32x4>(std::bit_cast<i32x4>(value) | signs[half]);
    }
    return values;
  }

  // Rounds to nearest, ties to even.
  FT_INLINE static simd::u32x4 narrow(simd::f32x4 x) {
    using namespace simd;
    const i32x4 sign = sign_bit(x);
    const f32x4 magnitude = lesser(std::bit_cast<f32x4>(std::bit_cast<i32x4>(x) ^ sign), constant<0x1p16F>());
    const f32x4 magic = magic_for(magnitude);
    // The sum's last bits count steps of the result. Its leading one, if it has one, completes the exponent.
    const u32x4 steps = std::bit_cast<u32x4>(magnitude + magic) - std::bit_cast<u32x4>(magic);
    const u32x4 bits = steps + (std::bit_cast<u32x4>(magic) >> 13) - constant<uint32_t{126 << 10}>();
    return (x != x ? constant<uint32_t{0x7E00}>() : bits) | std::bit_cast<u32x4>(sign) >> 16;
  }

  // widen(narrow(x)), but that a NaN may be another.
  FT_INLINE static simd::f32x4 round(simd::f32x4 x) {
    using namespace simd;
    const i32x4 sign = sign_bit(x);
    const f32x4 magnitude = lesser(std::bit_cast<f32x4>(std::bit_cast<i32x4>(x) ^ sign), constant<0x1p16F>());
    const f32x4 magic = magic_for(magnitude);
    // What is too large for float16 overflows on the way.
    const f32x4 rounded = (magnitude + magic - magic) * constant<0x1p112F>() * constant<0x1p-112F>();
    return std::bit_cast<f32x4>(std::bit_cast<i32x4>(rounded) | sign);
  }

 private:
  // The power of two whose last bit is worth as much as that of the nearest float16.
  FT_INLINE static simd::f32x4 magic_for(simd::f32x4 magnitude) {
    using namespace simd;
    const auto power = std::bit_cast<f32x4>(std::bit_cast<i32x4>(magnitude) & constant<int32_t{0x7F800000}>());
    return greater(power, constant<0x1p-14F>()) * constant<0x1p13F>();
  }
};

struct Bfloat16 {
  FT_INLINE static simd::f32x4 widen(simd::u32x4 bits) { return std::bit_cast<simd::f32x4>(bits << 16); }
  FT_INLINE static std::array<simd::f32x4, 2> widen(simd::u16x8 bits) {
    return simd::join_halves<simd::f32x4>(simd::u16x8{}, bits);
  }

  // Rounds to nearest, ties to even.
  FT_INLINE static simd::u32x4 narrow(simd::f32x4 x) {
    using namespace simd;
    const auto bits = std::bit_cast<u32x4>(x);
    const u32x4 rounded = (bits + constant<uint32_t{0x7FFF}>() + (bits << 15 >> 31)) >> 16;
    return x != x ? constant<uint32_t{0x7FC0}>() : rounded;
  }

  FT_INLINE static simd::f32x4 round(simd::f32x4 x) { return widen(narrow(x)); }
};

template <class Half>
FT_INLINE simd::f32x4 load_halves(const void* source) {
  return Half::widen(std::bit_cast<simd::u16x8>(simd::splat<simd::i64x2>(simd::load<int64_t>(source))))[0];
}

}  // namespace ft::kernels
