#include "ops/linear.h"

#include "base/error.h"
#include "base/parallel.h"
#include "core/map.h"
#include "kernels/gemm/product.h"
#include "ops/operand.h"
#include "ops/record.h"
#include "ops/views.h"

namespace ft {
namespace {

// Each row gets its own scale, so one large activation costs only that row its precision.
void multiply_quantized(const Tensor& result, const Tensor& rows, const kernels::Int8Weights& weights,
                        const kernels::Epilogue& epilogue) {
  const auto count = static_cast<size_t>(rows.dim(0));
  const auto length = static_cast<size_t>(rows.dim(1));
  const Buffer words(uint64_t{4} * count * weights.depth);
  const Buffer scales(uint64_t{sizeof(kernels::Quantization)} * count);
  auto* quantization = scales.data<kernels::Quantization>();
  parallel_ranges(count, 2 * length, [&](size_t first, size_t last) {
    for (size_t row = first; row < last; ++row) {
      const float* values = rows.data<float>() + row * length;
      quantization[row] = kernels::choose_quantization(values, length);
      kernels::quantize_run(words.data<uint32_t>() + row * weights.depth, values, length, quantization[row]);
    }
  });
  const kernels::Factor activations{words.data(), DType::kInt32, {static_cast<ptrdiff_t>(weights.depth)}, {1}};
  kernels::multiply(kernels::Int8Product{count, activations, quantization, 1, weights, result.data<float>(),
                                         weights.columns, epilogue});
}

Tensor compute(const Tensor& x, const Weight& weight, const Fusion& fusion, const Dims& shape, DType dtype) {
  const NoGrad no_grad;
  const DType working = working_float(dtype);
  const Tensor result = Tensor::empty(shape, working);
  if (result.size() == 0) return dense(result, dtype);
  const PreparedFusion prepared(fusion, PreparedFusion::Bias::kPerColumn, working, shape);
  const auto columns = static_cast<size_t>(shape.back());
  const size_t count = result.size() / columns;
  const Tensor rows = reshape(readable_as(x, working), {static_cast<int64_t>(count), x.dim(-1)});
  const bool uses_snapshot = is_usable_snapshot(weight, working);
  if (uses_snapshot && weight.is_quantized()) {
    multiply_quantized(result, dense(rows, working), weight.quantized(), prepared.epilogue());
  } else {
    const Tensor matrix = uses_snapshot ? Tensor() : readable_as(weight.unpacked(), working);
    kernels::multiply({working, count, columns, static_cast<size_t>(x.dim(-1)), factor_of(rows),
                       uses_snapshot ? weight.panels() : factor_of(matrix), result.data(),
                       static_cast<ptrdiff_t>(columns), false, prepared.epilogue()});
  }
  return dense(result, dtype);
}

}  // namespace

Tensor linear(const Tensor& x, const Weight& weight, const Fusion& fusion) {
  const Dims& sizes = weight.shape();
  if (sizes.size() != 2) fail(ErrorCode::kShape, "the weight must have shape [out, in], got {}", sizes);
  if (x.rank() == 0 || x.dim(-1) != sizes[1]) {
    fail(ErrorCode::kShape, "a weight of shape {} needs an input whose last axis is {}, got shape {}", sizes, sizes[1],
         x.shape());
  }
  const Dims shape = x.shape().with(x.rank() - 1, sizes[0]);
  const DType dtype = fusion.check(x, weight, sizes[0], shape);
  if (fusion.needs_separate_steps(x, weight)) return fusion.finish_separately(linear(x, weight, fusion.bias_only()));
  return record("linear", compute(x, weight, fusion, shape, dtype), {x, weight.tensor(), fusion.bias},
                {weight.is_packed() ? 1.0 : 0.0});
}

}  // namespace ft
