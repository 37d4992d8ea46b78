// Between floats and the integers of a model that was quantised elsewhere: value = scale * (integer - zero). Each step
// rounds where ONNX Runtime's does, since later layers amplify one rounding that goes the other way.
#pragma once

#include "kernels/gemm/epilogue.h"
#include "kernels/map/map.h"
#include "kernels/quant/quantize.h"

namespace ft::kernels {

// Kernels take an int8 with its top bit flipped, as a uint8 that is this much greater. So is each zero here.
constexpr int32_t unsigned_shift(DType dtype) { return dtype == DType::kInt8 ? 128 : 0; }

// ONNX's DynamicQuantizeLinear.
Quantization dynamic_quantization(Span span);

// The parameters of the next three kernels, which point to them.
struct alignas(double) Affine {
  DType integers;
  Quantization quantization;  // The result's, if there are two operands.
  Quantization a = {};
  Quantization b = {};
};

// Rounds half to even and saturates, to 8 or 16 bits. NaN gives the lowest integer.
MapKernel quantize_kernel(const Affine& affine);
MapKernel dequantize_kernel(const Affine& affine);
// The sum or the product of two arrays of 8-bit integers.
MapKernel combine_kernel(const Affine& affine, bool multiplies);

// sums = (sums + offset) * scale, where the sums are whole numbers under 2^24 - 256, and their addition rounds once.
void scale_sums(float* sums, size_t count, int32_t offset, float scale);

// Where the results of an integer product go.
struct IntegerOutput {
  DType dtype;  // int32 takes the sums themselves. float32 and the 8-bit dtypes take them scaled.
  void* data;
  Epilogue epilogue = {};  // For float32.
  int32_t zero = 0;        // For 8 bits.

  // The arguments are those of Epilogue::apply, for dense rows of values whose results are `stride` apart. One row
  // may already be in its place.
  void write(const void* values, size_t row, size_t column, size_t offset, size_t count, size_t rows = 1,
             size_t stride = 0) const;
};

}  // namespace ft::kernels
