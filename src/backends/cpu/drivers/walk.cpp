#include "backends/cpu/drivers/walk.h"

#include <cstdlib>

namespace ft::cpu {

template <int kMaxOperands>
void WalkOf<kMaxOperands>::push(const Axis& axis) {
  if (axis.size == 1) return;
  bool merges = rank_ > 0;
  for (int operand = 0; merges && operand < kMaxOperands; ++operand) {
    merges = axes_[rank_ - 1].steps[operand] == advance(axis.size, axis.steps[operand]);
  }
  if (merges) {
    axes_[rank_ - 1] = {axes_[rank_ - 1].size * axis.size, axis.steps};
  } else {
    axes_[rank_++] = axis;
  }
}

template <int kMaxOperands>
void WalkOf<kMaxOperands>::sort_by_operand(int operand) {
  WalkOf sorted;
  while (rank_ > 0) {
    int widest = 0;
    for (int axis = 1; axis < rank_; ++axis) {
      if (std::abs(axes_[axis].steps[operand]) > std::abs(axes_[widest].steps[operand])) widest = axis;
    }
    sorted.push(take(widest));
  }
  *this = sorted;
}

template <int kMaxOperands>
auto WalkOf<kMaxOperands>::take(int axis) -> Axis {
  if (axis < 0) return {};
  const Axis taken = axes_[axis];
  for (--rank_; axis < rank_; ++axis) axes_[axis] = axes_[axis + 1];
  return taken;
}

template <int kMaxOperands>
size_t WalkOf<kMaxOperands>::count() const {
  size_t result = 1;
  for (int axis = 0; axis < rank_; ++axis) result *= axes_[axis].size;
  return result;
}

template <int kMaxOperands>
auto WalkOf<kMaxOperands>::offsets(size_t index) const -> Offsets {
  Offsets result{};
  for (int axis = rank_ - 1; axis >= 0 && index != 0; --axis) {
    const Axis& each = axes_[axis];
    const size_t position = axis == 0 ? index : index % each.size;
    index = axis == 0 ? 0 : index / each.size;
    for (int operand = 0; operand < kMaxOperands; ++operand) result[operand] += advance(position, each.steps[operand]);
  }
  return result;
}

template class WalkOf<kFewOperands>;
template class WalkOf<kManyOperands>;

}  // namespace ft::cpu
