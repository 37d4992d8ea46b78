// The inputs of a matrix are taken a slice at a time, so that scratch has a fixed size. A slice is whole groups: 16 or
// 32 inputs, over which neither the weights' scale nor the activations' changes.
#pragma once

#include "kernels/blocks/codes.h"

namespace ft::kernels {

inline constexpr size_t kMaxSliceInputs = 1024;
inline constexpr size_t kMaxSliceGroups = kMaxSliceInputs / kUnitInputs;

struct Slice {
  size_t first_input;
  size_t groups;
  // The blocks that it has a part of, and how many groups of the first come before it.
  size_t first_block;
  size_t blocks;
  size_t skipped_groups;
};

class Slicing {
 public:
  explicit Slicing(const BlockMatrix& matrix);

  const BlockMatrix& matrix;
  const BlockFormat& format;
  const int bits;
  const bool has_table;
  const size_t group_size;
  const size_t groups_per_scale;
  const size_t count;

  // Whether a code can be 128 or more.
  bool is_wide() const { return bits == 8 || has_table; }
  size_t most_groups() const { return groups_; }
  Slice operator[](size_t index) const;

  // The next three are for the panel that starts at `output`.
  const uint8_t* units(size_t output, const Slice& slice) const {
    return codes_ + output * row_bytes_ + slice.first_input * static_cast<size_t>(bits);
  }
  void unpack(size_t output, const Slice& slice, uint8_t* bytes) const {
    unpack_units(bits, has_table, units(output, slice), slice.groups * group_size / kUnitInputs, bytes);
  }
  // Each as [scale][output], from the first block on. `shifts` is left alone if the format has none.
  void decode_headers(size_t output, const Slice& slice, float* scales, float* shifts) const;

 private:
  const uint8_t* codes_;
  size_t row_bytes_;
  size_t block_groups_;
  size_t all_groups_;
  size_t groups_;
};

}  // namespace ft::kernels
