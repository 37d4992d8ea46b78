#include "backends/cpu/products/convolve.h"

#include <algorithm>

#include "backends/cpu/backend.h"
#include "backends/cpu/products/layer.h"
#include "backends/cpu/products/patches.h"
#include "backends/cpu/products/planes.h"
#include "backends/cpu/support.h"
#include "backends/cpu/weights/packed.h"
#include "core/copy.h"
#include "kernels/gemm/product.h"

namespace ft::cpu {
namespace {

// The most inputs that are padded at a time, unless one row of windows has more.
constexpr size_t kMostPadded = 1 << 20;

// For some images from `first_image` on, and the outputs of `band`, which start at `first_pixel`.
void convolve_band(const ConvolutionJob& job, const kernels::Factor& filters, std::span<const uint8_t> done,
                   size_t first_image, size_t images, const kernels::PaddedPlane& band, size_t first_pixel) {
  const Patches patches(narrowed(job.x, 0, static_cast<int64_t>(first_image), static_cast<int64_t>(images)), band,
                        job.channels, false);
  const size_t pixels = job.plane.pixels();
  const size_t width = width_of(job.result.dtype());
  kernels::for_each_product(
      images * job.groups, kernels::product_work(job.outputs, band.pixels(), job.depth), [&](size_t index) {
        const size_t item = first_image * job.groups + index;
        if (!done.empty() && done[item] != 0) return;
        const size_t first_output = index % job.groups * job.outputs;
        const size_t offset = item * job.outputs * pixels + first_pixel;
        kernels::multiply({job.result.dtype(), job.outputs, band.pixels(), job.depth, filters.from(first_output),
                           patches.factor(index / job.groups, index % job.groups), job.result.data() + offset * width,
                           static_cast<ptrdiff_t>(pixels), false, job.epilogue.from(first_output, offset, width)});
      });
}

// A few images at a time, or a band of one, so that a large input is never copied whole.
void convolve_by_products(const ConvolutionJob& job, const kernels::Factor& filters, std::span<const uint8_t> done) {
  const auto padded = static_cast<uint64_t>(checked_size(job.plane)) * extent(job.x, 1) + 1;
  const uint64_t bands = Patches::are_in_place(job.x, job.plane) ? 1 : padded / kMostPadded + 1;
  const auto images = static_cast<size_t>(kMostPadded / padded + 1);
  kernels::PaddedPlane band = job.plane;
  Window& cut = band.y.output == 1 ? band.x : band.y;
  const Window whole = cut;
  const auto length = static_cast<size_t>(std::max(whole.output / bands, whole.reach() / whole.stride) + 1);
  for (size_t image = 0; image < job.images; image += images) {
    for (size_t first = 0; first < whole.output; first += length) {
      cut.output = std::min(length, whole.output - first);
      cut.padding = whole.padding - static_cast<int64_t>(uint64_t{first} * whole.stride);
      convolve_band(job, filters, done, image, std::min(images, job.images - image), band,
                    first * (job.plane.pixels() / whole.output));
    }
  }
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
  const DType dtype = job.result.dtype();
  const size_t pixels = job.plane.pixels();
  convolve_by_planes(job, dense(rows, dtype), nullptr, [&](void* sums, size_t output, size_t offset) {
    job.epilogue.apply(dtype, job.result.data(), sums, output, 0, offset, pixels);
  });
}

void convolve_plain(const ConvolutionJob& job, const Tensor& weight, std::span<const uint8_t> done) {
  const Tensor values = dense(readable_as(weight, job.result.dtype()));
  convolve_filters(job, {values.data(), values.dtype(), {static_cast<ptrdiff_t>(job.depth)}, {1}}, done);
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
