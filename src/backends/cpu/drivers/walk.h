#pragma once

#include <array>
#include <cstddef>

#include "core/tensor.h"

namespace ft::cpu {

inline constexpr int kFewOperands = 4;
inline constexpr int kManyOperands = 32;

// Loop nest over several strided operands of one shape. Axes of size one are dropped, and
// neighbours that every operand crosses evenly are merged, so that inner loops are long.
template <int kMaxOperands>
class WalkOf {
 public:
  // One byte distance for each operand.
  using Offsets = std::array<ptrdiff_t, kMaxOperands>;

  struct Axis {
    size_t size = 1;
    Offsets steps{};
  };

  // Adds an axis inside those added so far.
  void push(const Axis& axis);

  // Reorders the axes so that an operand is visited in the order of its addresses.
  void sort_by_operand(int operand);

  int rank() const { return rank_; }
  const Axis& operator[](int axis) const { return axes_[axis]; }
  // Takes an axis out, for the caller to loop over. A missing axis (-1) has size one.
  Axis take(int axis);
  Axis take_innermost() { return take(rank_ - 1); }

  size_t count() const;
  // Where each operand stands at the index-th position, for index below count().
  Offsets offsets(size_t index) const;

 private:
  int rank_ = 0;
  std::array<Axis, kMaxRank> axes_;
};

using Walk = WalkOf<kFewOperands>;

// The distance in bytes between neighbours along an axis of a tensor.
inline ptrdiff_t byte_step(const Tensor& tensor, int axis) {
  return static_cast<ptrdiff_t>(tensor.strides()[axis] * static_cast<int64_t>(width_of(tensor.dtype())));
}

// index * step. The product wraps in 32 bits, as addresses past 2 GiB need it to.
inline ptrdiff_t advance(size_t index, ptrdiff_t step) {
  return static_cast<ptrdiff_t>(index * static_cast<size_t>(step));
}

}  // namespace ft::cpu
