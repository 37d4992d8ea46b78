#include "op_table.h"
#include "ops/convolution.h"
#include "ops/linear.h"

namespace ft::bindings {
namespace {

using Name = std::optional<std::string_view>;

enum class Axes : uint8_t { kOne = 1, kTwo };

Tensor linear_op(const Tensor& x, const Weight& weight, const Tensor& bias, const Tensor& residual, Name activation) {
  return linear(x, weight, {bias, residual, activation});
}

// With an output padding, the convolution is the transposed one.
Tensor convolution_op(Axes axes, const Tensor& x, const Weight& weight, const Tensor& bias, const Tensor& residual,
                      Name activation, const Dims& stride, const std::optional<Dims>& padding, const Dims& dilation,
                      int64_t groups, const std::optional<Dims>& output_padding) {
  const ConvolutionOptions options{stride, padding, dilation, groups};
  const Fusion fusion{bias, residual, activation};
  const auto count = static_cast<int>(axes);
  return output_padding ? transposed_convolution(count, x, weight, options, *output_padding, fusion)
                        : convolution(count, x, weight, options, fusion);
}

constexpr const char* kConvolutionParameters =
    "x weight bias? residual? activation stride padding dilation groups outputPadding";

const Op kOps[] = {
    {"pack", "weight quantizes", pack},
    {"linear", "x weight bias? residual? activation", linear_op},
    {"conv1d", kConvolutionParameters, convolution_op, Axes::kOne},
    {"conv2d", kConvolutionParameters, convolution_op, Axes::kTwo},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
