#include "ops/fusion/recipe.h"

#include "core/watch.h"
#include "ops/fusion/compile.h"

namespace ft::fusion {

Recipe::Recipe(const primitives::Step& op, const Dims& result_shape)
    : step(op), shape(result_shape), first_bytes_in_use(bytes_in_use()), older_(std::exchange(newest, this)) {
  if (older_ != nullptr) older_->pointer_to_this_ = &older_;
}

void Recipe::leave_list() {
  if (pointer_to_this_ == nullptr) return;
  if (older_ != nullptr) older_->pointer_to_this_ = pointer_to_this_;
  *std::exchange(pointer_to_this_, nullptr) = older_;
}

bool Recipe::is_wanted() const {
  return is_ending ? storage->references > Watch::count(*storage, Watch::Aim::kDefer)
                   : Watch::count(*storage, Watch::Aim::kNotice) != 0;
}

void Recipe::settle() {
  const Tensor target = result();
  Compiled compiled = compile(target, target, Goal::kSettle);
  // What only this op held is freed now, and may leave an input that nothing else can see.
  operands = {};
  leave_list();
  for (Tensor& input : compiled.operands) {
    if (input.is_same(target) || !input.is_exclusive() || input.dtype() != target.dtype()) continue;
    if (!target.storage().take_memory(input.storage())) continue;
    input = target;
    break;
  }
  target.storage().allocate();
  compiled.run();
  target.storage().end_deferral();
}

void Recipe::copy(const Tensor& target, const Tensor& source) {
  const Compiled compiled = compile(target, source.view(source.layout().broadcast_to(target.shape())), Goal::kCopy);
  compiled.run();
}

}  // namespace ft::fusion
