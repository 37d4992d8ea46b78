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

// An image's range is measured in runs of a plane, of at most this many values.
constexpr size_t kRunValues = 1024;
// One scale would be too coarse for an image whose range is this many times the mean of its runs'.
constexpr float kMostUnevenness = 12;

// False if a value is not finite, or some are so large that the others would lose their precision.
bool choose_for_image(const float* values, size_t channels, size_t area, kernels::Quantization& quantization) {
  const size_t planes = std::clamp<size_t>(kRunValues / 16 / area, 1, channels);
  const size_t step = ceil_div(planes * area, ceil_div(planes * area, kRunValues));
  kernels::Span whole{0, 0};
  float ranges = 0;
  float others = -1;
  float widest = 0;
  for (size_t first = 0; first < channels * area; first += step) {
    const auto [low, high] = kernels::span_of(values + first, std::min(step, channels * area - first));
    whole = {std::min(whole.low, low), std::max(whole.high, high)};
    widest = std::max(widest, high - low);
    ranges += high - low;
    others += high != low ? 1 : 0;
  }
  quantization = kernels::choose_quantization(whole);
  return std::isfinite(ranges) && widest * others <= kMostUnevenness * (ranges - widest);
}

// Four channels of a pixel make a word.
Tensor quantized_words(const ConvolutionJob& job, const Tensor& input, const kernels::Quantization* quantization) {
  const size_t quads = ceil_div<size_t>(job.channels, 4);
  const size_t area = job.plane.y.input * job.plane.x.input;
  Tensor words = Tensor::empty(job.x.shape().with(1, static_cast<int64_t>(quads)), DType::kInt32);
  parallel_ranges(job.images * quads, 4 * area, [&](size_t first, size_t last) {
    for (size_t index = first; index < last; ++index) {
      const size_t channel = index % quads * 4;
      kernels::quantize_planes(words.data<uint32_t>() + index * area,
                               input.data<float>() + (index / quads * job.channels + channel) * area,
                               std::min<size_t>(4, job.channels - channel), area, quantization[index / quads]);
    }
  });
  return words;
}

}  // namespace

std::vector<uint8_t> convolve_int8(const ConvolutionJob& job, const kernels::Int8Weights& weights) {
  std::vector<uint8_t> done(job.images);
  if (job.x.size() == 0) return done;
  const Tensor input = dense(job.x);
  const Buffer scales(uint64_t{sizeof(kernels::Quantization)} * job.images);
  auto* quantization = scales.data<kernels::Quantization>();
  const size_t size = input.size() / job.images;
  parallel_ranges(job.images, size, [&](size_t first, size_t last) {
    for (size_t image = first; image < last; ++image) {
      done[image] = static_cast<uint8_t>(
          choose_for_image(input.data<float>() + image * size, job.channels, size / job.channels, quantization[image]));
    }
  });
  if (std::ranges::count(done, 1) == 0) return done;
  convolve_words(job, quantized_words(job, input, quantization), quantization, 1, weights,
                 {DType::kFloat32, job.result.data(), job.epilogue});
  return done;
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
