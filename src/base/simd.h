// 128-bit vectors, as compiler vector types: operators work on them everywhere, and the functions
// here fill the gaps, each with a wasm instruction and a portable form for native builds.
// Only src/kernels includes this, since that is the one layer compiled for each SIMD variant.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

#define FT_INLINE [[gnu::always_inline]] inline
// For loops over arrays of accumulators, which stay in registers only if every index is constant.
#define FT_UNROLL _Pragma("GCC unroll 32")
#define FT_NO_UNROLL _Pragma("GCC unroll 1")

namespace ft::simd {

template <class T, size_t kCount>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef T Type __attribute__((vector_size(kCount * sizeof(T))));
};
template <class T, size_t kCount = 16 / sizeof(T)>
using Vector = typename VectorOf<T, kCount>::Type;

using f32x4 = Vector<float>;
using f64x2 = Vector<double>;
using i8x16 = Vector<int8_t>;
using u8x16 = Vector<uint8_t>;
using i16x8 = Vector<int16_t>;
using u16x8 = Vector<uint16_t>;
using i32x4 = Vector<int32_t>;
using u32x4 = Vector<uint32_t>;
using i64x2 = Vector<int64_t>;

template <class V>
concept IsVector = !std::is_class_v<V> && !std::is_pointer_v<V> && requires(V vector) { vector[0]; };

// A scalar counts as a vector of one lane, so that one template can serve both.
template <class V>
constexpr auto first_lane(V value) {
  if constexpr (IsVector<V>) {
    return value[0];
  } else {
    return value;
  }
}
template <class V>
using Lane = decltype(first_lane(V{}));
template <class V>
inline constexpr size_t kLanes = sizeof(V) / sizeof(Lane<V>);

template <class V>
concept IsFloat = std::is_floating_point_v<Lane<V>>;

#ifdef __wasm_relaxed_simd__
inline constexpr bool kIsRelaxed = true;
#else
inline constexpr bool kIsRelaxed = false;
#endif

template <class V>
FT_INLINE V load(const void* source) {
  V value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <class V>
FT_INLINE void store(void* target, V value) {
  std::memcpy(target, &value, sizeof value);
}

// Subtracting zero, unlike adding it, keeps a negative zero.
template <class V>
FT_INLINE V splat(Lane<V> value) {
  return static_cast<V>(value - V{});
}

// The value, with its origin hidden from the compiler. That stops it from folding a loop's pointers
// into one index, which costs wasm an addition for every access.
template <class T>
FT_INLINE T opaque(T value) {
#ifdef __wasm__
  asm("" : "+r"(value));
#endif
  return value;
}

// A load that the compiler may share, and move out of a loop, but cannot turn into a literal. Linking inlines it.
[[gnu::const, gnu::noinline]] inline i32x4 fetch_constant(const void* address) {
  return *static_cast<const volatile i32x4*>(address);
}

// A constant in every lane, for hot loops. V8 would rebuild a literal vector from integer registers at
// each use, in three or four instructions.
template <auto kValue>
FT_INLINE auto constant() {
  using V = Vector<decltype(kValue)>;
#ifdef __wasm__
  static const V kStored = kValue - V{};
  return std::bit_cast<V>(fetch_constant(&kStored));
#else
  return splat<V>(kValue);
#endif
}

template <class To, class From>
FT_INLINE To convert(From value) {
  return __builtin_convertvector(value, To);
}

template <class V, class Function>
FT_INLINE V each_lane(V value, Function function) {
  for (size_t lane = 0; lane < kLanes<V>; ++lane) value[lane] = function(value[lane]);
  return value;
}

template <class V, class Function>
FT_INLINE V each_lane(V a, V b, Function function) {
  if constexpr (IsVector<V>) {
    for (size_t lane = 0; lane < kLanes<V>; ++lane) a[lane] = function(a[lane], b[lane]);
    return a;
  } else {
    return function(a, b);
  }
}

#ifdef __wasm_simd128__
#define FT_SIMD_UNARY(name, V, instruction, scalar) \
  FT_INLINE V name(V x) { return std::bit_cast<V>(instruction(std::bit_cast<v128_t>(x))); }
#else
#define FT_SIMD_UNARY(name, V, instruction, scalar)              \
  FT_INLINE V name(V x) {                                        \
    return each_lane(x, [](auto lane) { return scalar(lane); }); \
  }
#endif
#define FT_SIMD_FLOAT_UNARY(name, scalar)               \
  FT_SIMD_UNARY(name, f32x4, wasm_f32x4_##name, scalar) \
  FT_SIMD_UNARY(name, f64x2, wasm_f64x2_##name, scalar)

FT_SIMD_FLOAT_UNARY(abs, std::fabs)
FT_SIMD_FLOAT_UNARY(sqrt, std::sqrt)
FT_SIMD_FLOAT_UNARY(floor, std::floor)
FT_SIMD_FLOAT_UNARY(ceil, std::ceil)
FT_SIMD_FLOAT_UNARY(trunc, std::trunc)
FT_SIMD_FLOAT_UNARY(nearest, std::nearbyint)

#undef FT_SIMD_FLOAT_UNARY
#undef FT_SIMD_UNARY

// a * b + c: one rounding or two in the relaxed binary, always two in the baseline one.
template <class V>
FT_INLINE V madd(V a, V b, V c) {
#ifdef __wasm_relaxed_simd__
  if constexpr (std::is_same_v<V, f32x4>) return __builtin_wasm_relaxed_madd_f32x4(a, b, c);
  if constexpr (std::is_same_v<V, f64x2>) return __builtin_wasm_relaxed_madd_f64x2(a, b, c);
#endif
  return a * b + c;
}

// One instruction each, where wasm's NaN-correct min and max take eight on x86. If either operand
// is NaN the result is `a`.
template <class V>
FT_INLINE V lesser(V a, V b) {
  return b < a ? b : a;
}
template <class V>
FT_INLINE V greater(V a, V b) {
  return a < b ? b : a;
}

template <class Mask>
FT_INLINE bool any(Mask mask) {
#ifdef __wasm_simd128__
  return wasm_v128_any_true(std::bit_cast<v128_t>(mask));
#else
  const auto halves = std::bit_cast<i64x2>(mask);
  return (halves[0] | halves[1]) != 0;
#endif
}

// On x86 this is a third of the instructions of `any`.
FT_INLINE bool any_sign_bit(f32x4 x) {
#ifdef __wasm_simd128__
  return wasm_i32x4_bitmask(std::bit_cast<v128_t>(x)) != 0;
#else
  return any(std::bit_cast<i32x4>(x) < 0);
#endif
}

template <IsFloat V>
FT_INLINE auto sign_bit(V x) {
  using Bits = decltype(x < x);
  return std::bit_cast<Bits>(x) & constant<std::numeric_limits<Lane<Bits>>::min()>();
}

// x, negated in the lanes where `sign` has its sign bit set.
template <IsFloat V>
FT_INLINE V flip_sign(V x, V sign) {
  return std::bit_cast<V>(std::bit_cast<decltype(x < x)>(x) ^ sign_bit(sign));
}

template <IsFloat V>
FT_INLINE V copysign(V magnitude, V sign) {
  return flip_sign(abs(magnitude), sign);
}

// Combines the lanes, always in the same order.
template <class V, class Combine>
FT_INLINE Lane<V> fold_lanes(V x, Combine combine) {
  if constexpr (kLanes<V> == 1) {
    return x;
  } else if constexpr (kLanes<V> == 2) {
    return combine(x[0], x[1]);
  } else {
    static_assert(kLanes<V> == 4);
    return combine(combine(x[0], x[2]), combine(x[1], x[3]));
  }
}

template <class V>
FT_INLINE Lane<V> sum_lanes(V x) {
  return fold_lanes(x, [](auto a, auto b) { return a + b; });
}

FT_INLINE f64x2 widen_low(f32x4 x) { return convert<f64x2>(__builtin_shufflevector(x, x, 0, 1)); }
FT_INLINE f64x2 widen_high(f32x4 x) { return widen_low(__builtin_shufflevector(x, x, 2, 3, 2, 3)); }

FT_INLINE f32x4 narrow(f64x2 low, f64x2 high) {
#ifdef __wasm_simd128__
  const auto demote = [](f64x2 x) {
    return std::bit_cast<f32x4>(wasm_f32x4_demote_f64x2_zero(std::bit_cast<v128_t>(x)));
  };
  return __builtin_shufflevector(demote(low), demote(high), 0, 1, 4, 5);
#else
  return f32x4{static_cast<float>(low[0]), static_cast<float>(low[1]), static_cast<float>(high[0]),
               static_cast<float>(high[1])};
#endif
}

// Rounds toward zero and saturates; NaN gives 0.
FT_INLINE i32x4 truncate_saturating(f32x4 x) {
#ifdef __wasm_simd128__
  return wasm_i32x4_trunc_sat_f32x4(std::bit_cast<v128_t>(x));
#else
  const i32x4 fits = abs(x) < 0x1p31F;
  return convert<i32x4>(fits ? x : f32x4{}) | ((x >= 0x1p31F) & INT32_MAX) | ((x <= -0x1p31F) & INT32_MIN);
#endif
}

// Rows of a 4x4 matrix become its columns.
template <class V>
FT_INLINE void transpose(V& a, V& b, V& c, V& d) {
  const V ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const V ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const V cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const V cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  a = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
  b = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
  c = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
  d = __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
}

// Sixteen lanes, each from 0 to 255, as bytes.
FT_INLINE u8x16 narrow_to_bytes(i32x4 a, i32x4 b, i32x4 c, i32x4 d) {
#ifdef __wasm_simd128__
  return std::bit_cast<u8x16>(wasm_u8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(a, b), wasm_i16x8_narrow_i32x4(c, d)));
#else
  const i32x4 quads[] = {a, b, c, d};
  u8x16 bytes{};
  for (int lane = 0; lane < 16; ++lane) bytes[lane] = static_cast<uint8_t>(quads[lane / 4][lane % 4]);
  return bytes;
#endif
}

// The same for lanes from -128 to 127.
FT_INLINE i8x16 narrow_to_signed_bytes(i32x4 a, i32x4 b, i32x4 c, i32x4 d) {
#ifdef __wasm_simd128__
  return std::bit_cast<i8x16>(wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(a, b), wasm_i16x8_narrow_i32x4(c, d)));
#else
  return std::bit_cast<i8x16>(narrow_to_bytes(a, b, c, d));
#endif
}

// The entries of `table` at indices from 0 to 15.
FT_INLINE u8x16 look_up(u8x16 table, u8x16 indices) {
#if defined(__wasm_relaxed_simd__)
  return std::bit_cast<u8x16>(wasm_i8x16_relaxed_swizzle(std::bit_cast<v128_t>(table), std::bit_cast<v128_t>(indices)));
#elif defined(__wasm_simd128__)
  return std::bit_cast<u8x16>(wasm_i8x16_swizzle(std::bit_cast<v128_t>(table), std::bit_cast<v128_t>(indices)));
#else
  return each_lane(indices, [&](uint8_t index) { return table[index]; });
#endif
}

// Eight 32-bit lanes, from their low halves and their high ones.
template <class V>
FT_INLINE std::array<V, 2> join_halves(u16x8 low, u16x8 high) {
  return {std::bit_cast<V>(__builtin_shufflevector(low, high, 0, 8, 1, 9, 2, 10, 3, 11)),
          std::bit_cast<V>(__builtin_shufflevector(low, high, 4, 12, 5, 13, 6, 14, 7, 15))};
}

// Sums the products of neighbouring pairs of lanes.
FT_INLINE i32x4 dot_halves(i16x8 a, i16x8 b) {
#ifdef __wasm_simd128__
  return wasm_i32x4_dot_i16x8(std::bit_cast<v128_t>(a), std::bit_cast<v128_t>(b));
#else
  i32x4 sums{};
  for (int lane = 0; lane < 8; ++lane) sums[lane / 2] += a[lane] * b[lane];
  return sums;
#endif
}

// Adds to each sum the four products of its lane's bytes. Those of `a` are signed. What the top bit
// of one of `b` means depends on the CPU, so probe before setting it.
FT_INLINE i32x4 dot_bytes(i32x4 a, i32x4 b, i32x4 sums) {
#ifdef __wasm_relaxed_simd__
  return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(a, b, sums);
#else
  for (int lane = 0; lane < 16; ++lane) sums[lane / 4] += std::bit_cast<i8x16>(a)[lane] * std::bit_cast<i8x16>(b)[lane];
  return sums;
#endif
}

// The sums of neighbouring pairs of those products. On x86 they saturate.
FT_INLINE i16x8 dot_byte_pairs(i32x4 a, i32x4 b) {
#ifdef __wasm_relaxed_simd__
  return std::bit_cast<i16x8>(wasm_i16x8_relaxed_dot_i8x16_i7x16(a, b));
#else
  const auto [left, right] = std::array{std::bit_cast<i16x8>(a), std::bit_cast<i16x8>(b)};
  return (left << 8 >> 8) * (right << 8 >> 8) + (left >> 8) * (right >> 8);
#endif
}

// Stores the low byte of each of four lanes.
FT_INLINE void store_low_bytes(void* target, i32x4 x) {
  const auto bytes = std::bit_cast<u8x16>(x);
  const u8x16 packed = __builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  store(target, std::bit_cast<i32x4>(packed)[0]);
}

}  // namespace ft::simd
