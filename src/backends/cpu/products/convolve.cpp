#include "backends/cpu/products/convolve.h"

#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/products/layer.h"
#include "backends/cpu/products/patches.h"
#include "backends/cpu/support.h"
#include "backends/cpu/weights/packed.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "core/copy.h"
#include "kernels/conv/depthwise.h"
#include "kernels/gemm/product.h"

namespace ft::cpu {
namespace {

// With no more outputs than this in a group, packing its patches would cost more than their products.
constexpr size_t kFewOutputs = 2;

void convolve_by_products(const ConvolutionJob& job, const kernels::Factor& filters, std::span<const uint8_t> done) {
  const Patches patches(job.x, job.plane, job.channels, false);
  const size_t pixels = job.plane.pixels();
  const size_t width = width_of(job.result.dtype());
  kernels::for_each_product(
      job.images * job.groups, kernels::product_work(job.outputs, pixels, job.depth), [&](size_t index) {
        if (!done.empty() && done[index] != 0) return;
        const size_t first_output = index % job.groups * job.outputs;
        const size_t offset = index * job.outputs * pixels;
        kernels::multiply({job.result.dtype(), job.outputs, pixels, job.depth, filters.from(first_output),
                           patches.factor(index / job.groups, index % job.groups), job.result.data() + offset * width,
                           static_cast<ptrdiff_t>(pixels), false, job.epilogue.from(first_output, offset, width)});
      });
}

// Each group's planes are padded just before their use, so that they never leave the cache.
template <class T>
void convolve_by_planes(const ConvolutionJob& job, const Tensor& weights) {
  const size_t pixels = job.plane.pixels();
  const uint64_t padded_size =
      uint64_t{job.channels} * static_cast<uint64_t>(checked_size(job.plane)) + kernels::kPlaneSlack;
  const uint64_t part_size = round_up<uint64_t>(padded_size + pixels + kernels::kPlaneSlack, kAlignment);
  const size_t items = job.images * job.groups;
  const size_t parts = std::min(threads_for(2 * job.work), items);
  const Buffer workspace(sizeof(T) * part_size * parts);
  const Buffer offsets(uint64_t{4} * job.depth);
  job.plane.list_taps(offsets.data<int32_t>(), job.channels);
  const size_t plane_size = job.plane.size();
  parallel_for(parts, [&](size_t part) {
    T* padded = workspace.data<T>() + part * part_size;
    T* sums = padded + padded_size;
    for (auto item = static_cast<size_t>(uint64_t{items} * part / parts); item < uint64_t{items} * (part + 1) / parts;
         ++item) {
      const size_t group = item % job.groups;
      for (size_t channel = 0; channel < job.channels; ++channel) {
        job.plane.fill(padded + channel * plane_size,
                       plane_of(job.x, item / job.groups, group * job.channels + channel), sizeof(T));
      }
      for (size_t each = 0; each < job.outputs; ++each) {
        const size_t output = group * job.outputs + each;
        kernels::convolve_plane(sums, job.plane, padded, weights.data<T>() + output * job.depth,
                                offsets.data<int32_t>(), job.depth);
        job.epilogue.apply(job.result.data<T>(), sums, output, 0, (item * job.outputs + each) * pixels, pixels);
      }
    }
  });
}

}  // namespace

ConvolutionJob::ConvolutionJob(const Tensor& sums, const Tensor& input, const Convolution& geometry,
                               const kernels::Epilogue& finish)
    : result(sums),
      x(input),
      epilogue(finish),
      plane{geometry.y, geometry.x},
      images(extent(x, 0)),
      groups(static_cast<size_t>(geometry.groups)),
      channels(extent(x, 1) / groups),
      outputs(extent(result, 1) / groups),
      depth(channels * plane.taps()),
      work(kernels::product_work(groups * outputs, images * plane.pixels(), depth)) {}

void convolve_filters(const ConvolutionJob& job, const kernels::Factor& filters, std::span<const uint8_t> done) {
  if (job.outputs > kFewOutputs || job.depth == 0) return convolve_by_products(job, filters, done);
  const Tensor rows = Tensor::empty({job.result.dim(1), static_cast<int64_t>(job.depth)}, filters.dtype);
  for (size_t row = 0; row < job.groups * job.outputs; ++row) {
    kernels::pack_strip(rows.data() + row * job.depth * width_of(filters.dtype), filters, {row, 1, 0, job.depth});
  }
  if (job.result.dtype() == DType::kFloat64) return convolve_by_planes<double>(job, rows);
  convolve_by_planes<float>(job, dense(rows, DType::kFloat32));
}

void convolve_plain(const ConvolutionJob& job, const Tensor& weight) {
  const Tensor values = dense(readable_as(weight, job.result.dtype()));
  convolve_filters(job, {values.data(), values.dtype(), {static_cast<ptrdiff_t>(job.depth)}, {1}});
}

void Cpu::run(const Convolve& primitive, const Convolve::Operands& operands, const Tensor& result) {
  if (result.size() == 0) return;
  const auto& [x, weight, bias, residual] = operands;
  const DType working = lane_dtype(result.dtype());
  const Tensor sums = target_for(result, working);
  const LayerEpilogue epilogue(operands, primitive.activation, LayerEpilogue::Bias::kPerRow, sums);
  const Tensor input = x.dtype() == working ? x : copy_of(x, working);
  const ConvolutionJob job(sums, input, primitive.geometry, epilogue.get());
  const PackedWeight* packed = PackedWeight::of(primitive.packed);
  if (packed != nullptr && packed->serves(working) && job.depth > 0) {
    packed->convolve(job);
  } else {
    convolve_plain(job, packed != nullptr ? packed->unpacked() : weight);
  }
  ft::copy(result, sums);
}

}  // namespace ft::cpu
