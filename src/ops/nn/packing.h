#pragma once

#include <optional>

#include "core/tensor.h"
#include "core/weight.h"

namespace ft {

// A weight in the device's own layout. Without an encoding, it keeps its float dtype.
Weight pack(const Tensor& weight, std::optional<Encoding> encoding, std::optional<int64_t> block_size = {});
Tensor unpack(const Weight& packed);

// Checks that a weight can have such blocks. Without a size, they get their usual one.
BlockRow block_row(Encoding encoding, const Dims& shape, std::optional<int64_t> block_size);

// A quantised weight can also be filled in order, a few rows at a time, so that it is never held twice. Rows are uint8
// in the portable layout or, for the encodings that `pack` makes, floats.
Weight empty_weight(Encoding encoding, const Dims& shape, std::optional<int64_t> block_size);
void append_rows(const Weight& packed, const Tensor& rows);
Tensor portable_rows(const Weight& packed, int64_t first, int64_t count);

// What a layer multiplies by, of shape [outputs, inputs, taps...]. One of the two is none.
struct LayerWeight {
  LayerWeight(Tensor plain_weight) : plain(std::move(plain_weight)) {}
  LayerWeight(Weight packed_weight) : packed(std::move(packed_weight)) {}

  Dims shape() const;
  Tensor values() const;

  Tensor plain;
  Weight packed;
};

}  // namespace ft
