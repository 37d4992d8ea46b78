#include "ops/shape/indexing.h"

#include "base/checked.h"
#include "base/error.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"
#include "ops/shape/copying.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

// Indices along one axis of a table. Every op here is one of three primitives over a selection.
struct Selection {
  int axis;
  Tensor indices;    // Of the table's rank.
  Dims shape;        // Of the elements selected, at the table's rank.
  Dims shown_shape;  // The same as the caller sees it, with the axes that the indices came in.
};

// As take_along_axis selects.
Selection select_elements(const Tensor& table, const Tensor& indices, int64_t given_axis) {
  const int axis = normalize_axis(given_axis, table.rank());
  bool fits = indices.rank() == table.rank();
  Dims shape = indices.shape();
  for (int other = 0; fits && other < table.rank(); ++other) {
    if (other == axis || table.dim(other) == 1) continue;
    fits = shape[other] == 1 || shape[other] == table.dim(other);
    shape[other] = table.dim(other);
  }
  if (!fits) {
    fail(ErrorCode::kShape, "indices of shape {} must have the rank of shape {}, and broadcast with it off axis {}",
         indices.shape(), table.shape(), axis);
  }
  element_count(shape);
  if (!is_integer(indices.dtype()))
    fail(ErrorCode::kDtype, "indices must have an integer dtype such as int32, got {}", indices.dtype());
  return {axis, indices, shape, shape};
}

// As `take` selects.
Selection select_entries(const Tensor& table, const Tensor& indices, int64_t given_axis) {
  const int axis = normalize_axis(given_axis, table.rank());
  const Dims along_axis = Dims::filled(table.rank(), 1).with(axis, static_cast<int64_t>(indices.size()));
  Selection selection = select_elements(table, reshape(indices, along_axis), axis);
  selection.shown_shape = table.shape().sub(0, axis);
  selection.shown_shape.append(indices.shape());
  selection.shown_shape.append(table.shape().sub(axis + 1, table.rank()));
  return selection;
}

using Select = Selection (*)(const Tensor&, const Tensor&, int64_t);

Dims table_shape(const Tensor& x, std::optional<int64_t> axis) {
  return axis ? x.shape() : Dims{static_cast<int64_t>(x.size())};
}

// Spares a view, and a step on the gradient tape, where the shape is right already.
Tensor in_shape(const Tensor& x, const Dims& shape) { return x.shape() == shape ? x : reshape(x, shape); }

Tensor fitted(const Tensor& values, const Selection& selection) {
  return in_shape(broadcast_to(values, selection.shown_shape), selection.shape);
}

Tensor gather(Select select, const Tensor& x, const Tensor& indices, std::optional<int64_t> axis) {
  const Tensor table = in_shape(x, table_shape(x, axis));
  const Selection selection = select(table, indices, axis.value_or(0));
  return in_shape(
      run(primitives::Gather{selection.axis}, {table, selection.indices}, Tensor::empty(selection.shape, x.dtype())),
      selection.shown_shape);
}

Tensor accumulate(Select select, const Tensor& x, const Tensor& indices, const Operand& values,
                  std::optional<int64_t> axis) {
  const DType dtype = promote(x, values);
  require_numbers(dtype);
  const DType working = is_half(dtype) ? DType::kFloat32 : dtype;
  const Tensor table = in_shape(x, table_shape(x, axis));
  const Selection selection = select(table, indices, axis.value_or(0));
  const Tensor terms = fitted(as_dtype(values.to_tensor(dtype), working), selection);
  const Tensor sums = run(primitives::ScatterAdd{selection.axis}, {table, selection.indices, terms},
                          Tensor::empty(table.shape(), working));
  return in_shape(as_dtype(sums, dtype), x.shape());
}

// The indices address x as if it had `shape`.
void scatter(Select select, const Tensor& x, const Dims& shape, const Tensor& indices, const Operand& values,
             int64_t axis) {
  const Tensor source = values.to_tensor(x.dtype());
  if (is_inexact(x.dtype())) refuse_recorded_value(source);
  x.begin_write();
  const NoGrad unrecorded;
  const auto apart = [&](const Tensor& input, DType dtype) {
    return input.dtype() != dtype || input.may_overlap(x) ? copy_of(input, dtype) : input;
  };
  // Where no view has that shape, this is a copy, to be written back.
  const Tensor table = in_shape(x, shape);
  const Tensor written = &table.storage() == &x.storage() ? x : reshape(table, x.shape());
  const Selection selection = select(table, apart(indices, indices.dtype()), axis);
  run(primitives::Scatter{selection.axis}, {selection.indices, fitted(apart(source, x.dtype()), selection)}, table);
  copy(x, written);
}

void require_mask(const Tensor& mask) {
  if (mask.dtype() != DType::kBool && mask.size() != 0) {
    fail(ErrorCode::kDtype, "the mask must have dtype bool, got {}", mask.dtype());
  }
}

// x's shape, with the axes that the mask covers merged into one.
Dims masked_shape(const Tensor& x, const Tensor& mask) {
  require_mask(mask);
  if (mask.rank() > x.rank() || x.shape().sub(0, mask.rank()) != mask.shape()) {
    fail(ErrorCode::kShape, "a mask of shape {} does not match the leading axes of shape {}", mask.shape(), x.shape());
  }
  Dims shape = x.shape().sub(mask.rank(), x.rank());
  shape.insert(0, static_cast<int64_t>(mask.size()));
  return shape;
}

}  // namespace

Tensor take_along_axis(const Tensor& x, Indices indices, std::optional<int64_t> axis) {
  return gather(select_elements, x, indices.tensor, axis);
}

Tensor take(const Tensor& x, Indices indices, std::optional<int64_t> axis) {
  return gather(select_entries, x, indices.tensor, axis);
}

Tensor scatter_add(const Tensor& x, Indices indices, const Operand& values, std::optional<int64_t> axis) {
  return accumulate(select_elements, x, indices.tensor, values, axis);
}

void add_along_axis(const Tensor& target, const Tensor& indices, const Tensor& values, int axis) {
  const NoGrad unrecorded;
  const Selection selection = select_elements(target, indices, axis);
  run(primitives::ScatterAdd{selection.axis}, {target, indices, fitted(as_dtype(values, target.dtype()), selection)},
      target);
}

Tensor index_add(const Tensor& x, Indices indices, const Operand& values, std::optional<int64_t> axis) {
  return accumulate(select_entries, x, indices.tensor, values, axis);
}

void put_along_axis(const Tensor& x, Indices indices, const Operand& values, std::optional<int64_t> axis) {
  scatter(select_elements, x, table_shape(x, axis), indices.tensor, values, axis.value_or(0));
}

void put(const Tensor& x, Indices indices, const Operand& values, std::optional<int64_t> axis) {
  scatter(select_entries, x, table_shape(x, axis), indices.tensor, values, axis.value_or(0));
}

Tensor repeated_positions(const Tensor& counts, DType dtype) { return backend_of(counts).positions(counts, dtype); }

Tensor true_positions(const Tensor& x, DType dtype) { return repeated_positions(dense(x, DType::kBool), dtype); }

Tensor masked_select(const Tensor& x, Indices mask) {
  const Tensor table = in_shape(x, masked_shape(x, mask.tensor));
  return take(table, {true_positions(mask.tensor)}, 0);
}

void masked_assign(const Tensor& x, Indices mask, const Operand& values) {
  const Dims shape = masked_shape(x, mask.tensor);
  scatter(select_entries, x, shape, true_positions(mask.tensor), values, 0);
}

Tensor masked_fill(const Tensor& x, Indices mask, const Operand& value) {
  require_mask(mask.tensor);
  const Tensor filler = broadcast_to(as_dtype(value.to_tensor(x.dtype()), x.dtype()), x.shape());
  mask.tensor.layout().broadcast_to(x.shape());
  return where(mask.tensor, filler, x);
}

Tensor one_hot(const Tensor& indices, int64_t classes, DType dtype) {
  require_numbers(dtype);
  Dims shape = indices.shape();
  shape.push_back(classes);
  Tensor result = zeros(shape, dtype);
  put_along_axis(result, {expand_dims(indices, {-1})}, 1.0, -1);
  return result;
}

}  // namespace ft
