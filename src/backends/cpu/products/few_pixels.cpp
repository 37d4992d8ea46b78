#include "backends/cpu/products/few_pixels.h"

#include "backends/cpu/products/patches.h"
#include "base/parallel.h"
#include "kernels/gemm/product.h"

namespace ft::cpu {
namespace {

// With more, packing the weights again costs less than the transposition.
constexpr size_t kMostPixels = 256;
// A narrower product would mostly multiply a panel's padding.
constexpr size_t kLeastOutputs = 8;

}  // namespace

bool has_few_pixels(const ConvolutionJob& job) {
  return job.groups == 1 && job.outputs >= kLeastOutputs && job.plane.pixels() <= std::min(kMostPixels, 2 * job.depth);
}

void convolve_by_pixels(const ConvolutionJob& job, const kernels::Factor& panels) {
  const Patches patches(job.x, job.plane, job.channels, false);
  const DType dtype = job.result.dtype();
  const size_t pixels = job.plane.pixels();
  const size_t size = pixels * job.outputs;
  const auto width = static_cast<ptrdiff_t>(width_of(dtype));
  const Tensor by_pixel = pixels == 1 ? job.result : Tensor::empty(job.result.shape(), dtype);
  kernels::Epilogue others = job.epilogue;
  const kernels::Epilogue bias{.column_bias = std::exchange(others.row_bias, nullptr)};
  kernels::for_each_product(job.images, kernels::product_work(pixels, job.outputs, job.depth), [&](size_t image) {
    std::byte* sums = by_pixel.data() + image * size * width;
    std::byte* target = job.result.data() + image * size * width;
    const auto outputs = static_cast<ptrdiff_t>(job.outputs);
    kernels::multiply(
        {dtype, pixels, job.outputs, job.depth, patches.factor(image, 0), panels, sums, outputs, false, bias});
    parallel_ranges(job.outputs, 4 * pixels, [&](size_t first, size_t last) {
      const size_t start = image * size + first * pixels;
      const size_t count = (last - first) * pixels;
      if (pixels > 1) {
        kernels::copy_bits(width, {target + first * pixels * width, static_cast<ptrdiff_t>(pixels) * width, width},
                           {sums + first * width, width, outputs * width}, last - first, pixels);
      }
      if (!others.is_empty())
        others.apply(dtype, job.result.data(), job.result.data() + start * width, 0, 0, start, count);
    });
  });
}

}  // namespace ft::cpu
