#include "ops/nn/sampling.h"

#include "base/error.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"
#include "ops/nn/layer_support.h"
#include "ops/products/matmul.h"
#include "ops/shape/copying.h"
#include "ops/shape/joining.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

// Each sample has a cost, however small the image.
constexpr int64_t kMostSamples = 1024;

Tensor with_channels_last(const Tensor& x) {
  if (x.shape().sub(2, x.rank()).product() == 0) fail(ErrorCode::kShape, "images of shape {} are empty", x.shape());
  return dense_input(move_axes(x, {1}, {-1}), working_float(x.dtype()));
}

Tensor with_channels_second(const Tensor& pixels, DType input_dtype) {
  return dense_input(move_axes(pixels, {-1}, {1}), float_dtype(input_dtype));
}

// [taps, pixels, 2] of where each tap of each output lies in the input, across and then down.
Tensor tap_places(const primitives::Convolution& geometry, int64_t taps, int64_t pixels) {
  const auto place = [](const Window& axis, int64_t output, int64_t tap) {
    return static_cast<double>(output * static_cast<int64_t>(axis.stride) + tap * static_cast<int64_t>(axis.dilation) -
                               axis.padding);
  };
  const auto columns = static_cast<int64_t>(geometry.x.output);
  const auto width = static_cast<int64_t>(geometry.x.taps);
  return from_host({taps, pixels, 2}, DType::kFloat64, [&](void* table) {
    auto* next = static_cast<double*>(table);
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t pixel = 0; pixel < pixels; ++pixel) {
        *next++ = place(geometry.x, pixel % columns, tap % width);
        *next++ = place(geometry.y, pixel / columns, tap / width);
      }
    }
  });
}

}  // namespace

Tensor grid_sample(const Tensor& x, const Tensor& grid, GridSampling method) {
  const int axes = x.rank() - 2;
  if (axes < 1 || axes > 3 || grid.rank() != x.rank() || grid.dim(0) != x.dim(0) || grid.dim(-1) != axes) {
    fail(ErrorCode::kShape,
         "needs an input of [batch, channels, ...] with 1 to 3 more axes, and a grid of the same rank, [batch, ..., "
         "that many]; got {} and {}",
         x.shape(), grid.shape());
  }
  const Tensor images = with_channels_last(x);
  const Dims flat{x.dim(0), grid.shape().sub(1, axes + 1).product(), axes};
  const Tensor pixels = run(primitives::Sample{method}, {images, reshape(dense_input(grid, DType::kFloat64), flat)},
                            Tensor::empty(flat.with(2, x.dim(1)), images.dtype()));
  return with_channels_second(reshape(pixels, grid.shape().with(axes + 1, x.dim(1))), x.dtype());
}

Tensor affine_grid(const Tensor& theta, const Dims& size, bool aligns_corners) {
  const int axes = size.size() - 2;
  if ((axes != 2 && axes != 3) || theta.shape() != Dims{size[0], axes, axes + 1}) {
    fail(ErrorCode::kShape, "needs a theta of [batch, 2, 3] and 4 sizes, or of [batch, 3, 4] and 5; got {} and {}",
         theta.shape(), size);
  }
  const DType dtype = working_float(theta.dtype());
  Dims shape = per_axis(size.sub(2, axes + 2), axes, 1, "size");
  std::vector<Tensor> coordinates(static_cast<size_t>(axes) + 1, full(shape, 1, dtype));
  for (int axis = 0; axis < axes; ++axis) {
    const int64_t count = shape[axis];
    const double end = aligns_corners && count > 1 ? 1 : 1 - 1 / static_cast<double>(count);
    coordinates[static_cast<size_t>(axes - 1 - axis)] =
        broadcast_to(reshape(linspace(-end, end, count, true, dtype), Dims::filled(axes, 1).with(axis, count)), shape);
  }
  const Tensor points = matmul(reshape(stack(coordinates, -1), {-1, axes + 1}), swap_axes(theta, 1, 2));
  shape.insert(0, size[0]);
  shape.push_back(axes);
  return as_dtype(reshape(points, shape), float_dtype(theta.dtype()));
}

Tensor pool_regions(const Tensor& x, const Tensor& regions, const Dims& size, const RegionPooling& method) {
  if (x.rank() != 4 || regions.rank() != 2 || regions.dim(1) != 5) {
    fail(ErrorCode::kShape, "needs an input of [batch, channels, height, width] and boxes of [count, 5], got {} and {}",
         x.shape(), regions.shape());
  }
  per_axis({method.samples}, 1, 0, "samplingRatio", kMostSamples);
  const Dims bins = per_axis(size, 2, 1, "outputSize");
  const Tensor boxes = dense_input(regions.detached(), DType::kFloat64);
  const Tensor owners = select(boxes, 1, 0);
  require(binary(ElementOp::kLogicalAnd, binary(ElementOp::kGe, owners, 0.0),
                 binary(ElementOp::kLt, owners, static_cast<double>(x.dim(0)))),
          {ErrorCode::kIndex, "a box names an image that is not in the batch of {}", {x.dim(0)}});
  const Tensor images = with_channels_last(x);
  return with_channels_second(run(primitives::PoolRegions{method}, {images, boxes},
                                  Tensor::empty({boxes.dim(0), bins[0], bins[1], x.dim(1)}, images.dtype())),
                              x.dtype());
}

Tensor deformable_convolution(const Tensor& x, const Tensor& offsets, const Tensor& weight, const Tensor& bias,
                              const Tensor& mask, const ConvolutionOptions& options) {
  const auto [geometry, depth, shape] = plan_convolution(2, x, weight.shape(), options);
  const int64_t taps = weight.dim(2) * weight.dim(3);
  const int64_t groups = x.rank() == 4 && offsets.rank() == 4 ? offsets.dim(1) / (2 * taps) : 0;
  if (groups == 0 || x.dim(1) % groups != 0 || offsets.shape() != shape.with(1, 2 * groups * taps) ||
      (mask && mask.shape() != shape.with(1, groups * taps))) {
    fail(ErrorCode::kShape,
         "a result of shape {} needs offsets like it, with {} channels for each equal group of the input's, and a mask "
         "with half as many; got {} and {}",
         shape, 2 * taps, offsets.shape(), mask ? MessagePart(mask.shape()) : MessagePart("none"));
  }
  const int64_t images = shape[0] * groups;
  const int64_t pixels = shape[2] * shape[3];
  const Tensor moves = flip(swap_axes(reshape(offsets, {images, taps, 2, pixels}), 2, 3), Dims{3});
  Tensor patches = grid_sample(reshape(x, x.shape().with(0, images).with(1, x.dim(1) / groups)),
                               add(moves, tap_places(geometry, taps, pixels)),
                               {GridSampling::Filter::kLinear, {}, GridSampling::Units::kPixels});
  if (mask) patches = mul(patches, reshape(mask, {images, 1, taps, pixels}));
  return convolution(2, reshape(patches, shape.with(1, x.dim(1) * taps)),
                     reshape(weight, {weight.dim(0), weight.dim(1) * taps, 1, 1}), {{1}, Dims{0}, {1}, options.groups},
                     {bias, {}, {}});
}

}  // namespace ft
