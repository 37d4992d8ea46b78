// Layers that have kernels of their own. The result is float32 or float64, and operands have that dtype too.
#pragma once

#include "base/specs/windows.h"
#include "primitives/operands.h"

namespace ft::primitives {

enum class NormKind : uint8_t { kLayer, kRms, kLength, kGroup, kBatch };

// (x - mean) * factor * weight + bias, on contiguous operands. All but x may be none. A mean and a variance stand in
// for those of the batch. `moments` is written: the mean of each channel, and then the variance of each.
struct Normalize {
  using Operands = Tensors<6>;  // x, weight, bias, mean, variance, moments
  NormKind kind;
  int64_t count;  // Of the groups for kGroup, and else of the last axes.
  double eps;

  // Whether there is a weight for each entry of axis 1, and not for each element of the last axes.
  bool has_channels() const { return kind >= NormKind::kGroup; }
};

// The gradient of x, which is not empty. `totals` is written: the weight's gradient as one row, and the bias's as
// another.
struct NormalizeBackward {
  using Operands = Tensors<6>;  // gradient, x, weight, mean, variance, totals
  Normalize forward;
};

// On [..., heads, length, depth]. Along an axis where an operand has fewer entries than the result, each serves an
// equal share. The mask is bool or is added, and may be none. `terms` may be none too, and is written: for each query,
// what was taken from its scores before exp, and what its weights were then multiplied by. Without it, k and v may be
// 16-bit floats of one dtype beside a float32 result.
struct Attend {
  using Operands = Tensors<5>;  // q, k, v, mask, terms
  int64_t diagonal;             // Query i sees the keys up to i + diagonal.
  double scale;
};

// Adds the gradient of q to the result, and the others to the last three operands, of which the mask's may be none. All
// four are contiguous, and have the leading axes of `out`.
struct AttendBackward {
  using Operands = Tensors<10>;  // q, k, v, mask, terms, out, gradient, of k, of v, of the mask
  Attend forward;
};

// Turns the first pairs of features of [..., length, features].
struct Rotate {
  using Operands = Tensors<3>;  // x of any dtype, and contiguous cosines and sines of [positions, pairs], which repeat
  bool is_interleaved;
};

// [positions, pairs] of (first_position + position) * frequency, brought within half a turn in float64.
struct Angles {
  // The positions, of any shape, or none for 0, 1, 2...; and the frequencies, or none for base^(-pair / pairs).
  using Operands = Tensors<2>;
  double first_position;
  double base;
};

// Resizes one axis by a filter. `taps` has the Taps of each output. With one weight to an output, its taps share it.
struct Resample {
  using Operands = Tensors<3>;  // x of any dtype, and contiguous taps and weights
  int axis;
  int64_t dilation;  // From one tap to the next.
};

// Adds the gradient of x to the result.
struct ResampleBackward {
  using Operands = Tensors<3>;  // gradient, taps, weights
  Resample forward;
};

// Over the last two axes of a contiguous x. NaN wins, and a window that holds only padding gives minus infinity.
// `places` may be none, and is written: where each maximum is in its plane, as int32, or 0 for such a window.
struct MaxPool {
  using Operands = Tensors<2>;  // x, places
  PoolAxis rows;
  PoolAxis columns;
};

// Adds each gradient to the result, at its window's first maximum or last NaN.
struct MaxPoolBackward {
  using Operands = Tensors<2>;  // gradient, x
  MaxPool forward;
};

}  // namespace ft::primitives
