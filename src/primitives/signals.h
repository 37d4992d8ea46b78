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

// The discrete Fourier transform, times `scale`, in float32 or float64. A complex signal and its spectrum are both
// [..., length, 2]. A real signal is [..., length], and its spectrum is [..., length / 2 + 1, 2], of whose first bin,
// and last if the length is even, the inverse ignores the imaginary part.
struct Fourier {
  using Operands = Tensors<1>;
  int64_t length;
  bool is_real;
  bool is_inverse;
  double scale;
};

}  // namespace ft::primitives
