#include "ops/fusion.h"

#include "base/error.h"
#include "core/map.h"
#include "ops/elementwise.h"
#include "ops/record.h"

namespace ft {
namespace {

struct Activation {
  ElementOp op;
  ElementParameters parameters;  // PyTorch's defaults.
};

constexpr Activation kActivations[] = {
    {ElementOp::kRelu, {}},          {ElementOp::kGelu, {}},    {ElementOp::kGeluTanh, {}},
    {ElementOp::kSilu, {}},          {ElementOp::kSigmoid, {}}, {ElementOp::kTanh, {}},
    {ElementOp::kHardswish, {}},     {ElementOp::kElu, {1}},    {ElementOp::kLeakyRelu, {0.01}},
    {ElementOp::kSoftplus, {1, 20}},
};

const Activation& find_activation(std::string_view name) {
  for (const Activation& each : kActivations) {
    if (name == info(each.op).name) return each;
  }
  fail(ErrorCode::kArgument,
       "activation must be relu, gelu, geluTanh, silu, sigmoid, tanh, hardswish, elu, leakyRelu or softplus");
}

bool reads_directly(DType stored, DType working) {
  return stored == working || (is_half(stored) && working == DType::kFloat32);
}

}  // namespace

DType Fusion::check(const Tensor& x, const Weight& weight, int64_t outputs, const Dims& result_shape) const {
  if (!weight.is_packed()) require_floats(weight.dtype(), "the weight");
  DType dtype = weight.is_quantized() ? float_dtype(x.dtype()) : promote(x.dtype(), weight.dtype());
  if (bias) {
    if (bias.shape() != Dims{outputs}) {
      fail(ErrorCode::kShape, "a weight of shape {} needs a bias of shape [{}], got {}", weight.shape(), outputs,
           bias.shape());
    }
    dtype = promote(dtype, bias.dtype());
  }
  if (residual) {
    // Only for its error.
    residual.layout().broadcast_to(result_shape);
    dtype = promote(dtype, residual.dtype());
  }
  if (activation) find_activation(*activation);
  return dtype;
}

bool Fusion::needs_separate_steps(const Tensor& x, const Weight& weight) const {
  return (residual || activation) && wants_gradient(std::array{x, weight.tensor(), bias, residual});
}

Tensor Fusion::finish_separately(const Tensor& biased) const {
  Tensor sum = residual ? add(biased, residual) : biased;
  if (!activation) return sum;
  const Activation& found = find_activation(*activation);
  return unary_with(found.op, sum, found.parameters);
}

PreparedFusion::PreparedFusion(const Fusion& fusion, Bias bias, DType working, const Dims& result_shape) {
  if (fusion.bias) {
    bias_ = dense(fusion.bias, working);
    (bias == Bias::kPerRow ? epilogue_.row_bias : epilogue_.column_bias) = bias_.data();
  }
  if (fusion.residual) {
    residual_ = dense(fusion.residual.view(fusion.residual.layout().broadcast_to(result_shape)), working);
    epilogue_.residual = residual_.data();
  }
  if (!fusion.activation) return;
  const Activation& found = find_activation(*fusion.activation);
  activation_ = kernels::element_kernel(found.op, working);
  activation_.parameters = found.parameters.data();
  epilogue_.is_relu = found.op == ElementOp::kRelu;
  if (!epilogue_.is_relu) epilogue_.activation = &activation_;
}

Tensor readable_as(const Tensor& weight, DType working) {
  return reads_directly(weight.dtype(), working) ? weight : copy_of(weight, working);
}

bool is_usable_snapshot(const Weight& weight, DType working) {
  return weight.is_packed() &&
         (weight.is_quantized() ? working == DType::kFloat32 : reads_directly(weight.dtype(), working));
}

}  // namespace ft
