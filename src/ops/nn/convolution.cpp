#include "ops/nn/convolution.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "ops/common/run.h"
#include "ops/math/elementwise.h"
#include "ops/nn/layer_support.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

using primitives::Convolution;

// Keeps every product of an option and a size well within 64 bits.
constexpr int64_t kLargestOption = 1 << 28;
constexpr Window kNoAxis{1, 1, 1, 1, 1, 0};

// One axis of the operands, with its options checked.
struct Axis {
  Axis(int axes, int axis, const Tensor& x, const Dims& weight, const ConvolutionOptions& options)
      : size(x.dim(axis - axes)),
        taps(weight[2 + axis]),
        stride(per_axis(options.stride, axes, 1, "stride", kLargestOption)[axis]),
        dilation(per_axis(options.dilation, axes, 1, "dilation", kLargestOption)[axis]),
        reach((taps - 1) * dilation),
        padding(options.padding ? per_axis(*options.padding, axes, 0, "padding", kLargestOption)[axis] : reach / 2) {
    if (taps < 1) fail(ErrorCode::kShape, "the weight of shape {} has an empty kernel", weight);
  }

  Window window(int64_t input, int64_t output) const {
    element_count({std::max(input, output)});
    return {static_cast<size_t>(input),  static_cast<size_t>(output),   static_cast<size_t>(taps),
            static_cast<size_t>(stride), static_cast<size_t>(dilation), padding};
  }

  int64_t size;
  int64_t taps;
  int64_t stride;
  int64_t dilation;
  int64_t reach;
  int64_t padding;
};

void check_operands(int axes, const Tensor& x, const Dims& weight, int64_t groups, bool is_transposed) {
  if (weight.size() != axes + 2)
    fail(ErrorCode::kShape, "the weight must have {} axes, got shape {}", axes + 2, weight);
  if (x.rank() != axes + 1 && x.rank() != axes + 2) {
    fail(ErrorCode::kShape, "the input must have shape [batch, channels, {}], with or without the batch; got {}",
         axes == 1 ? "length" : "height, width", x.shape());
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

Dims rank_4_shape(const Dims& shape, int axes) {
  const int rank = shape.size();
  return {rank == axes + 2 ? shape[0] : 1, shape[rank - axes - 1], axes == 2 ? shape[rank - 2] : 1, shape.back()};
}

Tensor with_rank_4(const Tensor& x, int axes) { return x.rank() == 4 ? x : reshape(x, rank_4_shape(x.shape(), axes)); }

Tensor with_shape(const Tensor& result, const Dims& shape) {
  return shape.size() == 4 ? result : reshape(result, shape);
}

}  // namespace

Tensor convolution(int axes, const Tensor& x, const LayerWeight& weight, const ConvolutionOptions& options,
                   const Fusion& fusion) {
  const Dims& sizes = weight.shape();
  check_operands(axes, x, sizes, options.groups, false);
  Convolution geometry{kNoAxis, kNoAxis, options.groups};
  Dims shape = x.shape().with(x.rank() - axes - 1, sizes[0]);
  for (int index = 0; index < axes; ++index) {
    const Axis axis(axes, index, x, sizes, options);
    if (!options.padding && axis.stride != 1)
      fail(ErrorCode::kArgument, "padding 'same' needs a stride of 1, got {}", axis.stride);
    const int64_t padded = axis.size + (options.padding ? 2 * axis.padding : axis.reach);
    if (padded <= axis.reach) {
      fail(ErrorCode::kShape, "the kernel of weight {} spans {}, more than the {} of input {} with its padding", sizes,
           axis.reach + 1, padded, x.shape());
    }
    const int64_t output = (padded - axis.reach - 1) / axis.stride + 1;
    (index + 1 < axes ? geometry.y : geometry.x) = axis.window(axis.size, output);
    shape[shape.size() - axes + index] = output;
  }
  const DType dtype = fusion.check(x, weight, sizes[0], shape);
  if (fusion.needs_separate_steps(x, weight))
    return fusion.finish_separately(convolution(axes, x, weight, options, fusion.bias_only()));
  Tensor residual = fusion.residual;
  if (residual && shape.size() != 4) residual = with_rank_4(broadcast_to(residual, shape), axes);
  return with_shape(
      run(primitives::Convolve{geometry, weight.packed, fusion.find_activation()},
          {with_rank_4(x, axes), weight.plain, fusion.bias, residual}, Tensor::empty(rank_4_shape(shape, axes), dtype)),
      shape);
}

Tensor transposed_convolution(int axes, const Tensor& x, const LayerWeight& weight, const ConvolutionOptions& options,
                              const Dims& output_padding, const Fusion& fusion) {
  const Dims& sizes = weight.shape();
  check_operands(axes, x, sizes, options.groups, true);
  if (!options.padding) fail(ErrorCode::kArgument, "padding must be a number or one for each axis, got 'same'");
  Convolution geometry{kNoAxis, kNoAxis, options.groups};
  const int64_t outputs = sizes[1] * options.groups;
  Dims shape = x.shape().with(x.rank() - axes - 1, outputs);
  for (int index = 0; index < axes; ++index) {
    const Axis axis(axes, index, x, sizes, options);
    const int64_t extra = per_axis(output_padding, axes, 0, "outputPadding", kLargestOption)[index];
    if (extra >= std::max(axis.stride, axis.dilation)) {
      fail(ErrorCode::kArgument, "outputPadding must be less than the stride {} or the dilation {}, got {}",
           axis.stride, axis.dilation, extra);
    }
    const int64_t output = (axis.size - 1) * axis.stride - 2 * axis.padding + axis.reach + extra + 1;
    if (axis.size < 1 || output < 1)
      fail(ErrorCode::kShape, "input {} and weight {} leave no output with padding {}", x.shape(), sizes, axis.padding);
    (index + 1 < axes ? geometry.y : geometry.x) = axis.window(output, axis.size);
    shape[shape.size() - axes + index] = output;
  }
  const DType dtype = fusion.check(x, weight, outputs, shape);
  Tensor result =
      run(primitives::ConvolveTransposed{geometry}, {with_rank_4(x, axes), with_rank_4(weight.values(), axes)},
          Tensor::empty(rank_4_shape(shape, axes), dtype));
  if (fusion.bias) result = add(result, reshape(fusion.bias, {outputs, 1, 1}));
  return fusion.finish_separately(with_shape(result, shape));
}

}  // namespace ft
