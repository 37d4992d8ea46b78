#include "ops/nn/quantized.h"

#include <algorithm>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

using namespace primitives;

void require_integers(const Tensor& x, size_t most_bytes = 1) {
  if (!x || !is_integer(x.dtype()) || width_of(x.dtype()) > most_bytes || x.dtype() == DType::kUint32) {
    fail(ErrorCode::kDtype, "needs quantised integers of up to {} bits, got {}", 8 * most_bytes,
         x ? MessagePart(x.dtype()) : MessagePart("nothing"));
  }
}

// Either may be none, or have one element or `count`.
void check_quantization(const Tensor& scale, const Tensor& zero, DType integers, int64_t count = 1) {
  if (scale) require_floats(scale.dtype(), "a scale");
  if (zero && zero.dtype() != integers)
    fail(ErrorCode::kDtype, "needs a zero point or an offset of {}, got {}", integers, zero.dtype());
  for (const Tensor* each : {&scale, &zero}) {
    if (*each && each->size() != 1 && each->shape().product() != count)
      fail(ErrorCode::kShape, "a scale, zero point or offset of shape {} does not suit {} values", each->shape(),
           count);
  }
}

Tensors<8> all_eight(std::span<const Tensor> given) {
  Tensors<8> operands;
  std::copy_n(given.begin(), std::min(given.size(), operands.size()), operands.begin());
  require_integers(operands[0]);
  return operands;
}

// The operands of either layer, checked.
struct IntegerLayer {
  IntegerLayer(std::span<const Tensor> given, const Weight& weight, std::optional<std::string_view> activation)
      : operands(all_eight(given)), fusion{operands[5], operands[6], activation} {
    if (weight.encoding() != Encoding::kIntegers) fail(ErrorCode::kArgument, "needs a weight of packed integers");
  }

  // `run_as` computes the result, of that shape, with a dtype and an activation.
  Tensor finish(const Weight& weight, int64_t rows, int64_t outputs, const Dims& shape,
                FunctionRef<Tensor(DType, const Activation*)> run_as) {
    auto& [x, scale, zero, scales, offsets, bias, residual, result_zero] = operands;
    check_quantization(scale, zero, x.dtype(), rows);
    check_quantization(scales, offsets, DType::kInt32, weight.shape()[0] * weight.shape()[1]);
    if (result_zero) {
      require_integers(result_zero);
      check_quantization({}, result_zero, result_zero.dtype());
    }
    const bool is_fused = bias || residual || fusion.activation;
    if (scales ? result_zero && is_fused : scale || offsets || result_zero || is_fused)
      fail(ErrorCode::kArgument, "the result's dtype does not take these operands");
    if (fusion.check(x, weight, outputs, shape) != DType::kFloat32)
      fail(ErrorCode::kDtype, "the bias and the residual must be float32");
    if (wants_gradient(std::array{residual})) {
      residual = {};
      return fusion.finish_separately(run_as(DType::kFloat32, nullptr));
    }
    return run_as(!scales       ? DType::kInt32
                  : result_zero ? result_zero.dtype()
                                : DType::kFloat32,
                  fusion.find_activation());
  }

  IntegerOperands operands;
  Fusion fusion;
};

}  // namespace

Tensor quantize(const Tensor& x, const Tensor& scale, const Tensor& zero) {
  require_reals(x.dtype());
  require_integers(zero, 2);
  check_quantization(scale, zero, zero.dtype());
  return run(Quantize{false}, {x, scale, zero}, Tensor::empty(x.shape(), zero.dtype()));
}

std::vector<Tensor> quantize_dynamically(const Tensor& x) {
  require_floats(x.dtype(), "the input");
  const Tensor scale = Tensor::empty({}, DType::kFloat32);
  const Tensor zero = Tensor::empty({}, DType::kUint8);
  return {run(Quantize{true}, {x, scale, zero}, Tensor::empty(x.shape(), DType::kUint8)), scale, zero};
}

Tensor dequantize(const Tensor& x, const Tensor& scale, const Tensor& zero) {
  require_integers(x, 4);
  check_quantization(scale, zero, x.dtype());
  return run(Dequantize{}, {x, scale, zero}, Tensor::empty(x.shape(), DType::kFloat32));
}

Tensor combine_quantized(std::span<const Tensor> given, bool multiplies) {
  const Tensors<8> operands = all_eight(given);
  const Tensor& a = operands[0];
  const Tensor& b = operands[3];
  require_integers(b);
  if (a.dtype() != b.dtype())
    fail(ErrorCode::kDtype, "needs operands of one dtype, got {} and {}", a.dtype(), b.dtype());
  for (const size_t scale : {1, 4, 6}) check_quantization(operands[scale], operands[scale + 1], a.dtype());
  return run(CombineQuantized{multiplies}, operands, Tensor::empty(broadcast_shapes(a.shape(), b.shape()), a.dtype()));
}

Weight pack_integers(const Tensor& values, const Tensor& zeros) {
  require_integers(values);
  if (values.rank() < 3 || values.rank() > 5)
    fail(ErrorCode::kShape, "needs groups of weights with up to two kernel sizes, got shape {}", values.shape());
  check_quantization({}, zeros, values.dtype(), values.dim(0) * values.dim(1));
  return backend_of(values).pack_integers(values, zeros);
}

Tensor integer_linear(std::span<const Tensor> operands, const Weight& weight,
                      std::optional<std::string_view> activation) {
  IntegerLayer layer(operands, weight, activation);
  const Tensor& x = operands[0];
  const Dims& sizes = weight.shape();
  const int last = x.rank() - 1;
  if (sizes.size() != 3 || last < 0 || x.dim(last) != sizes[2] ||
      (sizes[0] != 1 && (last != 2 || x.dim(0) != sizes[0])))
    fail(ErrorCode::kShape, "cannot multiply shape {} by weights of shape {}", x.shape(), sizes);
  const Dims shape = x.shape().with(last, sizes[1]);
  return layer.finish(weight, shape.sub(0, last).product(), sizes[1], shape, [&](DType dtype, const Activation* found) {
    return run(IntegerLinear{weight, found}, layer.operands, Tensor::empty(shape, dtype));
  });
}

Tensor integer_convolution(std::span<const Tensor> operands, const Weight& weight,
                           std::optional<std::string_view> activation, const Dims& stride, const Dims& padding,
                           const Dims& end_padding, const Dims& dilation) {
  IntegerLayer layer(operands, weight, activation);
  const Dims& sizes = weight.shape();
  const int axes = std::max(sizes.size() - 3, 1);
  const int64_t outputs = sizes[0] * sizes[1];
  const ConvolutionPlan plan = plan_convolution(axes, operands[0], sizes.sub(1, sizes.size()).with(0, outputs),
                                                {stride, padding, dilation, sizes[0], end_padding});
  return layer.finish(weight, 1, outputs, plan.shape, [&](DType dtype, const Activation* found) {
    Tensor& residual = layer.operands[6];
    if (residual) residual = with_rank_4(broadcast_to(residual, plan.shape), axes);
    layer.operands[0] = with_rank_4(operands[0], axes);
    return reshape(run(IntegerConvolve{plan.geometry, weight, found}, layer.operands,
                       Tensor::empty(rank_4_shape(plan.shape, axes), dtype)),
                   plan.shape);
  });
}

}  // namespace ft
