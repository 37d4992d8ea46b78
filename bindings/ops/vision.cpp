#include "op_table.h"
#include "ops/nn/boxes.h"
#include "ops/nn/sampling.h"

namespace ft::bindings {
namespace {

using Mode = RegionPooling::Mode;

// The filter and the padding come as their places in their enums.
Tensor grid_sample_op(const Tensor& x, const Tensor& grid, int64_t filter, int64_t outside, bool aligns_corners) {
  return grid_sample(x, grid,
                     {static_cast<GridSampling::Filter>(filter), static_cast<GridSampling::Outside>(outside),
                      aligns_corners ? GridSampling::Units::kCentres : GridSampling::Units::kEdges});
}

Tensor pool_regions_op(Mode mode, const Tensor& x, const Tensor& regions, const Dims& size, double scale,
                       int64_t samples, bool is_aligned) {
  return pool_regions(x, regions, size, {mode, is_aligned, samples < 0 ? 0 : samples, scale});
}

Tensor deformable_convolution_op(const Tensor& x, const Tensor& offsets, const Tensor& weight, const Tensor& bias,
                                 const Tensor& mask, const Dims& stride, const Dims& padding,
                                 const std::optional<Dims>& end_padding, const Dims& dilation, int64_t groups) {
  return deformable_convolution(x, offsets, weight, bias, mask, {stride, padding, dilation, groups, end_padding});
}

constexpr const char* kRegionParameters = "x boxes outputSize spatialScale samplingRatio aligned";

const Op kOps[] = {
    {"gridSample", "x grid mode paddingMode alignCorners", grid_sample_op},
    {"affineGrid", "theta size alignCorners", affine_grid},
    {"roiAlign", kRegionParameters, pool_regions_op, Mode::kAverage},
    {"roiAlignMax", kRegionParameters, pool_regions_op, Mode::kLargestTerm},
    {"roiPool", kRegionParameters, pool_regions_op, Mode::kLargestPixel},
    {"deformConv2d", "x offset weight bias? mask? stride padding padding dilation groups", deformable_convolution_op},
    {"boxIou", "boxes1 boxes2", box_iou},
    {"nms", "boxes scores idxs iouThreshold limit", suppress_boxes},
};
const OpFamily kFamily(kOps);

}  // namespace
}  // namespace ft::bindings
