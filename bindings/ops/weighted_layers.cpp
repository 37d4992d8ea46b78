#include "op_table.h"
#include "ops/nn/convolution.h"
#include "ops/nn/linear.h"

namespace ft::bindings {
namespace {

using Name = std::optional<std::string_view>;

enum class Axes : uint8_t { kOne = 1, kTwo, kThree };

Tensor linear_op(const Tensor& x, const LayerWeight& weight, const Tensor& bias, const Tensor& residual,
                 Name activation) {
  return linear(x, weight, {bias, residual, activation});
}

// With an output padding, the convolution is the transposed one.
Tensor convolution_op(Axes axes, const Tensor& x, const LayerWeight& weight, const Tensor& bias, const Tensor& residual,
                      Name activation, const Dims& stride, const std::optional<Dims>& padding,
                      const std::optional<Dims>& end_padding, const Dims& dilation, int64_t groups,
                      const std::optional<Dims>& output_padding) {
  const ConvolutionOptions options{stride, padding, dilation, groups, end_padding};
  const Fusion fusion{bias, residual, activation};
  const auto count = static_cast<int>(axes);
  return output_padding ? transposed_convolution(count, x, weight, options, *output_padding, fusion)
                        : convolution(count, x, weight, options, fusion);
}

constexpr const char* kConvolutionParameters =
    "x weight bias? residual? activation stride padding padding dilation groups outputPadding";

const Op kOps[] = {
    {"linear", "x weight bias? residual? activation", linear_op},
    {"conv1d", kConvolutionParameters, convolution_op, Axes::kOne},
    {"conv2d", kConvolutionParameters, convolution_op, Axes::kTwo},
    {"conv3d", kConvolutionParameters, convolution_op, Axes::kThree},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
