// The integers of a model that was quantised elsewhere: value = scale * (integer - zero). A zero has the dtype of its
// integers, and may be none for 0.
#pragma once

#include "primitives/products.h"

namespace ft::primitives {

// round(x / scale) + zero, which saturates in the result's 8 or 16 bits. The scale and the zero have one element.
struct Quantize {
  using Operands = Tensors<3>;  // x, scale, zero
  // First writes the scale and the zero, so that uint8 spans x's values and 0.
  bool is_dynamic;
};

struct Dequantize {
  using Operands = Tensors<3>;  // integers, scale, zero
};

// The sum or the product of two 8-bit tensors, which broadcast.
struct CombineQuantized {
  using Operands = Tensors<8>;  // a, its scale, its zero; the same of b; the result's scale and zero
  bool multiplies;
};

// The operands of a layer on 8-bit integers, of which only x must be there:
// - x, then its scale and its zero, with one element, or in IntegerLinear one for each row;
// - the weight's scales, and int32 offsets that are added to the sums, with one element or one for each output;
// - the bias and the residual of a float32 result;
// - the zero of an 8-bit result, whose scale is in the weight's.
// An int32 result has the sums themselves, and takes no scales or offsets.
using IntegerOperands = Tensors<8>;

// x's rows fall evenly into the weight's groups.
struct IntegerLinear {
  using Operands = IntegerOperands;
  Weight packed;
  const Activation* activation;  // May be null.
};

// The padding has the value of x's zero.
struct IntegerConvolve {
  using Operands = IntegerOperands;
  Convolution geometry;
  Weight packed;
  const Activation* activation;  // May be null.
};

}  // namespace ft::primitives
