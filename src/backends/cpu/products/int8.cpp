#include "backends/cpu/products/int8.h"

#include <algorithm>

#include "backends/cpu/products/patches.h"
#include "backends/cpu/support.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "core/copy.h"

namespace ft::cpu {
namespace {

// Pixels whose results are turned from pixel-major to channel-major together, while in cache.
constexpr size_t kInt8Pixels = 48;

// Each image gets one scale, and four channels of a pixel make a word.
Patches quantized_patches(const ConvolutionJob& job, kernels::Quantization* quantization) {
  const Tensor input = dense(job.x);
  const size_t quads = ceil_div<size_t>(job.channels, 4);
  const size_t area = job.plane.y.input * job.plane.x.input;
  const Tensor words = Tensor::empty(job.x.shape().with(1, static_cast<int64_t>(quads)), DType::kInt32);
  const Buffer fillers(uint64_t{4} * job.images);
  parallel_ranges(job.images, job.channels * area, [&](size_t first, size_t last) {
    for (size_t image = first; image < last; ++image) {
      const float* values = input.data<float>() + image * job.channels * area;
      quantization[image] = kernels::choose_quantization(values, job.channels * area);
      fillers.data<uint32_t>()[image] = 0x01010101U * static_cast<uint32_t>(quantization[image].zero);
      for (size_t quad = 0; quad < quads; ++quad) {
        kernels::quantize_planes(words.data<uint32_t>() + (image * quads + quad) * area, values + 4 * quad * area,
                                 std::min<size_t>(4, job.channels - 4 * quad), area, quantization[image]);
      }
    }
  });
  return {words, job.plane, quads, false, fillers.data<uint32_t>()};
}

}  // namespace

// Each row gets its own scale, so one large activation costs only that row its precision.
void multiply_int8(const Tensor& result, const Tensor& rows, const kernels::Int8Weights& weights,
                   const kernels::Epilogue& epilogue) {
  const size_t count = extent(rows, 0);
  const size_t length = extent(rows, 1);
  const Buffer words(uint64_t{4} * count * weights.depth);
  const Buffer scales(uint64_t{sizeof(kernels::Quantization)} * count);
  auto* quantization = scales.data<kernels::Quantization>();
  parallel_ranges(count, 2 * length, [&](size_t first, size_t last) {
    for (size_t row = first; row < last; ++row) {
      const float* values = rows.data<float>() + row * length;
      quantization[row] = kernels::choose_quantization(values, length);
      kernels::quantize_run(words.data<uint32_t>() + row * weights.depth, values, length, quantization[row]);
    }
  });
  const kernels::Factor activations{words.data(), DType::kInt32, {static_cast<ptrdiff_t>(weights.depth)}, {1}};
  kernels::multiply(kernels::Int8Product{count, activations, quantization, 1, weights, result.data<float>(),
                                         weights.columns, epilogue});
}

void convolve_int8(const ConvolutionJob& job, const kernels::Int8Weights& weights) {
  constexpr size_t kBlockOutputs = 128;
  const Buffer scales(uint64_t{sizeof(kernels::Quantization)} * job.images);
  auto* quantization = scales.data<kernels::Quantization>();
  const Patches patches = quantized_patches(job, quantization);
  const size_t pixels = job.plane.pixels();
  const size_t pixel_blocks = std::max<size_t>(pixels / kInt8Pixels, 1);
  const size_t output_blocks = ceil_div(job.outputs, kBlockOutputs);
  parallel_for(job.images * pixel_blocks * output_blocks, threads_for(job.work / 4), [&](size_t task) {
    const size_t image = task / output_blocks / pixel_blocks;
    const size_t first_output = task / pixel_blocks % output_blocks * kBlockOutputs;
    const size_t first_pixel = task % pixel_blocks * kInt8Pixels;
    const size_t rows = task % pixel_blocks + 1 == pixel_blocks ? pixels - first_pixel : kInt8Pixels;
    const size_t columns = std::min(kBlockOutputs, job.outputs - first_output);
    float by_pixel[2 * kInt8Pixels * kBlockOutputs];
    float by_output[2 * kInt8Pixels * kBlockOutputs];
    const kernels::Int8Weights block{weights.panels + first_output * weights.depth, weights.scales + first_output,
                                     weights.sums + first_output, columns, weights.depth};
    kernels::multiply(kernels::Int8Product{rows, patches.factor(image, 0).from(first_pixel), quantization + image, 0,
                                           block, by_pixel, columns});
    kernels::copy_bits(4, {reinterpret_cast<std::byte*>(by_output), static_cast<ptrdiff_t>(4 * rows), 4},
                       {reinterpret_cast<std::byte*>(by_pixel), 4, static_cast<ptrdiff_t>(4 * columns)}, columns, rows);
    for (size_t column = 0; column < columns; ++column) {
      const size_t output = first_output + column;
      job.epilogue.apply(job.result.data<float>(), by_output + column * rows, output, 0,
                         (image * job.outputs + output) * pixels + first_pixel, rows);
    }
  });
}

}  // namespace ft::cpu
