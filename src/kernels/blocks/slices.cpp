#include "kernels/blocks/slices.h"

namespace ft::kernels {
namespace {

using namespace simd;

size_t group_size_of(const BlockRow& row) {
  const size_t fixed = info(row.encoding).group_size;
  return fixed != 0 ? fixed : row.block_size % 32 == 0 ? 32 : 16;
}

// Writes one output's values from a unit of bytes.
void decode_unit(float* values, const uint8_t* words, u16x8 flips, float offset, float scale, float min) {
  FT_UNROLL for (size_t step = 0; step < 4; ++step) {
    const auto word = splat<u32x4>(load<uint32_t>(words + 32 * step)) ^ std::bit_cast<u32x4>(flips);
    const auto bytes = std::bit_cast<u8x16>(word);
    const auto codes = convert<i32x4>(__builtin_shufflevector(bytes, bytes, 0, 1, 2, 3));
    store(values + 4 * step, (convert<f32x4>(codes) - offset) * scale + min);
  }
}

}  // namespace

Slicing::Slicing(const BlockMatrix& whole)
    : matrix(whole),
      format(format_of(matrix.row.encoding)),
      bits(info(matrix.row.encoding).bits),
      has_table(format.codes == Codes::kTable),
      group_size(group_size_of(matrix.row)),
      groups_per_scale(info(matrix.row.encoding).group_size != 0 ? 1 : matrix.row.block_size / group_size),
      count(ceil_div(matrix.row.length, kMaxSliceInputs)),
      codes_(matrix.codes(0)),
      row_bytes_(matrix.row.bytes()),
      block_groups_(matrix.row.block_size / group_size),
      all_groups_(ceil_div(matrix.row.length, group_size)),
      // A header with a scale for each group is decoded whole.
      groups_(round_up(ceil_div(all_groups_, std::max<size_t>(count, 1)), block_groups_ / groups_per_scale)) {}

Slice Slicing::operator[](size_t index) const {
  const size_t first = index * groups_;
  const size_t groups = std::min(groups_, all_groups_ - first);
  const size_t skipped = first % block_groups_;
  return {first * group_size, groups, first / block_groups_, ceil_div(skipped + groups, block_groups_), skipped};
}

void Slicing::decode_headers(size_t output, const Slice& slice, float* scales, float* shifts) const {
  const size_t before = slice.first_block * info(matrix.row.encoding).header_bytes * kPanelOutputs;
  format.decode({matrix.panels + output * row_bytes_ + before, slice.blocks, scales, shifts});
}

void decode_rows(const BlockMatrix& matrix, size_t first, size_t count, float* values) {
  const Slicing slices(matrix);
  const size_t length = matrix.row.length;
  const auto flips = splat<u16x8>(slices.is_wide() ? flipped_bits() : 0);
  uint8_t bytes[kPanelOutputs * kMaxSliceInputs];
  float scales[kPanelOutputs * kMaxSliceGroups];
  float shifts[kPanelOutputs * kMaxSliceGroups];
  for (size_t panel = first - first % kPanelOutputs; panel < first + count; panel += kPanelOutputs) {
    for (size_t index = 0; index < slices.count; ++index) {
      const Slice slice = slices[index];
      slices.unpack(panel, slice, bytes);
      slices.decode_headers(panel, slice, scales, shifts);
      const size_t inputs = std::min(slice.groups * slices.group_size, length - slice.first_input);
      for (size_t output = std::max(panel, first); output < std::min(panel + kPanelOutputs, first + count); ++output) {
        float row[kMaxSliceInputs];
        for (size_t input = 0; input < inputs; input += kUnitInputs) {
          const size_t group = slice.skipped_groups + input / slices.group_size;
          const size_t at = group / slices.groups_per_scale * kPanelOutputs + output - panel;
          decode_unit(row + input, bytes + input * kPanelOutputs + 4 * (output - panel), flips,
                      slices.format.shift == Shift::kZero ? shifts[at] : static_cast<float>(slices.format.offset),
                      scales[at], slices.format.shift == Shift::kMin ? shifts[at] : -0.0F);
        }
        std::copy_n(row, inputs, values + (output - first) * length + slice.first_input);
      }
    }
  }
}

}  // namespace ft::kernels
