#include "backends/cpu/weights/blocks.h"

#include <algorithm>
#include <atomic>

#include "backends/cpu/backend.h"
#include "backends/cpu/support.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/copy.h"

namespace ft::cpu {
namespace {

using kernels::kPanelOutputs;

// Rows of the input that are quantised at a time, which bounds the scratch.
constexpr size_t kBandRows = 512;
// Weights that are quantised at a time, so that a weight which must be converted first is never held twice.
constexpr int64_t kSlabValues = 1 << 17;

Tensor quantized(const Tensor& rows, const BlockRow& row, int64_t first_output) {
  const Tensor values = dense(rows, DType::kFloat32);
  Tensor blocks = Tensor::empty({rows.dim(0), static_cast<int64_t>(row.bytes())}, DType::kUint8);
  const auto quantize = [&](size_t index) {
    return kernels::quantize_row(row, values.data<float>() + index * row.length,
                                 blocks.data<uint8_t>() + index * row.bytes());
  };
  std::atomic<bool> is_finite = true;
  parallel_ranges(extent(rows, 0), 2 * row.length, [&](size_t first, size_t last) {
    for (size_t index = first; index < last; ++index) {
      if (!quantize(index)) is_finite = false;
    }
  });
  for (size_t index = 0; !is_finite; ++index) {
    if (quantize(index)) continue;
    fail(ErrorCode::kArgument, "{} needs finite weights, but output {} has NaN or an infinity", info(row.encoding).name,
         first_output + static_cast<int64_t>(index));
  }
  return blocks;
}

}  // namespace

BlockWeight::BlockWeight(const Dims& weight_shape, Encoding weight_encoding, size_t block)
    : PackedWeight(weight_shape, weight_encoding) {
  block_size = block;
  panels_ = allocate(round_up<int64_t>(shape[0], kPanelOutputs) * static_cast<int64_t>(row().bytes()), DType::kUint8);
  clear(panels_);
}

size_t BlockWeight::byte_length() const { return byte_count(panels_); }

kernels::BlockMatrix BlockWeight::matrix() const {
  return {row(), static_cast<size_t>(shape[0]), panels_.data<uint8_t>()};
}

void BlockWeight::decode(size_t first, size_t count, std::byte* values) const {
  kernels::decode_rows(matrix(), first, count, reinterpret_cast<float*>(values));
}

void BlockWeight::multiply(const Tensor& sums, const Tensor& rows, const kernels::Epilogue& epilogue) const {
  const kernels::BlockMatrix weights = matrix();
  for (size_t first = 0; first < extent(rows, 0); first += kBandRows) {
    const size_t count = std::min(kBandRows, extent(rows, 0) - first);
    const Tensor x =
        dense(narrowed(rows, 0, static_cast<int64_t>(first), static_cast<int64_t>(count)), DType::kFloat32);
    const size_t offset = first * weights.outputs;
    const kernels::BlockProduct product{weights, count, x.data<float>(), sums.data<float>() + offset,
                                        epilogue.from(first, offset, sizeof(float))};
    const Buffer scratch(kernels::scratch_bytes(product));
    kernels::multiply(product, scratch.data());
  }
}

void BlockWeight::convolve(const ConvolutionJob& job) const { convolve_plain(job, unpacked()); }

void BlockWeight::import_rows(size_t first, size_t count, const uint8_t* rows) const {
  const kernels::BlockMatrix weights = matrix();
  const size_t base = first - first % kPanelOutputs;
  const size_t end = first + count;
  parallel_ranges(ceil_div(end - base, kPanelOutputs), kPanelOutputs * weights.row.length, [&](size_t from, size_t to) {
    const size_t start = std::max(first, base + from * kPanelOutputs);
    kernels::import_rows(weights, start, std::min(end, base + to * kPanelOutputs) - start,
                         rows + (start - first) * weights.row.bytes());
  });
}

void BlockWeight::export_rows(size_t first, size_t count, uint8_t* rows) const {
  kernels::export_rows(matrix(), first, count, rows);
}

Weight Cpu::empty_weight(const Dims& shape, Encoding encoding, size_t block_size) {
  BlockWeight* filters = try_int8_filters(shape, encoding, block_size);
  return Weight(filters != nullptr ? filters : new BlockWeight(shape, encoding, block_size));
}

void Cpu::append_rows(const Weight& packed, const Tensor& rows) {
  auto& weight = static_cast<BlockWeight&>(packed.body());
  const BlockRow row = weight.row();
  const int64_t slab = round_up<int64_t>(kSlabValues / (static_cast<int64_t>(row.length) + 1) + 1, kPanelOutputs);
  for (int64_t first = 0; row.length != 0 && first < rows.dim(0); first += slab) {
    const Tensor part = narrowed(rows, 0, first, std::min(slab, rows.dim(0) - first));
    const int64_t output = weight.rows_filled + first;
    const Tensor blocks = is_float(rows.dtype()) ? quantized(part, row, output) : dense(part);
    weight.import_rows(static_cast<size_t>(output), extent(blocks, 0), blocks.data<uint8_t>());
  }
  if (rows.dim(0) != 0 && weight.rows_filled + rows.dim(0) == weight.shape[0]) weight.finish();
}

void Cpu::run(const PortableRows& primitive, const PortableRows::Operands&, const Tensor& result) {
  if (result.size() == 0) return;
  static_cast<const BlockWeight&>(primitive.packed.body())
      .export_rows(static_cast<size_t>(primitive.first), extent(result, 0), result.data<uint8_t>());
}

}  // namespace ft::cpu
