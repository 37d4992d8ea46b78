#include "ops/indexing.h"

#include <algorithm>
#include <cstdlib>

#include "base/checked.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/map.h"
#include "core/walk.h"
#include "kernels/gather.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/record.h"
#include "ops/views.h"

namespace ft {
namespace {

// Elements that one call of a kernel moves.
constexpr size_t kTileSize = 1 << 14;

enum class Move : uint8_t { kGather, kScatter, kAdd };

// Checked indices along one axis of a table. Every op here is one of three moves over a selection.
struct Selection {
  int axis;
  Tensor indices;    // Of the table's rank.
  Tensor positions;  // The same, from zero up, as dense 32-bit words.
  Dims shape;        // Of the elements selected, at the table's rank.
  Dims shown_shape;  // The same as the caller sees it, with the axes that the indices came in.
};

Tensor positions_of(const Tensor& indices, int axis, int64_t size) {
  const DType dtype = indices.dtype();
  if (!is_integer(dtype)) fail(ErrorCode::kDtype, "indices must have an integer dtype such as int32, got {}", dtype);
  if (width_of(dtype) == 4) {
    // A negative index has its top bit set, so it fails this test too.
    Tensor words = dense(indices);
    const auto limit = static_cast<uint32_t>(std::min<int64_t>(size, INT32_MAX));
    if (kernels::are_all_below(words.data<uint32_t>(), words.size(), limit)) return words;
  }
  const Tensor wide = dense(indices, DType::kInt64);
  Tensor positions = Tensor::empty(indices.shape(), DType::kUint32);
  const int64_t lowest = dtype == DType::kUint64 ? 0 : -size;
  const size_t done =
      kernels::resolve_indices(positions.data<uint32_t>(), wide.data<int64_t>(), wide.size(), lowest, size);
  if (done == wide.size()) return positions;
  const int64_t index = wide.data<int64_t>()[done];
  fail(ErrorCode::kIndex, "index {} is out of range for axis {} of size {}",
       index < 0 && dtype == DType::kUint64 ? MessagePart("past 2^63") : MessagePart(index), axis, size);
}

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
  return {axis, indices, positions_of(indices, axis, table.dim(axis)), shape, shape};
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

// `values` has the selection's shape and the table's dtype.
void run(Move move, const Tensor& table, const Selection& selection, const Tensor& values) {
  if (values.size() == 0) return;
  const Tensor* operands[] = {&values, &table, &selection.positions};
  Walk outer;
  for (int axis = 0; axis < values.rank(); ++axis) {
    Walk::Axis next{static_cast<size_t>(values.dim(axis)), {}};
    for (int each = 0; each < 3; ++each) {
      if (operands[each]->dim(axis) != 1) next.steps[each] = byte_step(*operands[each], axis);
    }
    if (axis == selection.axis) next.steps[1] = 0;
    outer.push(next);
  }
  const Walk::Axis columns = outer.take_innermost();
  const Walk::Axis rows = outer.take_innermost();
  const size_t tile_columns = std::min(columns.size, kTileSize);
  const size_t tile_rows = std::min(rows.size, kTileSize / tile_columns);
  const size_t column_tiles = (columns.size - 1) / tile_columns + 1;
  const size_t row_tiles = (rows.size - 1) / tile_rows + 1;
  const ptrdiff_t jump = byte_step(table, selection.axis);

  const auto move_tiles = [&](size_t first, size_t last) {
    for (size_t tile = first; tile < last; ++tile) {
      const size_t column = tile % column_tiles * tile_columns;
      const size_t row = tile / column_tiles % row_tiles * tile_rows;
      const Walk::Offsets offsets = outer.offsets(tile / column_tiles / row_tiles);
      kernels::Plane planes[3];
      for (int each = 0; each < 3; ++each) {
        const ptrdiff_t offset = offsets[each] + advance(row, rows.steps[each]) + advance(column, columns.steps[each]);
        planes[each] = {operands[each]->data() + offset, rows.steps[each], columns.steps[each]};
      }
      const size_t height = std::min(tile_rows, rows.size - row);
      const size_t width = std::min(tile_columns, columns.size - column);
      kernels::IndexedMove part{planes[0], planes[1], planes[2], 0, jump, height, width};
      if (move != Move::kGather) {
        std::swap(part.target, part.source);
        std::swap(part.target_jump, part.source_jump);
      }
      (move == Move::kAdd ? kernels::add_indexed : kernels::copy_indexed)(table.dtype(), part);
    }
  };
  const size_t tiles = outer.count() * row_tiles * column_tiles;
  // Repeated indices would make writes race, and only the main thread may copy strings.
  if (move != Move::kGather || table.dtype() == DType::kString) return move_tiles(0, tiles);
  parallel_ranges(tiles, tile_rows * tile_columns, move_tiles);
}

Dims table_shape(const Tensor& x, std::optional<int64_t> axis) {
  return axis ? x.shape() : Dims{static_cast<int64_t>(x.size())};
}

// Spares a view, and a step on the gradient tape, where the shape is right already.
Tensor in_shape(const Tensor& x, const Dims& shape) { return x.shape() == shape ? x : reshape(x, shape); }

// The moves go row by row, so a tensor that lies across its rows is better copied first, which goes tile by tile.
Tensor in_order(const Tensor& x) { return std::abs(x.strides().back()) > 1 ? dense(x) : x; }

Tensor fitted(const Tensor& values, const Selection& selection) {
  return in_shape(broadcast_to(values, selection.shown_shape), selection.shape);
}

Tensor gather(Select select, const Tensor& x, const Tensor& indices, std::optional<int64_t> axis) {
  const Tensor table = in_shape(x, table_shape(x, axis));
  const Selection selection = select(table, indices, axis.value_or(0));
  const Tensor result = Tensor::empty(selection.shape, x.dtype());
  run(Move::kGather, result.size() >= table.size() ? in_order(table) : table, selection, result);
  return in_shape(record("takeAlongAxis", result, {table, selection.indices}, {static_cast<double>(selection.axis)}),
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
  const Tensor sums = copy_of(table, working);
  run(Move::kAdd, sums, selection, in_order(terms));
  record("scatterAdd", sums, {table, selection.indices, terms}, {static_cast<double>(selection.axis)});
  return in_shape(as_dtype(sums, dtype), x.shape());
}

// The indices address x as if it had `shape`.
void scatter(Select select, const Tensor& x, const Dims& shape, const Tensor& indices, const Operand& values,
             int64_t axis) {
  const Tensor source = values.to_tensor(x.dtype());
  if (is_float(x.dtype())) refuse_recorded_value(source);
  x.begin_write();
  const NoGrad unrecorded;
  const auto apart = [&](const Tensor& input, DType dtype) {
    return input.dtype() != dtype || input.may_overlap(x) ? copy_of(input, dtype) : input;
  };
  // Where no view has that shape, this is a copy, to be written back.
  const Tensor table = in_shape(x, shape);
  const Tensor written = &table.storage() == &x.storage() ? x : reshape(table, x.shape());
  const Selection selection = select(table, apart(indices, indices.dtype()), axis);
  run(Move::kScatter, table, selection, fitted(apart(source, x.dtype()), selection));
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
  run(Move::kAdd, target, selection, fitted(as_dtype(values, target.dtype()), selection));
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

Tensor true_positions(const Tensor& x, DType dtype) {
  const Tensor truths = dense(x, DType::kBool);
  const size_t count = kernels::count_true(truths.data<uint8_t>(), truths.size());
  Tensor positions = Tensor::empty({static_cast<int64_t>(count)}, dtype);
  kernels::find_true(positions.data<uint32_t>(), truths.data<uint8_t>(), count);
  return positions;
}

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
