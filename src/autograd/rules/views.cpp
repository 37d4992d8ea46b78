#include "ops/shape/views.h"

#include "autograd/rules.h"
#include "base/error.h"
#include "core/copy.h"
#include "ops/common/run.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"
#include "ops/math/reductions.h"
#include "ops/shape/complex.h"

namespace ft::autograd {
namespace {

// target += values, where several indices of the target may name one element.
void add_through(const Tensor& target, const Tensor& values) {
  if (target.size() == 0) return;
  if (!target.layout().may_repeat_elements()) {
    binary(ElementOp::kAdd, target, values, Out(target));
    return;
  }
  int shortest = -1;
  Dims stretched;
  Layout distinct = target.layout();
  for (int axis = 0; axis < target.rank(); ++axis) {
    if (target.dim(axis) == 1) continue;
    if (shortest < 0 || target.dim(axis) < target.dim(shortest)) shortest = axis;
    if (target.strides()[axis] != 0) continue;
    stretched.push_back(axis);
    distinct.shape[axis] = 1;
  }
  if (!stretched.empty()) return add_through(target.view(distinct), sum(values, stretched, true));
  // Overlapping windows: peeling the shortest axis makes the fewest, longest additions.
  for (int64_t index = 0; index < target.dim(shortest); ++index) {
    add_through(select(target, shortest, index), select(values, shortest, index));
  }
}

void view(const View& primitive, Backward& step) {
  const Tensor& gradient = step.gradient();
  if (gradient.size() == 0) return;
  const Layout layout{gradient.shape(), primitive.strides, primitive.offset};
  if (static_cast<int64_t>(gradient.size()) != step.shape(0).product() || layout.may_repeat_elements()) {
    // In place, so that the parts of a split take time in proportion to their own size.
    return add_through(view_alike(step.total(0), primitive, layout.shape), gradient);
  }
  // The view only rearranges the elements, so nothing needs clearing.
  const Tensor part = Tensor::empty(step.shape(0), gradient.dtype());
  copy(part.view(layout), gradient);
  step.give(0, part);
}

// The two layouts meet only in the storage, so the gradient goes through a stand-in for that.
void strided_view(const AsStrided& primitive, Backward& step) {
  const Tensor& x = step.stored_input(0);
  if (step.gradient().size() == 0) return;
  const Layout layout{step.gradient().shape(), primitive.strides, primitive.offset};
  const Tensor sums = zeros({x.capacity()}, step.dtype(0));
  const Tensor uses = zeros(sums.shape(), DType::kInt64);
  add_through(sums.view(layout), step.gradient());
  add_through(uses.view(x.layout()), full(x.shape(), 1, DType::kInt64));
  require(binary(ElementOp::kNe, uses.view(layout), 0.0),
          {ErrorCode::kGrad, "asStrided reached elements outside its input; call it on a tensor that covers them"});
  step.give(0, div(sums.view(x.layout()), uses.view(x.layout())));
}

}  // namespace

Rule<Copy> rule_of(const Copy&) {
  return {"copy", [](const Copy&, Backward& step) { step.give(0, step.gradient()); }};
}

Rule<Reshape> rule_of(const Reshape&) {
  return {"reshape", [](const Reshape&, Backward& step) { step.give(0, reshape(step.gradient(), step.shape(0))); }};
}

Rule<Reinterpret> rule_of(const Reinterpret&) {
  return {"complex", [](const Reinterpret&, Backward& step) {
            const Tensor& gradient = step.gradient();
            step.give(0, is_complex(gradient.dtype()) ? as_pairs(conj(gradient)) : conj(from_pairs(gradient)));
          }};
}

Rule<View> rule_of(const View&) { return {"view", view}; }
Rule<AsStrided> rule_of(const AsStrided&) { return {"asStrided", strided_view, {kInput0}}; }

}  // namespace ft::autograd
