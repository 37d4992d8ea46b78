#pragma once

#include <optional>

#include "core/tensor.h"
#include "core/weight.h"

namespace ft {

// A weight in the device's own layout. Without an encoding, it keeps its float dtype.
Weight pack(const Tensor& weight, std::optional<Encoding> encoding);
Tensor unpack(const Weight& packed);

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
