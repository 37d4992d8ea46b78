#include "kernels/blocks/formats.h"

#include "kernels/common/half.h"

namespace ft::kernels {
namespace {

using namespace simd;

// A value for each output of a panel.
using Floats = std::array<f32x4, 2>;

// Walks the headers of a panel, and writes what they stand for.
class Header {
 public:
  FT_INLINE explicit Header(const Headers& run) : run_(run), zipped_(std::bit_cast<u8x16>(fetch_constant(kZipped))) {}

  template <Encoding kEncoding, class Decode>
  FT_INLINE void for_each(Decode decode) {
    for (; run_.blocks != 0; --run_.blocks, run_.bytes += info(kEncoding).header_bytes * kPanelOutputs) decode();
  }

  FT_INLINE i16x8 byte(size_t at) const { return convert<i16x8>(load<Vector<uint8_t, 8>>(address(at))); }
  FT_INLINE i16x8 signed_byte(size_t at) const { return convert<i16x8>(load<Vector<int8_t, 8>>(address(at))); }
  FT_INLINE u16x8 word(size_t at) const {
    const auto bytes = load<u8x16>(address(at));
    return std::bit_cast<u16x8>(look_up(bytes, zipped_));
  }
  FT_INLINE Floats half(size_t at) const { return Float16::widen(word(at)); }
  FT_INLINE Floats single(size_t at) const { return join_halves<f32x4>(word(at), word(at + 2)); }

  FT_INLINE void put_scales(Floats values) { put(run_.scales, values); }
  FT_INLINE void put_shifts(Floats values) { put(run_.shifts, values); }

 private:
  alignas(16) static constexpr uint8_t kZipped[] = {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};

  FT_INLINE const uint8_t* address(size_t at) const { return run_.bytes + at * kPanelOutputs; }
  FT_INLINE static void put(float*& target, Floats values) {
    store(target, values[0]);
    store(target + 4, values[1]);
    target += kPanelOutputs;
  }

  Headers run_;
  u8x16 zipped_;
};

FT_INLINE Floats times(Floats factors, i16x8 integers) {
  return {factors[0] * convert<f32x4>(convert<i32x4>(__builtin_shufflevector(integers, integers, 0, 1, 2, 3))),
          factors[1] * convert<f32x4>(convert<i32x4>(__builtin_shufflevector(integers, integers, 4, 5, 6, 7)))};
}

FT_INLINE Floats negated(Floats values) { return {-values[0], -values[1]}; }

template <int kBits>
FT_INLINE i16x8 low_bits(i16x8 x) {
  return x & constant<int16_t{(1 << kBits) - 1}>();
}

// A scale from -32 to 31, whose bits are kept in two places.
FT_INLINE i16x8 six_bits(i16x8 low, i16x8 high) {
  return (low_bits<4>(low) | low_bits<2>(high) << 4) - constant<int16_t{32}>();
}

void decode_int8(Headers run) {
  Header h(run);
  h.for_each<Encoding::kInt8>([&] { h.put_scales(h.single(0)); });
}

void decode_int4(Headers run) {
  Header h(run);
  h.for_each<Encoding::kInt4>([&] { h.put_scales(join_halves<f32x4>(u16x8{}, h.word(0))); });
}

void decode_zero_point(Headers run) {
  Header h(run);
  h.for_each<Encoding::kUint4>([&] {
    h.put_scales(h.single(0));
    const auto [first, second] = join_halves<i32x4>(h.word(4), u16x8{});
    h.put_shifts({convert<f32x4>(first), convert<f32x4>(second)});
  });
}

// For a header of a float16 scale and perhaps a min. These have one for every 32 weights, so it pays to hope that all
// are normal numbers.
template <size_t kBytes>
void decode_halves(Headers run) {
  constexpr Encoding kEncoding = kBytes == 2 ? Encoding::kQ40 : Encoding::kQ41;
  const auto decode = [&](auto widen) __attribute__((always_inline)) {
    Header h(run);
    h.for_each<kEncoding>([&] {
      h.put_scales(widen(h.word(0)));
      if constexpr (kBytes == 4) h.put_shifts(widen(h.word(2)));
    });
  };
  // The least and the greatest exponent both leave zero here.
  u16x8 least = ~u16x8{};
  decode([&](u16x8 bits) {
    least = lesser(least, (bits + constant<uint16_t{0x0400}>()) & constant<uint16_t{0x7800}>());
    return Float16::widen_normal(bits);
  });
  if (any(least == 0)) decode([](u16x8 bits) { return Float16::widen(bits); });
}

void decode_q2k(Headers run) {
  Header h(run);
  h.for_each<Encoding::kQ2K>([&] {
    const Floats scale = h.half(16);
    const Floats min = negated(h.half(18));
    for (size_t group = 0; group < 16; ++group) {
      h.put_scales(times(scale, low_bits<4>(h.byte(group))));
      h.put_shifts(times(min, h.byte(group) >> 4));
    }
  });
}

void decode_q3k(Headers run) {
  Header h(run);
  h.for_each<Encoding::kQ3K>([&] {
    const Floats scale = h.half(12);
    for (int16_t quarter = 0; quarter < 4; ++quarter) {
      FT_UNROLL for (size_t group = 0; group < 4; ++group) {
        const i16x8 low = h.byte(quarter % 2 * 4 + group) >> (quarter / 2 * 4);
        h.put_scales(times(scale, six_bits(low, h.byte(8 + group) >> (2 * quarter))));
      }
    }
  });
}

void decode_q4k(Headers run) {
  Header h(run);
  h.for_each<Encoding::kQ4K>([&] {
    const Floats scale = h.half(0);
    const Floats min = negated(h.half(2));
    for (size_t at = 4; at < 8; ++at) {
      h.put_scales(times(scale, low_bits<6>(h.byte(at))));
      h.put_shifts(times(min, low_bits<6>(h.byte(at + 4))));
    }
    for (size_t at = 4; at < 8; ++at) {
      h.put_scales(times(scale, low_bits<4>(h.byte(at + 8)) | h.byte(at) >> 6 << 4));
      h.put_shifts(times(min, h.byte(at + 8) >> 4 | h.byte(at + 4) >> 6 << 4));
    }
  });
}

void decode_q6k(Headers run) {
  Header h(run);
  h.for_each<Encoding::kQ6K>([&] {
    const Floats scale = h.half(16);
    for (size_t group = 0; group < 16; ++group) h.put_scales(times(scale, h.signed_byte(group)));
  });
}

void decode_iq4xs(Headers run) {
  Header h(run);
  h.for_each<Encoding::kIq4Xs>([&] {
    const Floats scale = h.half(0);
    auto high = std::bit_cast<i16x8>(h.word(2));
    for (size_t at = 4; at < 8; ++at, high >>= 4) {
      h.put_scales(times(scale, six_bits(h.byte(at), high)));
      h.put_scales(times(scale, six_bits(h.byte(at) >> 4, high >> 2)));
    }
  });
}

using enum Codes;
using enum Shift;

constexpr auto kFirst = static_cast<size_t>(Encoding::kInt8);
// In the order of encodings.def.
constexpr BlockFormat kFormats[] = {
    {4, {0, 8, 16}, {}, 128, kSigned, kNone, decode_int8},               // int8
    {2, {0, 4, 1}, {}, 8, kUnsigned, kNone, decode_int4},                // int4
    {6, {0, 2, 1}, {}, 0, kUnsigned, kZero, decode_zero_point},          // uint2
    {6, {0, 4, 1}, {}, 0, kUnsigned, kZero, decode_zero_point},          // uint4
    {6, {0, 8, 16}, {}, 0, kUnsigned, kZero, decode_zero_point},         // uint8
    {2, {0, 8, 16}, {}, 128, kSigned, kNone, decode_halves<2>},          // Q8_0
    {2, {0, 4, 16}, {}, 8, kUnsigned, kNone, decode_halves<2>},          // Q4_0
    {4, {0, 4, 16}, {}, 0, kUnsigned, kMin, decode_halves<4>},           // Q4_1
    {2, {4, 4, 16}, {0, 1, 1}, 16, kUnsigned, kNone, decode_halves<2>},  // Q5_0
    {4, {4, 4, 16}, {0, 1, 1}, 0, kUnsigned, kMin, decode_halves<4>},    // Q5_1
    {16, {0, 2, 32}, {}, 0, kUnsigned, kMin, decode_q2k},                // Q2_K
    {0, {32, 2, 32}, {0, 1, 32}, 4, kUnsigned, kNone, decode_q3k},       // Q3_K
    {16, {0, 4, 32}, {}, 0, kUnsigned, kMin, decode_q4k},                // Q4_K
    {16, {32, 4, 32}, {0, 1, 32}, 0, kUnsigned, kMin, decode_q4k},       // Q5_K
    {0, {0, 4, 64}, {128, 2, 32}, 32, kUnsigned, kNone, decode_q6k},     // Q6_K
    {2, {0, 4, 16}, {}, 128, kTable, kNone, decode_halves<2>},           // IQ4_NL
    {8, {0, 4, 16}, {}, 128, kTable, kNone, decode_iq4xs},               // IQ4_XS
};
static_assert(kFirst + std::size(kFormats) == kEncodings.size(), "each encoding with blocks needs a format");

}  // namespace

const BlockFormat& format_of(Encoding encoding) { return kFormats[static_cast<size_t>(encoding) - kFirst]; }

}  // namespace ft::kernels
