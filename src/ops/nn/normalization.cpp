#include "ops/nn/normalization.h"

#include <array>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"
#include "ops/math/reductions.h"
#include "ops/nn/layer_support.h"
#include "ops/products/products.h"
#include "ops/shape/copying.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

using primitives::Normalize;
using primitives::NormKind;

Tensor normalized(const Normalize& settings, Normalize::Operands operands) {
  if (!(settings.eps >= 0)) fail(ErrorCode::kArgument, "eps must not be negative, got {}", settings.eps);
  const DType dtype = float_dtype(operands[0].dtype());
  const DType working = working_float(dtype);
  for (Tensor& each : operands) each = dense_input(each, working);
  return as_dtype(run(settings, operands, Tensor::empty(operands[0].shape(), working)), dtype);
}

void check_parameter(const char* name, const Tensor& parameter, const Dims& wanted, const Tensor& x) {
  if (parameter && parameter.shape() != wanted) {
    fail(ErrorCode::kShape, "{} must have shape {} for an input of shape {}, got {}", name, wanted, x.shape(),
         parameter.shape());
  }
}

Tensor over_last_axes(NormKind kind, const Tensor& x, const Tensor& weight, const Tensor& bias,
                      const std::optional<Dims>& normalized_shape, double eps) {
  const int count = normalized_shape ? normalized_shape->size() : weight ? weight.rank() : bias ? bias.rank() : 1;
  if (count == 0 || count > x.rank())
    fail(ErrorCode::kShape, "cannot normalise the last {} axes of an input of shape {}", count, x.shape());
  const Dims last = x.shape().sub(x.rank() - count, x.rank());
  if (normalized_shape && *normalized_shape != last)
    fail(ErrorCode::kShape, "normalizedShape {} is not the end of the input's shape {}", *normalized_shape, x.shape());
  check_parameter("weight", weight, last, x);
  check_parameter("bias", bias, last, x);
  return normalized({kind, count, eps}, {x, weight, bias});
}

// Returns the shape of a value for each channel.
Dims check_channels(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (x.rank() < 2) fail(ErrorCode::kShape, "needs an input of [batch, channels, ...], got shape {}", x.shape());
  const Dims channels{x.dim(1)};
  check_parameter("weight", weight, channels, x);
  check_parameter("bias", bias, channels, x);
  return channels;
}

Tensor over_batch(Normalize::Operands operands, double eps) {
  // With nothing after the channels, runs would have one element each: lay the batch along them instead.
  Tensor& x = operands[0];
  const Dims shape = x.shape();
  const bool is_flat = shape.sub(2, shape.size()).product() == 1;
  if (is_flat) x = transpose(reshape(x, {shape[0], shape[1], 1}));
  const Tensor result = normalized({NormKind::kBatch, 0, eps}, operands);
  return is_flat ? contiguous(reshape(transpose(result), shape)) : result;
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias,
                  const std::optional<Dims>& normalized_shape, double eps) {
  return over_last_axes(NormKind::kLayer, x, weight, bias, normalized_shape, eps);
}

Tensor rms_norm(const Tensor& x, const Tensor& weight, const std::optional<Dims>& normalized_shape,
                std::optional<double> eps) {
  const double epsilon =
      x.dtype() == DType::kFloat64 ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  return over_last_axes(NormKind::kRms, x, weight, {}, normalized_shape, eps.value_or(epsilon));
}

Tensor group_norm(const Tensor& x, int64_t groups, const Tensor& weight, const Tensor& bias, double eps) {
  const int64_t channels = check_channels(x, weight, bias)[0];
  if (groups < 1) fail(ErrorCode::kArgument, "groups must be at least 1, got {}", groups);
  if (channels % groups != 0)
    fail(ErrorCode::kShape, "cannot split the {} channels of shape {} into {} groups", channels, x.shape(), groups);
  return normalized({NormKind::kGroup, groups, eps}, {x, weight, bias});
}

Tensor batch_norm(const Tensor& x, const Tensor& mean, const Tensor& variance, const Tensor& weight, const Tensor& bias,
                  bool is_training, double momentum, double eps) {
  const Dims channels = check_channels(x, weight, bias);
  check_parameter("mean", mean, channels, x);
  check_parameter("variance", variance, channels, x);
  if (!mean != !variance || (!mean && !is_training))
    fail(ErrorCode::kArgument, "needs both a mean and a variance; only in training may both be null");
  const std::array running{mean, variance};
  if (wants_gradient(running)) fail(ErrorCode::kGrad, "the running mean and variance cannot require gradients");
  if (!is_training || x.size() == 0) return over_batch({x, weight, bias, mean, variance}, eps);

  const int64_t count = static_cast<int64_t>(x.size()) / channels[0];
  if (count == 1) fail(ErrorCode::kShape, "training needs more than one value a channel, got shape {}", x.shape());
  const Tensor moments = Tensor::empty({2, channels[0]}, working_float(x.dtype()));
  Tensor result = over_batch({x, weight, bias, {}, {}, moments}, eps);
  if (!mean) return result;

  // Neither changes unless both can.
  const auto blend = [&](const Tensor& target, int row, double factor) {
    require_floats(target.dtype(), "a running mean or variance");
    target.begin_write();
    return add(mul(dense(target, moments.dtype()), 1 - momentum), mul(select(moments, 0, row), momentum * factor));
  };
  const Tensor new_mean = blend(mean, 0, 1);
  // The running variance is the unbiased estimate.
  copy(variance, blend(variance, 1, static_cast<double>(count) / static_cast<double>(count - 1)));
  copy(mean, new_mean);
  return result;
}

Tensor normalize(const Tensor& x, double order, int64_t axis, double eps) {
  if (order != 2) {
    const Tensor wide = as_dtype(x, working_float(x.dtype()));
    return as_dtype(div(wide, clip(norm(wide, Dims{axis}, true, order), Operand(eps), {})), float_dtype(x.dtype()));
  }
  const Tensor result = normalized({NormKind::kLength, 1, eps}, {swap_axes(x, axis, -1)});
  return contiguous(swap_axes(result, axis, -1));
}

Tensor cosine_similarity(const Tensor& a, const Tensor& b, int64_t axis, double eps) {
  const Dims shape = broadcast_shapes(a.shape(), b.shape());
  const int along = normalize_axis(axis, shape.size());
  const DType dtype = float_dtype(promote(a, b));
  const DType working = working_float(dtype);
  const int64_t size = shape[along];
  // Each is measured before it is repeated along any other axis.
  const auto vectors = [&](const Tensor& x) {
    const Dims own = broadcast_shapes(x.shape(), Dims::filled(shape.size(), 1).with(along, size));
    return move_axes(broadcast_to(as_dtype(x, working), own), {along}, {-1});
  };
  // Only the smaller is written again, at a length that lets no sum of its products with the other overflow.
  const bool is_first_smaller = a.size() < b.size();
  const double length = 0.5 / std::sqrt(static_cast<double>(size + 1));
  const Tensor larger = vectors(is_first_smaller ? b : a);
  const Tensor directions =
      normalized({NormKind::kLength, 1, eps}, {vectors(is_first_smaller ? a : b), full({size}, length, working)});
  // The larger's lengths may overflow float32.
  const int last = shape.size() - 1;
  const Tensor lengths = run(primitives::Reduce{Reduction::kNorm, AxisSet{1} << last}, {larger},
                             Tensor::empty(larger.shape().sub(0, last), DType::kFloat64));
  return as_dtype(div(vecdot(larger, directions, -1), mul(binary(ElementOp::kMaximum, lengths, eps), length)), dtype);
}

}  // namespace ft
