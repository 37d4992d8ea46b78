// Primitives for sequences and signals. Operands are contiguous, and have the result's dtype.
#pragma once

#include "primitives/operands.h"

namespace ft::primitives {

// The next hidden state of an LSTM or a GRU, as [batch, units] of float32 with at least four units. The sums are
// [batch, gates * units], in PyTorch's order. An LSTM's state is its cell, and the next one is written. A GRU's is the
// hidden state, and it has no last operand.
struct Gate {
  using Operands = Tensors<4>;  // sums from the input, sums from the hidden state, state, next cell
};

// The discrete Fourier transform of [..., length, 2] of float32 or float64. Neither direction divides by the length.
struct Fourier {
  using Operands = Tensors<1>;
  bool is_inverse;
};

}  // namespace ft::primitives
