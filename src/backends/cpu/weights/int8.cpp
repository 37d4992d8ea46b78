// Bytes with a scale for each output. They are fitted to this CPU's integer instructions.
#include "backends/cpu/products/int8.h"

#include <algorithm>
#include <cmath>

#include "backends/cpu/drivers/map.h"
#include "backends/cpu/products/convolve.h"
#include "backends/cpu/support.h"
#include "backends/cpu/weights/packed.h"
#include "base/error.h"
#include "core/copy.h"
#include "kernels/map/elementwise.h"

namespace ft::cpu {
namespace {

class Int8Weight final : public PackedWeight {
 public:
  explicit Int8Weight(const Tensor& values) : PackedWeight(values.shape(), Encoding::kInt8) {
    if (depth() > int64_t{kernels::kMaxInt8Depth}) {
      fail(ErrorCode::kLimit, "int8 allows {} weights for each output, got shape {}", 4 * kernels::kMaxInt8Depth,
           shape);
    }
    panels_ = allocate(panel_bytes(), DType::kInt8);
    scales_ = allocate(4 * padded_outputs(), DType::kFloat32);
    sums_ = allocate(4 * padded_outputs(), DType::kInt32);
    clear(scales_);
    clear(sums_);
    const int64_t width = panel_width();
    // A panel at a time, so that a weight which must be converted first is never held twice.
    for (int64_t first = 0; first < shape[0]; first += width) {
      quantize_panel(static_cast<size_t>(first),
                     dense(narrowed(values, 0, first, std::min(width, shape[0] - first)), DType::kFloat32));
    }
  }

  size_t byte_length() const override { return byte_count(panels_) + byte_count(scales_) + byte_count(sums_); }

  void multiply(const Tensor& sums, const Tensor& rows, const kernels::Epilogue& epilogue) const override {
    multiply_int8(sums, dense(rows, DType::kFloat32), weights(), epilogue);
  }

  void convolve(const ConvolutionJob& job) const override {
    return job.groups == 1 ? convolve_int8(job, weights()) : convolve_plain(job, unpacked());
  }

 private:
  Tensor decoded() const override {
    const Tensor codes = from_panels(panels_);
    Tensor values = Tensor::empty(codes.shape(), DType::kFloat32);
    map(kernels::element_kernel(ElementOp::kMul, DType::kFloat32), values,
        std::array{codes, reshaped(scales_, {padded_outputs(), 1, 1})});
    return values;
  }

  kernels::Int8Weights weights() const {
    return {panels_.data<uint32_t>(), static_cast<size_t>(depth()), scales_.data<float>(), sums_.data<int32_t>()};
  }

  void quantize_panel(size_t first_output, const Tensor& rows) const {
    const size_t count = extent(rows, 0);
    const auto length = static_cast<size_t>(depth());
    const Buffer words(uint64_t{4} * count * length);
    for (size_t row = 0; row < count; ++row) {
      const auto [scale, sum] = kernels::quantize_weights(
          words.data<uint32_t>() + row * length, rows.data<float>() + row * (rows.size() / count), extent(rows, 1),
          static_cast<size_t>(taps()), kernels::needs_small_pairs());
      const size_t output = first_output + row;
      if (std::isnan(scale))
        fail(ErrorCode::kArgument, "int8 needs finite weights, but output {} has NaN or an infinity", output);
      scales_.data<float>()[output] = scale;
      sums_.data<int32_t>()[output] = sum;
    }
    kernels::pack_panels(panels_.data<uint32_t>() + first_output * length,
                         {words.data(), DType::kInt32, {static_cast<ptrdiff_t>(length)}, {1}}, {0, count, 0, length});
  }

  Tensor panels_;
  // One of each for every output, padded to whole panels.
  Tensor scales_;
  Tensor sums_;
};

}  // namespace

Weight pack_int8(const Tensor& values) { return Weight(new Int8Weight(values)); }

}  // namespace ft::cpu
