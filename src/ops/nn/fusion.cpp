#include "ops/nn/fusion.h"

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"

namespace ft {
namespace {

constexpr primitives::Activation kActivations[] = {
#define ACTIVATION(id, name, ...) {ElementOp::id, {__VA_ARGS__}},
#include "ops/nn/activations.def"
#undef ACTIVATION
};

constexpr const char* kActivationNames =
#define ACTIVATION(id, name, ...) ", " name
#include "ops/nn/activations.def"
#undef ACTIVATION
    ;

}  // namespace

const primitives::Activation* Fusion::find_activation() const {
  if (!activation) return nullptr;
  for (const primitives::Activation& each : kActivations) {
    if (*activation == info(each.op).name) return &each;
  }
  // Past the first separator.
  fail(ErrorCode::kArgument, "activation must be one of {}", kActivationNames + 2);
}

DType Fusion::check(const Tensor& x, const LayerWeight& weight, int64_t outputs, const Dims& result_shape) const {
  DType dtype{};
  if (weight.packed) {
    const EncodingInfo& encoding = info(weight.packed.encoding());
    // A layer quantises its input to meet any other weight, which then has no say in the dtype of the result.
    dtype = encoding.family == Family::kFloats ? promote(x.dtype(), encoding.values) : float_dtype(x.dtype());
  } else {
    require_floats(weight.plain.dtype(), "the weight");
    dtype = promote(x.dtype(), weight.plain.dtype());
  }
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
  require_ordered(dtype);
  find_activation();
  return dtype;
}

bool Fusion::needs_separate_steps(const Tensor& x, const LayerWeight& weight) const {
  return (residual || activation) && wants_gradient(std::array{x, weight.plain, bias, residual});
}

Tensor Fusion::finish_separately(const Tensor& biased) const {
  Tensor sum = residual ? add(biased, residual) : biased;
  const primitives::Activation* found = find_activation();
  return found == nullptr ? sum : unary_with(found->op, sum, found->parameters);
}

}  // namespace ft
