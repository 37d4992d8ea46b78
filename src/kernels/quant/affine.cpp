#include "kernels/quant/affine.h"

#include "base/simd.h"
#include "kernels/common/lanes.h"
#include "kernels/move/copy.h"

namespace ft::kernels {
namespace {

using namespace simd;

FT_INLINE f32x4 floats(auto value) { return splat<f32x4>(static_cast<float>(value)); }

// Gives round(x) + zero, within a range.
class Rounding {
 public:
  FT_INLINE explicit Rounding(int32_t zero, int32_t lowest = 0, int32_t highest = UINT8_MAX)
      : low_(floats(lowest - zero)),
        high_(floats(highest - zero)),
        base_(splat<i32x4>(std::bit_cast<int32_t>(kRounder) - zero)) {}

  FT_INLINE i32x4 operator()(f32x4 x) const {
    return std::bit_cast<i32x4>(lesser(greater(low_, x), high_) + constant<kRounder>()) - base_;
  }

 private:
  f32x4 low_;
  f32x4 high_;
  i32x4 base_;
};

// Reads and writes bytes of either dtype.
class Bytes {
 public:
  FT_INLINE explicit Bytes(DType dtype)
      : lane_flips_(splat<i32x4>(std::bit_cast<int32_t>(kRounder) + unsigned_shift(dtype))),
        byte_flips_(splat<u8x16>(static_cast<uint8_t>(unsigned_shift(dtype)))) {}

  // Four values less a zero, which is in its unsigned form and has had kRounder added.
  FT_INLINE f32x4 load_four(const void* bytes, size_t at, f32x4 origin) const {
    const auto lanes = convert<i32x4>(load<Vector<uint8_t, 4>>(static_cast<const uint8_t*>(bytes) + at));
    return std::bit_cast<f32x4>(lanes ^ lane_flips_) - origin;
  }

  // four(index) gives four results, in their unsigned form. The count is a multiple of four.
  template <class Four>
  FT_INLINE void store_all(void* out, size_t count, Four four) const {
    auto* bytes = static_cast<uint8_t*>(out);
    size_t at = 0;
    for (; at + 16 <= count; at += 16) {
      store(bytes + at, narrow_to_bytes(four(at), four(at + 4), four(at + 8), four(at + 12)) ^ byte_flips_);
    }
    for (; at < count; at += 4) store_low_bytes(bytes + at, four(at) ^ lane_flips_);
  }

 private:
  i32x4 lane_flips_;
  u8x16 byte_flips_;
};

FT_INLINE f32x4 origin_of(int32_t zero) { return floats(kRounder + static_cast<float>(zero)); }

FT_INLINE f32x4 load_floats(const void* values, size_t at) {
  return load<f32x4>(static_cast<const float*>(values) + at);
}

[[gnu::noinline]] void round_to_bytes(const IntegerOutput& output, const float* values, size_t offset, size_t count,
                                      size_t rows, size_t stride) {
  const Rounding round(output.zero);
  const Bytes bytes(output.dtype);
  const size_t whole = count - count % 4;
  const int32_t shift = unsigned_shift(output.dtype);
  for (uint8_t* target = static_cast<uint8_t*>(output.data) + offset; rows != 0;
       --rows, values += count, target += stride) {
    bytes.store_all(target, whole, [&](size_t at) { return round(load_floats(values, at)); });
    for (size_t at = whole; at < count; ++at) target[at] = static_cast<uint8_t>(round(floats(values[at]))[0] ^ shift);
  }
}

void quantize(void* out, const void* in, const void*, const void* parameters, size_t count) {
  const auto& affine = *static_cast<const Affine*>(parameters);
  const bool is_wide = width_of(affine.integers) > 1;
  const int32_t lowest = affine.integers == DType::kInt16 ? INT16_MIN : 0;
  const Rounding round(affine.quantization.zero, lowest, is_wide ? lowest + UINT16_MAX : UINT8_MAX);
  const f32x4 scale = floats(affine.quantization.scale);
  const auto four = [&](size_t at) { return round(load_floats(in, at) / scale); };
  if (!is_wide) return Bytes(affine.integers).store_all(out, count, four);
  for (size_t at = 0; at < count; at += 4) store(static_cast<int32_t*>(out) + at, four(at));
}

void dequantize(void* out, const void* in, const void*, const void* parameters, size_t count) {
  const auto& affine = *static_cast<const Affine*>(parameters);
  const f32x4 scale = floats(affine.quantization.scale);
  auto* values = static_cast<float*>(out);
  if (width_of(affine.integers) == 1) {
    const Bytes bytes(affine.integers);
    const f32x4 origin = origin_of(affine.quantization.zero);
    for (size_t at = 0; at < count; at += 4) store(values + at, bytes.load_four(in, at, origin) * scale);
    return;
  }
  const auto zero = splat<i32x4>(affine.quantization.zero);
  for (size_t at = 0; at < count; at += 4)
    store(values + at, convert<f32x4>(load<i32x4>(static_cast<const int32_t*>(in) + at) - zero) * scale);
}

// This and the next round as ONNX Runtime does only with the values and zeros in their own dtype's range.
void add(void* out, const void* a, const void* b, const void* parameters, size_t count) {
  const auto& affine = *static_cast<const Affine*>(parameters);
  const int32_t shift = unsigned_shift(affine.integers);
  const f32x4 a_ratio = floats(affine.a.scale / affine.quantization.scale);
  const f32x4 b_ratio = floats(affine.b.scale / affine.quantization.scale);
  const f32x4 fixed = floats(affine.quantization.zero - shift) -
                      madd(a_ratio, floats(affine.a.zero - shift), b_ratio * floats(affine.b.zero - shift));
  const f32x4 origin = origin_of(shift);
  const Rounding round(shift);
  const Bytes bytes(affine.integers);
  bytes.store_all(out, count, [&](size_t at) {
    return round(madd(bytes.load_four(a, at, origin), a_ratio, madd(bytes.load_four(b, at, origin), b_ratio, fixed)));
  });
}

void multiply(void* out, const void* a, const void* b, const void* parameters, size_t count) {
  const auto& affine = *static_cast<const Affine*>(parameters);
  const int32_t shift = unsigned_shift(affine.integers);
  const f32x4 ratio = floats(affine.a.scale * affine.b.scale / affine.quantization.scale);
  const f32x4 zero = floats(affine.quantization.zero - shift);
  const f32x4 a_origin = origin_of(affine.a.zero);
  const f32x4 b_origin = origin_of(affine.b.zero);
  const Rounding round(shift);
  const Bytes bytes(affine.integers);
  bytes.store_all(out, count, [&](size_t at) {
    return round(madd(bytes.load_four(a, at, a_origin) * bytes.load_four(b, at, b_origin), ratio, zero));
  });
}

// The driver converts wider integers.
DType in_kernels(DType integers) { return width_of(integers) == 1 ? integers : DType::kInt32; }

const double* as_parameters(const Affine& affine) { return reinterpret_cast<const double*>(&affine); }

}  // namespace

Quantization dynamic_quantization(Span span) {
  const float scale = span.high == span.low ? 1 : (span.high - span.low) / 255;
  return {scale, static_cast<int32_t>(std::nearbyint(lesser(greater(0.0F, -span.low / scale), 255.0F)))};
}

MapKernel quantize_kernel(const Affine& affine) {
  return {quantize, in_kernels(affine.integers), 1, {DType::kFloat32}, as_parameters(affine)};
}

MapKernel dequantize_kernel(const Affine& affine) {
  return {dequantize, DType::kFloat32, 1, {in_kernels(affine.integers)}, as_parameters(affine)};
}

MapKernel combine_kernel(const Affine& affine, bool multiplies) {
  return {multiplies ? multiply : add, affine.integers, 2, {affine.integers, affine.integers}, as_parameters(affine)};
}

void scale_sums(float* sums, size_t count, int32_t offset, float scale) {
  // A float holds each part of the offset exactly, and the first sum too.
  const auto low = static_cast<float>(offset & 0xFF);
  const auto high = static_cast<float>(offset & ~0xFF);
  for_lanes<float>(count, [&]<class V>(V, size_t at) { store(sums + at, (load<V>(sums + at) + low + high) * scale); });
}

void IntegerOutput::write(const void* values, size_t row, size_t column, size_t offset, size_t count, size_t rows,
                          size_t stride) const {
  const auto* source = static_cast<const float*>(values);
  if (width_of(dtype) == 1) return round_to_bytes(*this, source, offset, count, rows, stride);
  auto* result = static_cast<float*>(data);
  if (!epilogue.is_empty()) {
    for (size_t each = 0; each < rows; ++each)
      epilogue.apply(result, source + each * count, row + each, column, offset + each * stride, count);
  } else if (result + offset != source) {
    copy_bits(4, {reinterpret_cast<std::byte*>(result + offset), static_cast<ptrdiff_t>(4 * stride), 4},
              {static_cast<std::byte*>(const_cast<void*>(values)), static_cast<ptrdiff_t>(4 * count), 4}, rows, count);
  }
}

}  // namespace ft::kernels
