#include "backends/cpu/products/int8.h"

#include <algorithm>

#include "backends/cpu/products/patches.h"
#include "backends/cpu/support.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "core/copy.h"
#include "kernels/gemm/product.h"

namespace ft::cpu {
namespace {

// Pixels whose results are turned from pixel-major to channel-major together, while in cache.
constexpr size_t kInt8Pixels = 48;
// Of a large image, whose result is not in cache and is better written in long runs.
constexpr size_t kLongPixels = 4 * kInt8Pixels;
constexpr size_t kBlockOutputs = 128;

// Each image gets one scale, and four channels of a pixel make a word.
Tensor quantized_words(const ConvolutionJob& job, kernels::Quantization* quantization) {
  const Tensor input = dense(job.x);
  const size_t quads = ceil_div<size_t>(job.channels, 4);
  const size_t area = job.plane.y.input * job.plane.x.input;
  Tensor words = Tensor::empty(job.x.shape().with(1, static_cast<int64_t>(quads)), DType::kInt32);
  parallel_ranges(job.images, job.channels * area, [&](size_t first, size_t last) {
    for (size_t image = first; image < last; ++image) {
      const float* values = input.data<float>() + image * job.channels * area;
      quantization[image] = kernels::choose_quantization(values, job.channels * area);
      for (size_t quad = 0; quad < quads; ++quad) {
        kernels::quantize_planes(words.data<uint32_t>() + (image * quads + quad) * area, values + 4 * quad * area,
                                 std::min<size_t>(4, job.channels - 4 * quad), area, quantization[image]);
      }
    }
  });
  return words;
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
  const size_t columns = extent(result, -1);
  const kernels::IntegerOutput output{DType::kFloat32, result.data(), epilogue};
  kernels::multiply(
      kernels::Int8Product{count, activations, false, quantization, 1, weights, 0, columns, output, 0, columns});
}

void convolve_int8(const ConvolutionJob& job, const kernels::Int8Weights& weights) {
  const Buffer scales(uint64_t{sizeof(kernels::Quantization)} * job.images);
  auto* quantization = scales.data<kernels::Quantization>();
  convolve_words(job, quantized_words(job, quantization), quantization, 1, weights,
                 {DType::kFloat32, job.result.data(), job.epilogue});
}

void convolve_words(const ConvolutionJob& job, const Tensor& words, const kernels::Quantization* quantization,
                    size_t stride, const kernels::Int8Weights& weights, const kernels::IntegerOutput& output) {
  const int32_t shift = kernels::unsigned_shift(job.x.dtype());
  const Buffer fillers(uint64_t{4} * job.images);
  for (size_t image = 0; image < job.images; ++image)
    fillers.data<uint32_t>()[image] = 0x01010101U * static_cast<uint32_t>(quantization[image * stride].zero ^ shift);
  const Patches patches(words, job.plane, extent(words, 1) / job.groups, false, fillers.data<uint32_t>());
  const size_t pixels = job.plane.pixels();
  const size_t step = pixels >= 16 * kLongPixels ? kLongPixels : kInt8Pixels;
  // The last takes what would be too few for a block of their own.
  const size_t pixel_blocks = std::max<size_t>((pixels + step - kInt8Pixels) / step, 1);
  const size_t output_blocks = ceil_div(job.outputs, kBlockOutputs);
  const size_t group_columns = round_up(job.outputs, kernels::panel_width(DType::kInt32));
  const size_t tasks = job.images * job.groups * output_blocks * pixel_blocks;
  const size_t work = kernels::product_work(step, std::min(kBlockOutputs, job.outputs), weights.depth + 4);
  parallel_ranges(tasks, work, [&](size_t first_task, size_t last_task) {
    int32_t by_pixel[(kLongPixels + kInt8Pixels) * kBlockOutputs];
    int32_t by_output[(kLongPixels + kInt8Pixels) * kBlockOutputs];
    const kernels::IntegerOutput block{DType::kInt32, by_pixel};
    for (size_t task = first_task; task < last_task; ++task) {
      const size_t item = task / pixel_blocks / output_blocks;
      const size_t image = item / job.groups;
      const size_t group = item % job.groups;
      const size_t first_output = task / pixel_blocks % output_blocks * kBlockOutputs;
      const size_t first_pixel = task % pixel_blocks * step;
      const size_t rows = task % pixel_blocks + 1 == pixel_blocks ? pixels - first_pixel : step;
      const size_t columns = std::min(kBlockOutputs, job.outputs - first_output);
      kernels::multiply(kernels::Int8Product{rows, patches.factor(image, group).from(first_pixel), shift != 0,
                                             quantization + image * stride, 0, weights,
                                             group * group_columns + first_output, columns, block, 0, columns});
      kernels::copy_bits(4, {reinterpret_cast<std::byte*>(by_output), static_cast<ptrdiff_t>(4 * rows), 4},
                         {reinterpret_cast<std::byte*>(by_pixel), 4, static_cast<ptrdiff_t>(4 * columns)}, columns,
                         rows);
      output.write(by_output, group * job.outputs + first_output, 0,
                   (item * job.outputs + first_output) * pixels + first_pixel, rows, columns, pixels);
    }
  });
}

}  // namespace ft::cpu
