#include "ops/nn/convolution.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"
#include "ops/nn/layer_support.h"
#include "ops/nn/volumes.h"
#include "ops/shape/copying.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

// Keeps every product of an option and a size well within 64 bits.
constexpr int64_t kLargestOption = 1 << 28;
constexpr Window kNoAxis{1, 1, 1, 1, 1, 0};

// One axis of the operands, with its options checked.
struct Axis : PoolAxis {
  Axis(int axes, int axis, const Tensor& x, const Dims& weight, const ConvolutionOptions& options)
      : PoolAxis{.inputs = x.dim(axis - axes),
                 .kernel = weight[2 + axis],
                 .stride = per_axis(options.stride, axes, 1, "stride", kLargestOption)[axis],
                 .dilation = per_axis(options.dilation, axes, 1, "dilation", kLargestOption)[axis]},
        reach((kernel - 1) * dilation) {
    padding = options.padding ? per_axis(*options.padding, axes, 0, "padding", kLargestOption)[axis] : reach / 2;
    end_padding = options.padding ? padding : reach - padding;
    if (options.end_padding) end_padding = per_axis(*options.end_padding, axes, 0, "padding", kLargestOption)[axis];
    if (kernel < 1) fail(ErrorCode::kShape, "the weight of shape {} has an empty kernel", weight);
  }

  Window window(int64_t input, int64_t output) const {
    element_count({std::max(input, output)});
    return {static_cast<size_t>(input),  static_cast<size_t>(output),   static_cast<size_t>(kernel),
            static_cast<size_t>(stride), static_cast<size_t>(dilation), padding};
  }

  int64_t reach;
  int64_t end_padding;
};

void check_operands(int axes, const Tensor& x, const Dims& weight, int64_t groups, bool is_transposed) {
  if (weight.size() != axes + 2)
    fail(ErrorCode::kShape, "the weight must have {} axes, got shape {}", axes + 2, weight);
  if (x.rank() != axes + 1 && x.rank() != axes + 2) {
    fail(ErrorCode::kShape, "the input must have shape [batch, channels, {}], with or without the batch; got {}",
         spatial_axis_names(axes), x.shape());
  }
  if (groups < 1 || groups > kLargestOption)
    fail(ErrorCode::kArgument, "groups must be from 1 to {}, got {}", kLargestOption, groups);
  if (weight[0] % groups != 0)
    fail(ErrorCode::kShape, "the first axis of the weight of shape {} does not divide into {} groups", weight, groups);
  const int64_t channels = is_transposed ? weight[0] : weight[1] * groups;
  if (x.dim(-axes - 1) != channels) {
    fail(ErrorCode::kShape, "a weight of shape {} with groups = {} needs {} input channels, got shape {}", weight,
         groups, channels, x.shape());
  }
}

Window& window_of(ConvolutionPlan& plan, int axes_after) {
  return axes_after == 0 ? plan.geometry.x : axes_after == 1 ? plan.geometry.y : plan.depth;
}

ConvolutionPlan plan_transposed(int axes, const Tensor& x, const Dims& weight, const ConvolutionOptions& options,
                                const Dims& output_padding) {
  check_operands(axes, x, weight, options.groups, true);
  if (!options.padding) fail(ErrorCode::kArgument, "padding must be a number or one for each axis, got 'same'");
  ConvolutionPlan plan{
      {kNoAxis, kNoAxis, options.groups}, kNoAxis, x.shape().with(x.rank() - axes - 1, weight[1] * options.groups)};
  for (int index = 0; index < axes; ++index) {
    const Axis axis(axes, index, x, weight, options);
    const int64_t extra = per_axis(output_padding, axes, 0, "outputPadding", kLargestOption)[index];
    if (extra >= std::max(axis.stride, axis.dilation)) {
      fail(ErrorCode::kArgument, "outputPadding must be less than the stride {} or the dilation {}, got {}",
           axis.stride, axis.dilation, extra);
    }
    const int64_t output = (axis.inputs - 1) * axis.stride - axis.padding - axis.end_padding + axis.reach + extra + 1;
    if (axis.inputs < 1 || output < 1) {
      fail(ErrorCode::kShape, "input {} and weight {} leave no output with padding {}", x.shape(), weight,
           axis.padding);
    }
    window_of(plan, axes - 1 - index) = axis.window(output, axis.inputs);
    plan.shape[x.rank() - axes + index] = output;
  }
  element_count(plan.shape);
  return plan;
}

Tensor with_shape(const Tensor& result, const Dims& shape) {
  return shape.size() == 4 ? result : reshape(result, shape);
}

// Room for what the primitives make of `slices`, when the result's last axes are those of `shape`.
Tensor room_for_slices(const Tensor& slices, int64_t channels, const Dims& shape, DType dtype) {
  return Tensor::empty({slices.dim(0), channels, shape[shape.size() - 2], shape.back()}, dtype);
}

}  // namespace

Dims rank_4_shape(const Dims& shape, int axes) {
  const int rank = shape.size();
  return {rank == axes + 2 ? shape[0] : 1, shape[rank - axes - 1], axes == 2 ? shape[rank - 2] : 1, shape.back()};
}

Tensor with_rank_4(const Tensor& x, int axes) { return x.rank() == 4 ? x : reshape(x, rank_4_shape(x.shape(), axes)); }

ConvolutionPlan plan_convolution(int axes, const Tensor& x, const Dims& weight, const ConvolutionOptions& options,
                                 Tensor* read_part) {
  check_operands(axes, x, weight, options.groups, false);
  ConvolutionPlan plan{{kNoAxis, kNoAxis, options.groups}, kNoAxis, x.shape().with(x.rank() - axes - 1, weight[0])};
  for (int index = 0; index < axes; ++index) {
    Axis axis(axes, index, x, weight, options);
    if (!options.padding && axis.stride != 1)
      fail(ErrorCode::kArgument, "padding 'same' needs a stride of 1, got {}", axis.stride);
    const int64_t padded = axis.inputs + axis.padding + axis.end_padding;
    if (padded <= axis.reach) {
      fail(ErrorCode::kShape, "the kernel of weight {} spans {}, more than the {} of input {} with its padding", weight,
           axis.reach + 1, padded, x.shape());
    }
    axis.outputs = (padded - axis.reach - 1) / axis.stride + 1;
    if (read_part != nullptr) drop_unread(*read_part, index - axes, axis);
    window_of(plan, axes - 1 - index) = axis.window(axis.inputs, axis.outputs);
    plan.shape[x.rank() - axes + index] = axis.outputs;
  }
  element_count(plan.shape);
  return plan;
}

Tensor convolution(int axes, const Tensor& x, const LayerWeight& weight, const ConvolutionOptions& options,
                   const Fusion& fusion) {
  const Dims sizes = weight.shape();
  // The primitive skips inputs at no cost, but those of another dtype are converted first, and volumes unfolded.
  const bool is_copied = axes == 3 || (x.dtype() != DType::kFloat32 && x.dtype() != DType::kFloat64);
  Tensor input = x;
  const auto [geometry, depth, shape] = plan_convolution(axes, x, sizes, options, is_copied ? &input : nullptr);
  const DType dtype = fusion.check(x, weight, sizes[0], shape);
  if (fusion.needs_separate_steps(x, weight))
    return fusion.finish_separately(convolution(axes, x, weight, options, fusion.bias_only()));
  const primitives::Convolve primitive{geometry, weight.packed, fusion.find_activation()};
  Tensor residual = fusion.residual;
  if (axes == 3) {
    if (residual) residual = to_slices(broadcast_to(residual, shape));
    const Tensor slices = unfold_depth(input, depth);
    const Tensor filters = weight.plain ? merge_depth_taps(weight.plain) : Tensor();
    return from_slices(
        run(primitive, {slices, filters, fusion.bias, residual}, room_for_slices(slices, sizes[0], shape, dtype)),
        shape);
  }
  if (residual && shape.size() != 4) residual = with_rank_4(broadcast_to(residual, shape), axes);
  return with_shape(run(primitive, {with_rank_4(input, axes), weight.plain, fusion.bias, residual},
                        Tensor::empty(rank_4_shape(shape, axes), dtype)),
                    shape);
}

Tensor transposed_convolution(int axes, const Tensor& x, const LayerWeight& weight, const ConvolutionOptions& options,
                              const Dims& output_padding, const Fusion& fusion) {
  const auto [geometry, depth, shape] = plan_transposed(axes, x, weight.shape(), options, output_padding);
  const int64_t outputs = shape[x.rank() - axes - 1];
  const DType dtype = fusion.check(x, weight, outputs, shape);
  const primitives::ConvolveTransposed primitive{geometry};
  Tensor result;
  if (axes == 3) {
    const Tensor slices = to_slices(x);
    const Tensor filters = merge_depth_taps(weight.values());
    result = room_for_slices(slices, filters.dim(1) * options.groups, shape, working_float(dtype));
    result = as_dtype(fold_depth(run(primitive, {slices, filters}, result), depth, shape), dtype);
  } else {
    result = with_shape(run(primitive, {with_rank_4(x, axes), with_rank_4(weight.values(), axes)},
                            Tensor::empty(rank_4_shape(shape, axes), dtype)),
                        shape);
  }
  if (fusion.bias) result = add(result, reshape(fusion.bias, Dims::filled(axes + 1, 1).with(0, outputs)));
  return fusion.finish_separately(result);
}

}  // namespace ft
