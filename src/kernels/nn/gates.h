// The element-wise part of a recurrent layer's step, for one sample. It needs at least four units.
#pragma once

#include <cstddef>

namespace ft::kernels {

// Outputs overlap no input. Each of the two sums has a run of `units` for each gate.
struct Gates {
  size_t units;
  const float* from_input;
  const float* from_hidden;
  const float* state;
};

// The gates are input, forget, candidate and output, and the state is the cell.
void lstm_step(const Gates& gates, float* hidden, float* cell);
// The gates are reset, update and candidate, and the state is the hidden one.
void gru_step(const Gates& gates, float* hidden);

}  // namespace ft::kernels
