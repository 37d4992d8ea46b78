#include "autograd/rule.h"

#include "autograd/tape.h"
#include "core/copy.h"
#include "ops/math/elementwise.h"
#include "ops/math/reductions.h"
#include "ops/shape/complex.h"
#include "ops/shape/views.h"

namespace ft::autograd {
namespace {

Tensor widened(const Tensor& x) { return x && is_half(x.dtype()) ? copy_of(x, DType::kFloat32) : x; }

// total += part, in place if nothing else can see `total`. A total that is none counts as zero.
void accumulate(Tensor& total, Tensor part) {
  if (!total) {
    total = std::move(part);
    return;
  }
  if (!total.is_exclusive()) std::swap(total, part);
  total = binary(ElementOp::kAdd, total, part, total.is_exclusive() ? Out(total) : Out());
}

}  // namespace

int Backward::input_count() const { return static_cast<int>(node_.inputs.size()); }
const Tensor& Backward::stored_input(int index) const { return node_.inputs[static_cast<size_t>(index)].saved; }
Tensor Backward::input(int index) const { return widened(stored_input(index)); }
Tensor Backward::result() const { return widened(node_.result); }
const Dims& Backward::shape(int index) const { return node_.inputs[static_cast<size_t>(index)].shape; }
DType Backward::dtype(int index) const { return lane_dtype(node_.inputs[static_cast<size_t>(index)].dtype); }
void Backward::give(int index, Tensor part) const {
  if (!wants(index)) return;
  if (is_complex(part.dtype()) && !is_complex(dtype(index))) part = real(part);
  if (part.shape() != shape(index)) part = sum_to_shape(part, shape(index));
  if (part.dtype() != dtype(index)) part = copy_of(part, dtype(index));
  accumulate(*totals_.own(index), std::move(part));
}

Tensor sum_to_shape(const Tensor& x, const Dims& shape) {
  const int added = x.rank() - shape.size();
  Dims axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) != (axis < added ? 1 : shape[axis - added])) axes.push_back(axis);
  }
  return reshape(axes.empty() ? x : sum(x, axes), shape);
}

// A step along an axis of a view is the same step of x's index wherever it starts, so the first one gives its stride.
Tensor view_alike(const Tensor& x, const primitives::View& view, const Dims& shape) {
  const auto offset_of = [&](int64_t place) {
    int64_t offset = x.offset();
    for (int axis = x.rank() - 1; axis >= 0; place /= x.dim(axis--)) offset += place % x.dim(axis) * x.strides()[axis];
    return offset;
  };
  Layout layout{shape, view.strides, offset_of(view.offset)};
  for (int axis = 0; axis < shape.size(); ++axis) {
    layout.strides[axis] = offset_of(view.offset + view.strides[axis]) - layout.offset;
  }
  return x.view(layout);
}

}  // namespace ft::autograd
