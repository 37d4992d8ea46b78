// Layers whose input and weight are both 8-bit integers already.
#include "backends/cpu/weights/integers.h"

#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/products/int8.h"
#include "backends/cpu/products/layer.h"
#include "backends/cpu/products/planes.h"
#include "backends/cpu/quantization.h"
#include "backends/cpu/support.h"
#include "core/copy.h"
#include "kernels/gemm/product.h"
#include "kernels/map/cast.h"

namespace ft::cpu {
namespace {

enum Operand : uint8_t { kX, kScale, kZero, kScales, kOffsets, kBias, kResidual, kResultZero };

// What follows the sums of either layer, in the form that kernels take, and the memory that this points to.
struct IntegerFinish {
  IntegerFinish(const IntegerOperands& operands, const IntegerWeight& weight, const Activation* activation,
                LayerEpilogue::Bias bias, const Tensor& result)
      : scales(weight.by_column(operands[kScales], DType::kFloat32)),
        offsets(weight.by_column(operands[kOffsets], DType::kInt32)),
        epilogue({Tensor(), Tensor(), operands[kBias], operands[kResidual]}, activation, bias, result),
        output{result.dtype(), result.data(), epilogue.get(),
               quantization_of({}, operands[kResultZero], result.dtype()).zero} {}

  kernels::Int8Weights completed(kernels::Int8Weights weights) const {
    weights.scales = static_cast<float*>(data_or_null(scales));
    weights.offsets = static_cast<int32_t*>(data_or_null(offsets));
    return weights;
  }

  Tensor scales;
  Tensor offsets;
  LayerEpilogue epilogue;
  kernels::IntegerOutput output;
};

// The element of a tensor of one element, or of one for each row, that belongs to a row.
Tensor of_row(const Tensor& values, size_t row) {
  if (!values || values.size() == 1) return values;
  return narrowed(reshaped(values, {static_cast<int64_t>(values.size())}), 0, static_cast<int64_t>(row), 1);
}

void convolve_in_floats(const ConvolutionJob& job, const IntegerWeight& weight, kernels::Quantization quantization,
                        const IntegerFinish& finish) {
  const kernels::Affine affine{job.x.dtype(), {1, quantization.zero}};
  const kernels::MapKernel widen = kernels::dequantize_kernel(affine);
  const size_t pixels = job.plane.pixels();
  const size_t columns = weight.group_columns();
  convolve_by_planes(job, weight.filters(), &widen, [&](void* sums, size_t output, size_t offset) {
    if (!finish.scales)
      return kernels::cast(job.result.data<int32_t>() + offset, DType::kInt32, sums, DType::kFloat32, pixels);
    const size_t column = output / job.outputs * columns + output % job.outputs;
    kernels::scale_sums(static_cast<float*>(sums), pixels, finish.offsets ? finish.offsets.data<int32_t>()[column] : 0,
                        quantization.scale * finish.scales.data<float>()[column]);
    finish.output.write(sums, output, 0, offset, pixels);
  });
}

}  // namespace

void Cpu::run(const IntegerLinear& primitive, const IntegerOperands& operands, const Tensor& result) {
  if (result.size() == 0) return;
  const Tensor& x = operands[kX];
  const IntegerWeight& weight = IntegerWeight::of(primitive.packed);
  const IntegerFinish finish(operands, weight, primitive.activation, LayerEpilogue::Bias::kPerColumn, result);
  const kernels::Int8Weights weights = finish.completed(weight.weights());
  const size_t columns = extent(result, -1);
  const size_t all_rows = result.size() / columns;
  const bool is_words = x.is_contiguous() && x.dim(-1) % 4 == 0 && x.offset() % 4 == 0;
  const Tensor words = is_words ? x : words_of(reshaped(x, {static_cast<int64_t>(all_rows), x.dim(-1), 1}));

  const auto is_by_row = [](const Tensor& values) { return values && values.size() > 1; };
  const size_t stride = is_by_row(operands[kScale]) || is_by_row(operands[kZero]) ? 1 : 0;
  const size_t count = std::max<size_t>(stride * all_rows, 1);
  const Buffer scales(uint64_t{sizeof(kernels::Quantization)} * count);
  auto* quantization = scales.data<kernels::Quantization>();
  for (size_t row = 0; row < count; ++row)
    quantization[row] = quantization_of(of_row(operands[kScale], row), of_row(operands[kZero], row), x.dtype());

  const auto groups = static_cast<size_t>(weight.shape[0]);
  const size_t rows = all_rows / groups;
  const kernels::Factor activations{words.data(), DType::kInt32, {static_cast<ptrdiff_t>(weights.depth)}, {1}};
  kernels::for_each_product(groups, kernels::product_work(rows, columns, weights.depth), [&](size_t group) {
    const size_t row = group * rows;
    kernels::multiply(kernels::Int8Product{rows, activations.from(row), x.dtype() == DType::kInt8,
                                           quantization + row * stride, stride, weights, group * weight.group_columns(),
                                           columns, finish.output, row * columns, columns});
  });
}

void Cpu::run(const IntegerConvolve& primitive, const IntegerOperands& operands, const Tensor& result) {
  if (result.size() == 0) return;
  const Tensor x = dense(operands[kX]);
  const IntegerWeight& weight = IntegerWeight::of(primitive.packed);
  const IntegerFinish finish(operands, weight, primitive.activation, LayerEpilogue::Bias::kPerRow, result);
  const ConvolutionJob job(result, x, primitive.geometry, finish.epilogue.get());
  const kernels::Quantization quantization = quantization_of(operands[kScale], operands[kZero], x.dtype());
  if (weight.filters()) return convolve_in_floats(job, weight, quantization, finish);
  const Tensor words = words_of(reshaped(x, {x.dim(0) * weight.shape[0], weight.shape[2], x.dim(2) * x.dim(3)}));
  convolve_words(job, reshaped(words, x.shape().with(1, weight.shape[0] * words.dim(1))), &quantization, 0,
                 finish.completed(weight.weights()), finish.output);
}

}  // namespace ft::cpu
