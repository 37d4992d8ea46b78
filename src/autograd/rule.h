// The form of a gradient rule. For each primitive that has one, rules.h declares a function such as:
//
//   void product(const Matmul& primitive, Backward& step) {
//     if (step.wants(0)) step.give(0, matmul(step.gradient(), transposed(step.input(1))));
//     if (step.wants(1)) step.give(1, matmul(transposed(step.input(0)), step.gradient()));
//   }
//   Rule<Matmul> rule_of(const Matmul&) { return {"matmul", product, {kInput1, kInput0}}; }
//
// Rules work in float32 or float64. A gradient is rounded to 16 bits only when it reaches a leaf, since a count, a
// constant or a sum on the way could lie outside that range.
//
// Users see a complex gradient as PyTorch has it: dL/d(real part) + i dL/d(imaginary part). Rules see and give its
// conjugate, so that the rule of an analytic op is the real one, unchanged.
//
// Nothing is recorded while a rule runs. A by-product that a rule needs is one more operand of its primitive.
#pragma once

#include <array>
#include <cstdint>

#include "base/function_ref.h"
#include "core/tensor.h"
#include "primitives/movement.h"

namespace ft::autograd {

// A set of the tensors that an op took and gave.
using Reads = uint16_t;
inline constexpr Reads kNothing = 0;
inline constexpr Reads kInput0 = 1 << 0;
inline constexpr Reads kInput1 = 1 << 1;
inline constexpr Reads kInput2 = 1 << 2;
inline constexpr Reads kInput3 = 1 << 3;
inline constexpr Reads kInput4 = 1 << 4;
inline constexpr Reads kEveryInput = 1 << 8;
inline constexpr Reads kResult = 1 << 9;

struct Node;

// One op's part in a backward pass.
class Backward {
 public:
  // Where the pass sums the gradient of each input.
  struct Totals {
    FunctionRef<Tensor*(int)> own;      // Null if none is wanted.
    FunctionRef<Tensor(int)> in_place;  // See `total`.
  };

  Backward(const Node& node, Tensor gradient, const Totals& totals)
      : node_(node), gradient_(std::move(gradient)), totals_(totals) {}

  // Of the result's shape and working dtype, in any layout. A rule may overwrite it only if it is_exclusive().
  const Tensor& gradient() const { return gradient_; }

  int input_count() const;
  bool wants(int index) const { return totals_.own(index) != nullptr; }
  // With 16-bit floats widened. Each is none unless the rule lists it for a wanted gradient.
  Tensor input(int index) const;
  Tensor result() const;
  // As the op recorded it, for a primitive that widens as it reads.
  const Tensor& stored_input(int index) const;
  // Those of an input's gradient, whether or not the input is saved.
  const Dims& shape(int index) const;
  DType dtype(int index) const;

  // Adds to an input's gradient, if that is wanted. `part` may have any layout and float or complex dtype, and
  // any shape that the input broadcasts to. A wanted gradient that is never given is zero.
  void give(int index, Tensor part) const;
  // Where a rule that touches few elements of a wanted gradient adds to them in place. It has that shape and dtype, and
  // any layout: for an input that is a view, it is that view of the gradient of what was viewed.
  Tensor total(int index) const { return totals_.in_place(index); }

 private:
  const Node& node_;
  Tensor gradient_;
  Totals totals_;
};

// For each input, what its gradient is computed from. Only that is saved, and checked for changes.
using ReadsOfInputs = std::array<Reads, 4>;

template <class Primitive>
struct Rule {
  const char* name;  // For messages.
  void (*backward)(const Primitive& primitive, Backward& step);
  ReadsOfInputs reads{};
};

// Undoes broadcasting: sums over the axes along which `shape` was stretched to x's.
Tensor sum_to_shape(const Tensor& x, const Dims& shape);

// The same view, of this shape, of another tensor with the shape of its operand and any layout. It is not empty.
Tensor view_alike(const Tensor& x, const primitives::View& view, const Dims& shape);

}  // namespace ft::autograd
