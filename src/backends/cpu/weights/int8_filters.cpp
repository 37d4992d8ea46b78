// An int8 convolution with one scale for each output. Once its rows have arrived, they move to the integer layout.
#include <algorithm>

#include "backends/cpu/products/int8.h"
#include "backends/cpu/products/planes.h"
#include "backends/cpu/support.h"
#include "backends/cpu/weights/blocks.h"
#include "backends/cpu/weights/integers.h"
#include "kernels/map/cast.h"

namespace ft::cpu {
namespace {

constexpr size_t kScaleBytes = sizeof(float);

class Int8Filters final : public BlockWeight {
 public:
  using BlockWeight::BlockWeight;

  size_t byte_length() const override {
    return integers_ ? integers().byte_length() + byte_count(scales_) : BlockWeight::byte_length();
  }

  void finish() override {
    const Tensor rows = Tensor::empty({shape[0], static_cast<int64_t>(row().bytes())}, DType::kInt8);
    BlockWeight::export_rows(0, extent(rows, 0), rows.data<uint8_t>());
    Dims grouped = shape;
    grouped.insert(0, 1);
    const Tensor codes = reshaped(narrowed(rows, 1, kScaleBytes, static_cast<int64_t>(row().length)), grouped);
    const Tensor scales = Tensor::empty({shape[0]}, DType::kFloat32);
    for (size_t output = 0; output < scales.size(); ++output)
      std::copy_n(rows.data() + output * extent(rows, 1), kScaleBytes, scales.data() + output * kScaleBytes);
    const Weight made(new IntegerWeight(codes, {}));
    scales_ = IntegerWeight::of(made).by_column(scales, DType::kFloat32);
    integers_ = made;
    panels_ = {};
  }

  void decode(size_t first, size_t count, std::byte* values) const override {
    if (!integers_) return BlockWeight::decode(first, count, values);
    const size_t length = row().length;
    for (size_t output = first; output < first + count; ++output, values += length * sizeof(float))
      integers().decode_output(output, scales_.data<float>()[output], reinterpret_cast<float*>(values));
  }

  void export_rows(size_t first, size_t count, uint8_t* rows) const override {
    if (!integers_) return BlockWeight::export_rows(first, count, rows);
    const BlockRow layout = row();
    const Buffer codes(uint64_t{sizeof(float)} * layout.length);
    std::fill_n(rows, count * layout.bytes(), 0);
    for (size_t output = first; output < first + count; ++output, rows += layout.bytes()) {
      std::copy_n(scales_.data<uint8_t>() + output * kScaleBytes, kScaleBytes, rows);
      integers().decode_output(output, 1, codes.data<float>());
      kernels::cast(rows + kScaleBytes, DType::kInt8, codes.data(), DType::kFloat32, layout.length);
    }
  }

  void convolve(const ConvolutionJob& job) const override {
    if (!integers_ || job.groups != 1) return BlockWeight::convolve(job);
    kernels::Int8Weights weights = integers().weights();
    weights.scales = scales_.data<float>();
    const std::vector<uint8_t> done = convolve_int8(job, weights);
    if (std::ranges::count(done, 0) != 0) convolve_plain(job, unpacked(), done);
  }

 private:
  const IntegerWeight& integers() const { return IntegerWeight::of(integers_); }

  Weight integers_;
  Tensor scales_;
};

}  // namespace

BlockWeight* try_int8_filters(const Dims& shape, Encoding encoding, size_t block_size) {
  if (encoding != Encoding::kInt8 || shape.size() == 2 || shape[0] <= int64_t{kFewOutputs}) return nullptr;
  const int64_t taps = shape.sub(2, shape.size()).product();
  const int64_t length = shape[1] * taps;
  const bool fits = length > 0 && length <= static_cast<int64_t>(block_size) &&
                    ceil_div<int64_t>(shape[1], 4) * taps <= int64_t{kernels::kMaxInt8Depth};
  return fits ? new Int8Filters(shape, encoding, block_size) : nullptr;
}

}  // namespace ft::cpu
