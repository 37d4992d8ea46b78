#include "ops/nn/pooling.h"

#include "op_table.h"
#include "ops/nn/interpolate.h"
#include "ops/nn/resize.h"

namespace ft::bindings {
namespace {

std::vector<Tensor> max_pool_op(int64_t axes, const Tensor& x, const Dims& kernel, const Dims& stride,
                                const Dims& padding, const std::optional<Dims>& end_padding, const Dims& dilation,
                                bool rounds_up, bool wants_places) {
  return max_pool(static_cast<int>(axes), x, {kernel, stride, padding, end_padding, dilation, rounds_up}, wants_places);
}

Tensor average_pool_op(int64_t axes, const Tensor& x, const Dims& kernel, const Dims& stride, const Dims& padding,
                       const std::optional<Dims>& end_padding, const Dims& dilation, bool rounds_up,
                       bool counts_padding, std::optional<double> divisor) {
  if (divisor == 0) fail(ErrorCode::kArgument, "divisorOverride must not be 0");
  return average_pool(static_cast<int>(axes), x, {kernel, stride, padding, end_padding, dilation, rounds_up},
                      counts_padding, divisor);
}

Tensor adaptive_average_pool_op(int64_t axes, const Tensor& x, const Dims& size) {
  return adaptive_average_pool(static_cast<int>(axes), x, size);
}

const Op kOps[] = {
    {"maxPool", "axes x kernel stride padding padding dilation ceilMode returnIndices", max_pool_op},
    {"avgPool", "axes x kernel stride padding padding dilation ceilMode countIncludePad divisorOverride",
     average_pool_op},
    {"adaptiveAvgPool", "axes x size", adaptive_average_pool_op},
    {"interpolate", "x size scaleFactor mode alignCorners antialias", interpolate},
    {"resizeAxis", "x axis size placement radius sharpness stretch excludeOutside", resize_axis},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
