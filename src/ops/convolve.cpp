// Picks among the four ways to run a convolution forward.
#include "ops/convolve.h"

#include <algorithm>
#include <vector>

#include "base/checked.h"
#include "base/parallel.h"
#include "core/map.h"
#include "kernels/conv/depthwise.h"
#include "kernels/conv/winograd.h"
#include "kernels/conv/winograd_range.h"
#include "kernels/gemm/product.h"
#include "ops/operand.h"
#include "ops/patches.h"
#include "ops/record.h"

namespace ft {
namespace {

// With no more outputs than this in a group, packing its patches would cost more than their products.
constexpr size_t kFewOutputs = 2;
// Pixels whose int8 results are turned from pixel-major to channel-major together, while in cache.
constexpr size_t kInt8Pixels = 48;

class Forward {
 public:
  Forward(const Tensor& result, const Tensor& x, const Convolution& convolution, const kernels::Epilogue& epilogue)
      : result_(result),
        x_(x),
        plane_(convolution.plane),
        epilogue_(epilogue),
        images_(static_cast<size_t>(x.dim(0))),
        groups_(static_cast<size_t>(convolution.groups)),
        channels_(static_cast<size_t>(x.dim(1)) / groups_),
        outputs_(static_cast<size_t>(result.dim(1)) / groups_),
        depth_(channels_ * plane_.taps()),
        work_(kernels::product_work(groups_ * outputs_, images_ * plane_.pixels(), depth_)) {}

  void run(const Weight& weight) const {
    const DType dtype = result_.dtype();
    const bool uses_snapshot =
        is_usable_snapshot(weight, dtype) && depth_ > 0 && (groups_ == 1 || !weight.is_quantized());
    if (uses_snapshot && weight.is_quantized()) return run_int8(weight.quantized());
    const std::vector<uint8_t> done = uses_snapshot ? try_winograd(weight) : std::vector<uint8_t>();
    if (std::ranges::count(done, 1) == x_.dim(0)) return;

    Tensor values;
    Tensor starts;
    kernels::Factor filters{};
    if (uses_snapshot) {
      // The weights are the left factor here, so a table leads to each one's column in its panel.
      filters = weight.panels();
      starts = Tensor::empty({result_.dim(1)}, DType::kInt32);
      const size_t width = kernels::panel_width(dtype);
      for (size_t row = 0; row < starts.size(); ++row) {
        starts.data<int32_t>()[row] = static_cast<int32_t>(row / width * filters.panel_stride + row % width);
      }
      filters.lines.table = starts.data<int32_t>();
    } else {
      values = dense(readable_as(weight.unpacked(), dtype));
      filters = {values.data(), values.dtype(), {static_cast<ptrdiff_t>(depth_)}, {1}};
    }
    if (outputs_ > kFewOutputs || depth_ == 0) return run_products(filters, done);
    const Tensor rows = Tensor::empty({result_.dim(1), static_cast<int64_t>(depth_)}, filters.dtype);
    for (size_t row = 0; row < groups_ * outputs_; ++row) {
      kernels::pack_strip(rows.data() + row * depth_ * width_of(filters.dtype), filters, {row, 1, 0, depth_});
    }
    if (dtype == DType::kFloat64) return run_planes<double>(rows);
    run_planes<float>(dense(rows, dtype));
  }

 private:
  // Tells which images have their results, or is empty if none has. An image's own values alone decide that.
  std::vector<uint8_t> try_winograd(const Weight& weight) const {
    kernels::Winograd job{plane_.y, plane_.x, images_, channels_, outputs_, nullptr, nullptr, result_.data<float>(),
                          epilogue_};
    if (groups_ != 1 || weight.winograd_scales() == nullptr || !job.is_worthwhile()) return {};
    const Tensor input = dense(x_);
    job.input = input.data<float>();
    std::vector<uint8_t> suited = images_that_suit(job, weight.winograd_scales());
    if (std::ranges::count(suited, 1) == 0) return {};
    job.panels = static_cast<const float*>(weight.panels().data);
    const size_t parts = threads_for(work_ / 4);
    const uint64_t floats = job.workspace_floats();
    const Buffer workspace(sizeof(float) * floats * parts);
    parallel_for(parts, [&](size_t part) { job.run(part, parts, workspace.data<float>() + part * floats); });
    return suited;
  }

  std::vector<uint8_t> images_that_suit(const kernels::Winograd& job, const float* scales) const {
    const size_t area = job.y.input * job.x.input;
    const Buffer levels(uint64_t{sizeof(float)} * area);
    std::vector<uint8_t> suited(images_);
    for (size_t image = 0; image < images_; ++image) {
      const float* planes = job.input + image * channels_ * area;
      parallel_ranges(area, channels_, [&](size_t first, size_t last) {
        kernels::find_levels(levels.data<float>() + first, planes + first, scales, channels_, area, last - first);
      });
      suited[image] = kernels::image_suits_winograd(levels.data<float>(), job.y, job.x) ? 1 : 0;
    }
    return suited;
  }

  void run_products(const kernels::Factor& filters, std::span<const uint8_t> done) const {
    const Patches patches(x_, plane_, channels_, false);
    const size_t pixels = plane_.pixels();
    const size_t width = width_of(result_.dtype());
    kernels::for_each_product(images_ * groups_, kernels::product_work(outputs_, pixels, depth_), [&](size_t index) {
      if (!done.empty() && done[index] != 0) return;
      const size_t first_output = index % groups_ * outputs_;
      const size_t offset = index * outputs_ * pixels;
      kernels::multiply({result_.dtype(), outputs_, pixels, depth_, filters.from(first_output),
                         patches.factor(index / groups_, index % groups_), result_.data() + offset * width,
                         static_cast<ptrdiff_t>(pixels), false, epilogue_.from(first_output, offset, width)});
    });
  }

  // Each group's planes are padded just before their use, so that they never leave the cache.
  template <class T>
  void run_planes(const Tensor& weights) const {
    const size_t pixels = plane_.pixels();
    const uint64_t padded_size =
        uint64_t{channels_} * static_cast<uint64_t>(checked_size(plane_)) + kernels::kPlaneSlack;
    const uint64_t part_size = round_up<uint64_t>(padded_size + pixels + kernels::kPlaneSlack, kAlignment);
    const size_t items = images_ * groups_;
    const size_t parts = std::min(threads_for(2 * work_), items);
    const Buffer workspace(sizeof(T) * part_size * parts);
    const Buffer offsets(uint64_t{4} * depth_);
    plane_.list_taps(offsets.data<int32_t>(), channels_);
    const size_t plane_size = plane_.size();
    parallel_for(parts, [&](size_t part) {
      T* padded = workspace.data<T>() + part * part_size;
      T* sums = padded + padded_size;
      for (auto item = static_cast<size_t>(uint64_t{items} * part / parts); item < uint64_t{items} * (part + 1) / parts;
           ++item) {
        const size_t group = item % groups_;
        for (size_t channel = 0; channel < channels_; ++channel) {
          plane_.fill(padded + channel * plane_size, plane_of(x_, item / groups_, group * channels_ + channel),
                      sizeof(T));
        }
        for (size_t each = 0; each < outputs_; ++each) {
          const size_t output = group * outputs_ + each;
          kernels::convolve_plane(sums, plane_, padded, weights.data<T>() + output * depth_, offsets.data<int32_t>(),
                                  depth_);
          epilogue_.apply(result_.data<T>(), sums, output, 0, (item * outputs_ + each) * pixels, pixels);
        }
      }
    });
  }

  // Each image gets one scale, and four channels of a pixel make a word.
  Patches quantized_patches(kernels::Quantization* quantization) const {
    const Tensor input = dense(x_);
    const size_t quads = ceil_div<size_t>(channels_, 4);
    const size_t area = plane_.y.input * plane_.x.input;
    const Tensor words = Tensor::empty(x_.shape().with(1, static_cast<int64_t>(quads)), DType::kInt32);
    const Buffer fillers(uint64_t{4} * images_);
    parallel_ranges(images_, channels_ * area, [&](size_t first, size_t last) {
      for (size_t image = first; image < last; ++image) {
        const float* values = input.data<float>() + image * channels_ * area;
        quantization[image] = kernels::choose_quantization(values, channels_ * area);
        fillers.data<uint32_t>()[image] = 0x01010101U * static_cast<uint32_t>(quantization[image].zero);
        for (size_t quad = 0; quad < quads; ++quad) {
          kernels::quantize_planes(words.data<uint32_t>() + (image * quads + quad) * area, values + 4 * quad * area,
                                   std::min<size_t>(4, channels_ - 4 * quad), area, quantization[image]);
        }
      }
    });
    return {words, plane_, quads, false, fillers.data<uint32_t>()};
  }

  void run_int8(const kernels::Int8Weights& weights) const {
    constexpr size_t kBlockOutputs = 128;
    const Buffer scales(uint64_t{sizeof(kernels::Quantization)} * images_);
    auto* quantization = scales.data<kernels::Quantization>();
    const Patches patches = quantized_patches(quantization);
    const size_t pixels = plane_.pixels();
    const size_t pixel_blocks = std::max<size_t>(pixels / kInt8Pixels, 1);
    const size_t output_blocks = ceil_div(outputs_, kBlockOutputs);
    parallel_for(images_ * pixel_blocks * output_blocks, threads_for(work_ / 4), [&](size_t task) {
      const size_t image = task / output_blocks / pixel_blocks;
      const size_t first_output = task / pixel_blocks % output_blocks * kBlockOutputs;
      const size_t first_pixel = task % pixel_blocks * kInt8Pixels;
      const size_t rows = task % pixel_blocks + 1 == pixel_blocks ? pixels - first_pixel : kInt8Pixels;
      const size_t columns = std::min(kBlockOutputs, outputs_ - first_output);
      float by_pixel[2 * kInt8Pixels * kBlockOutputs];
      float by_output[2 * kInt8Pixels * kBlockOutputs];
      const kernels::Int8Weights block{weights.panels + first_output * weights.depth, weights.scales + first_output,
                                       weights.sums + first_output, columns, weights.depth};
      kernels::multiply(kernels::Int8Product{rows, patches.factor(image, 0).from(first_pixel), quantization + image, 0,
                                             block, by_pixel, columns});
      kernels::copy_bits(4, {reinterpret_cast<std::byte*>(by_output), static_cast<ptrdiff_t>(4 * rows), 4},
                         {reinterpret_cast<std::byte*>(by_pixel), 4, static_cast<ptrdiff_t>(4 * columns)}, columns,
                         rows);
      for (size_t column = 0; column < columns; ++column) {
        const size_t output = first_output + column;
        epilogue_.apply(result_.data<float>(), by_output + column * rows, output, 0,
                        (image * outputs_ + output) * pixels + first_pixel, rows);
      }
    });
  }

  const Tensor& result_;
  const Tensor& x_;
  const kernels::PaddedPlane& plane_;
  const kernels::Epilogue& epilogue_;
  size_t images_;
  size_t groups_;
  size_t channels_;  // In a group, like the outputs.
  size_t outputs_;
  size_t depth_;
  size_t work_;
};

}  // namespace

Tensor convolve(const Tensor& x, const Weight& weight, const Convolution& convolution, const Fusion& fusion,
                DType dtype) {
  const NoGrad no_grad;
  const DType working = working_float(dtype);
  const Dims shape{x.dim(0), weight.shape()[0], static_cast<int64_t>(convolution.plane.y.output),
                   static_cast<int64_t>(convolution.plane.x.output)};
  const Tensor result = Tensor::empty(shape, working);
  if (result.size() != 0) {
    const PreparedFusion prepared(fusion, PreparedFusion::Bias::kPerRow, working, shape);
    const Tensor input = x.dtype() == working ? x : copy_of(x, working);
    Forward(result, input, convolution, prepared.epilogue()).run(weight);
  }
  return dense(result, dtype);
}

}  // namespace ft
