#include "ops/normalization.h"

#include <algorithm>
#include <limits>

#include "base/checked.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/map.h"
#include "kernels/normalization.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/layer_support.h"
#include "ops/record.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace ft {
namespace {

using kernels::NormDivisor;

// The inputs are dense, and x is not empty.
kernels::Normalization plan(const NormInputs& inputs, const NormSettings& settings) {
  const Tensor& x = inputs.x;
  const bool has_channels = settings.kind >= NormKind::kGroup;
  const int first_run_axis = has_channels ? 2 : x.rank() - static_cast<int>(settings.count);
  const auto length = static_cast<size_t>(x.shape().sub(first_run_axis, x.rank()).product());
  kernels::Normalization job{.dtype = x.dtype(),
                             .divisor = settings.kind == NormKind::kRms      ? NormDivisor::kRootMeanSquare
                                        : settings.kind == NormKind::kLength ? NormDivisor::kLength
                                                                             : NormDivisor::kDeviation,
                             .eps = settings.eps,
                             .groups = x.size() / length,
                             .length = length,
                             .channels = has_channels ? static_cast<size_t>(x.dim(1)) : 0,
                             .x = x.data(),
                             .weight = data_or_null(inputs.weight),
                             .mean = data_or_null(inputs.mean),
                             .variance = data_or_null(inputs.variance)};
  if (settings.kind == NormKind::kGroup) {
    job.group_step = job.runs = job.channels / static_cast<size_t>(settings.count);
  } else if (settings.kind == NormKind::kBatch) {
    job.runs = static_cast<size_t>(x.dim(0));
    job.run_step = job.channels;
  }
  job.groups /= job.runs;
  return job;
}

Tensor run(const NormInputs& given, const Tensor& given_bias, const NormSettings& settings, void* moments = nullptr) {
  if (!(settings.eps >= 0)) fail(ErrorCode::kArgument, "eps must not be negative, got {}", settings.eps);
  const DType dtype = working_float(given.x.dtype());
  const NormInputs inputs{dense_input(given.x, dtype), dense_input(given.weight, dtype), dense_input(given.mean, dtype),
                          dense_input(given.variance, dtype)};
  const Tensor bias = dense_input(given_bias, dtype);
  Tensor result = Tensor::empty(inputs.x.shape(), dtype);
  if (result.size() != 0) kernels::normalize(plan(inputs, settings), data_or_null(bias), result.data(), moments);
  return as_dtype(
      record("normalization", std::move(result), {inputs.x, inputs.weight, bias, inputs.mean, inputs.variance},
             {static_cast<double>(settings.kind), static_cast<double>(settings.count), settings.eps}),
      float_dtype(given.x.dtype()));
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
  return run({x, weight, {}, {}}, bias, {kind, count, eps});
}

// Returns the shape of a value for each channel.
Dims check_channels(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (x.rank() < 2) fail(ErrorCode::kShape, "needs an input of [batch, channels, ...], got shape {}", x.shape());
  const Dims channels{x.dim(1)};
  check_parameter("weight", weight, channels, x);
  check_parameter("bias", bias, channels, x);
  return channels;
}

Tensor over_batch(NormInputs inputs, const Tensor& bias, double eps, void* moments) {
  // With nothing after the channels, runs would have one element each: lay the batch along them instead.
  const Dims shape = inputs.x.shape();
  const bool is_flat = shape.sub(2, shape.size()).product() == 1;
  if (is_flat) inputs.x = transpose(reshape(inputs.x, {shape[0], shape[1], 1}));
  const Tensor result = run(inputs, bias, {NormKind::kBatch, 0, eps}, moments);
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
  return run({x, weight, {}, {}}, bias, {NormKind::kGroup, groups, eps});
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
  if (!is_training || x.size() == 0) return over_batch({x, weight, mean, variance}, bias, eps, nullptr);

  const int64_t count = static_cast<int64_t>(x.size()) / channels[0];
  if (count == 1) fail(ErrorCode::kShape, "training needs more than one value a channel, got shape {}", x.shape());
  const Tensor moments = Tensor::empty({2, channels[0]}, working_float(x.dtype()));
  Tensor result = over_batch({x, weight, {}, {}}, bias, eps, moments.data());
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
  const Tensor result = run({swap_axes(x, axis, -1), {}, {}, {}}, {}, {NormKind::kLength, 1, eps});
  return contiguous(swap_axes(result, axis, -1));
}

Tensor cosine_similarity(const Tensor& a, const Tensor& b, int64_t axis, double eps) {
  const Dims shape = broadcast_shapes(a.shape(), b.shape());
  const int along = normalize_axis(axis, shape.size());
  const DType dtype = float_dtype(promote(a, b));
  // Each is normalised before it is repeated along any other axis.
  const auto direction = [&](const Tensor& x) {
    Dims own = Dims::filled(shape.size() - x.rank(), 1);
    own.append(x.shape());
    return normalize(broadcast_to(as_dtype(x, working_float(dtype)), own.with(along, shape[along])), 2, along, eps);
  };
  return as_dtype(sum(mul(direction(a), direction(b)), Dims{along}), dtype);
}

std::array<Tensor, 3> normalization_backward(const Tensor& gradient, const NormInputs& inputs,
                                             const NormSettings& settings) {
  // Fewer rows than this to a task would make the partial sums a large share of the memory.
  constexpr size_t kLeastRows = 16;
  const kernels::Normalization job = plan(inputs, settings);
  const bool has_channels = job.channels != 0;
  const size_t groups_per_task = std::max(kWorkPerTask / 8 / (job.runs * job.length), has_channels ? 1 : kLeastRows);
  const int64_t rows = has_channels ? inputs.x.dim(0) : static_cast<int64_t>(ceil_div(job.groups, groups_per_task));
  const Tensor parts = zeros({2, rows, static_cast<int64_t>(has_channels ? job.channels : job.length)}, job.dtype);
  const Tensor of_x = Tensor::empty(inputs.x.shape(), job.dtype);
  kernels::normalize_backward(
      job, {dense(gradient).data(), of_x.data(), parts.data(), select(parts, 0, 1).data(), groups_per_task});
  const Tensor totals = sum(parts, Dims{1});
  return {of_x, select(totals, 0, 0), select(totals, 0, 1)};
}

}  // namespace ft
