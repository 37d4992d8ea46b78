// Matrix products and convolutions.
#pragma once

#include "base/specs/element_op.h"
#include "base/specs/windows.h"
#include "core/weight.h"
#include "primitives/operands.h"

namespace ft::primitives {

// On real operands of two axes or more. The leading axes broadcast.
struct Matmul {
  using Operands = Tensors<2>;
};

// An op of one operand.
struct Activation {
  ElementOp op;
  ElementParameters parameters;
};

// The operands of a layer that gives activation(sums + bias + residual): x, the weight, the bias and the residual. The
// weight is none if it is packed. The last two may be none, and the residual broadcasts. The rules of these layers
// know no residual or activation, so an op that wants gradients leaves those out.
using LayerOperands = Tensors<4>;

// x times the transpose of a weight of shape [outputs, inputs], along x's last axis.
struct Linear {
  using Operands = LayerOperands;
  Weight packed;
  const Activation* activation;  // May be null.
};

// Between [images, channels, y.input, x.input] and [images, outputs, y.output, x.output].
struct Convolution {
  Window y;
  Window x;
  int64_t groups;
};

struct Convolve {
  using Operands = LayerOperands;
  Convolution geometry;
  Weight packed;
  const Activation* activation;  // May be null.
};

// The other way, with the same weight: a transposed convolution, or the gradient of a convolution's input.
struct ConvolveTransposed {
  using Operands = Tensors<2>;  // outputs, weight of rank 4
  Convolution geometry;
};

// The gradient of a convolution's weight, in float32 or float64.
struct Correlate {
  using Operands = Tensors<2>;  // x, the gradient of the outputs
  Convolution geometry;
};

// The values of a packed weight.
struct Unpack {
  using Operands = Tensors<1>;  // the outputs that are wanted, as integers within range, or none for all
  Weight packed;
};

// Some outputs of a weight that has blocks, as uint8 in the portable layout.
struct PortableRows {
  using Operands = Tensors<0>;
  Weight packed;
  int64_t first;
};

}  // namespace ft::primitives
