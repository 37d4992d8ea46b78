#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/support.h"
#include "kernels/nn/grid_sample.h"
#include "kernels/nn/regions.h"
#include "kernels/nn/suppress.h"

namespace ft::cpu {
namespace {

kernels::Images images_of(const Tensor& x) {
  kernels::Images images{x.dtype(), x.data(), extent(x, 0), {1, 1, 1}, extent(x, -1)};
  for (int axis = 1; axis < x.rank() - 1; ++axis) images.sizes[axis + 4 - x.rank()] = extent(x, axis);
  return images;
}

kernels::GridSample plan(const Sample& primitive, const Tensor& images, const Tensor& points, const Tensor& pixels) {
  return {primitive.method,  images_of(images),     extent(points, 2),
          extent(points, 1), points.data<double>(), pixels.data()};
}

kernels::RegionPool plan(const PoolRegions& primitive, const Tensor& images, const Tensor& regions,
                         const Tensor& bins) {
  return {primitive.method, images_of(images), extent(bins, 0), regions.data<double>(),
          extent(bins, 1),  extent(bins, 2),   bins.data()};
}

}  // namespace

void Cpu::run(const Sample& primitive, const Sample::Operands& operands, const Tensor& result) {
  if (result.size() != 0) kernels::grid_sample(plan(primitive, operands[0], operands[1], result));
}

void Cpu::run(const SampleBackward& primitive, const SampleBackward::Operands& operands, const Tensor& result) {
  const auto& [gradient, images, points, of_points] = operands;
  kernels::grid_sample_backward(plan(primitive.forward, images, points, gradient), result.data(),
                                static_cast<double*>(data_or_null(of_points)));
}

void Cpu::run(const PoolRegions& primitive, const PoolRegions::Operands& operands, const Tensor& result) {
  if (result.size() != 0) kernels::pool_regions(plan(primitive, operands[0], operands[1], result));
}

void Cpu::run(const PoolRegionsBackward& primitive, const PoolRegionsBackward::Operands& operands,
              const Tensor& result) {
  if (result.size() != 0) kernels::pool_regions_backward(plan(primitive.forward, result, operands[1], operands[0]));
}

void Cpu::run(const Suppress& primitive, const Suppress::Operands& operands, const Tensor& result) {
  const auto& [boxes, groups] = operands;
  const kernels::Suppression job{boxes.dtype(),       result.size(),
                                 boxes.data(),        static_cast<const int64_t*>(data_or_null(groups)),
                                 primitive.threshold, static_cast<size_t>(std::min(primitive.limit, boxes.dim(0)))};
  const Buffer workspace(job.workspace_bytes());
  kernels::suppress(job, workspace.data(), result.data<uint8_t>());
}

}  // namespace ft::cpu
