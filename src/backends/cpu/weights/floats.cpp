// Floats as they are, in the form that a product's packer would give them.
#include <algorithm>
#include <vector>

#include "backends/cpu/backend.h"
#include "backends/cpu/products/convolve.h"
#include "backends/cpu/products/few_pixels.h"
#include "backends/cpu/products/layer.h"
#include "backends/cpu/products/winograd.h"
#include "backends/cpu/support.h"
#include "backends/cpu/weights/packed.h"
#include "kernels/conv/winograd_range.h"
#include "kernels/move/copy.h"

namespace ft::cpu {
namespace {

class FloatWeight final : public PackedWeight {
 public:
  FloatWeight(const Tensor& values, Encoding exact)
      : PackedWeight(values.shape(), exact),
        panels_(allocate(padded_outputs() * depth() * info(exact).bits / 8, info(exact).values)) {
    if (values.size() == 0) return;
    const Tensor rows = reshaped(values, {shape[0], depth()});
    kernels::pack_panels(panels_.data(), factor_of(rows), {0, extent(rows, 0), 0, extent(rows, 1)});
    is_finite_ =
        encoding == Encoding::kFloat16 && kernels::are_finite_float16(panels_.data<uint16_t>(), panels_.size());
    if (encoding != Encoding::kFloat32 || depth() != 9 * shape[1]) return;
    const auto count = static_cast<size_t>(padded_outputs() / panel_width());
    const Tensor scales = Tensor::empty({shape[1]}, DType::kFloat32);
    if (kernels::weight_suits_winograd(scales.data<float>(), panels_.data<float>(), count, scales.size()))
      winograd_scales_ = scales;
  }

  size_t byte_length() const override { return byte_count(panels_) + byte_count(winograd_scales_); }

  void decode(size_t first, size_t count, std::byte* values) const override {
    const auto width = static_cast<size_t>(panel_width());
    const auto length = static_cast<size_t>(depth());
    const size_t bytes = width_of(panels_.dtype());
    const auto step = [&](size_t elements) { return static_cast<ptrdiff_t>(elements * bytes); };
    for (size_t rows = 0; count != 0; first += rows, count -= rows, values += step(rows * length)) {
      rows = std::min(count, width - first % width);
      std::byte* source = panels_.data() + step(first / width * width * length + first % width);
      kernels::copy_bits(bytes, {values, step(length), step(1)}, {source, step(1), step(width)}, rows, length);
    }
  }

  void multiply(const Tensor& sums, const Tensor& rows, const kernels::Epilogue& epilogue) const override {
    multiply_rows(sums, rows, factor(), epilogue);
  }

  void convolve(const ConvolutionJob& job) const override {
    const std::vector<uint8_t> done = winograd_scales_
                                          ? try_winograd(job, panels_.data<float>(), winograd_scales_.data<float>())
                                          : std::vector<uint8_t>();
    if (std::ranges::count(done, 1) == job.x.dim(0)) return;

    if (done.empty() && has_few_pixels(job)) return convolve_by_pixels(job, factor());

    // The weights are the left factor here, so a table leads to each one's column in its panel.
    kernels::Factor filters = factor();
    const Tensor starts = Tensor::empty({shape[0]}, DType::kInt32);
    const auto width = static_cast<size_t>(panel_width());
    for (size_t row = 0; row < starts.size(); ++row) {
      starts.data<int32_t>()[row] = static_cast<int32_t>(row / width * filters.panel_stride + row % width);
    }
    filters.lines.table = starts.data<int32_t>();
    convolve_filters(job, filters, done);
  }

 private:
  int64_t depth() const { return shape.sub(1, shape.size()).product(); }
  int64_t panel_width() const { return static_cast<int64_t>(kernels::panel_width(info(encoding).values)); }
  int64_t padded_outputs() const { return round_up(shape[0], panel_width()); }

  kernels::Factor factor() const {
    const int64_t width = panel_width();
    return {panels_.data(), panels_.dtype(), {}, {static_cast<ptrdiff_t>(width)}, static_cast<size_t>(width * depth()),
            is_finite_};
  }

  Tensor panels_;
  bool is_finite_ = false;
  // How much each channel counts. None unless these are float32 filters that are fit for that method.
  Tensor winograd_scales_;
};

}  // namespace

Weight Cpu::pack(const Tensor& values, Encoding encoding) { return Weight(new FloatWeight(values, encoding)); }

}  // namespace ft::cpu
