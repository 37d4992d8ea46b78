#include <algorithm>
#include <cstdlib>

#include "backends/cpu/backend.h"
#include "backends/cpu/drivers/walk.h"
#include "backends/cpu/support.h"
#include "base/checked.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/copy.h"
#include "kernels/move/gather.h"

namespace ft::cpu {
namespace {

// Elements that one call of a kernel moves.
constexpr size_t kTileSize = 1 << 14;

enum class Move : uint8_t { kGather, kScatter, kAdd };

// Checks the indices, and gives them from zero up, as dense 32-bit words.
Tensor positions_of(const Tensor& indices, int axis, int64_t size) {
  const DType dtype = indices.dtype();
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

// `values` has the shape of the elements selected, and the table's dtype.
void move_indexed(Move move, const Tensor& table, const Tensor& positions, int along, const Tensor& values) {
  if (values.size() == 0) return;
  const Tensor* operands[] = {&values, &table, &positions};
  Walk outer;
  for (int axis = 0; axis < values.rank(); ++axis) {
    Walk::Axis next{extent(values, axis), {}};
    for (int each = 0; each < 3; ++each) {
      if (operands[each]->dim(axis) != 1) next.steps[each] = byte_step(*operands[each], axis);
    }
    if (axis == along) next.steps[1] = 0;
    outer.push(next);
  }
  const Walk::Axis columns = outer.take_innermost();
  const Walk::Axis rows = outer.take_innermost();
  const size_t tile_columns = std::min(columns.size, kTileSize);
  const size_t tile_rows = std::min(rows.size, kTileSize / tile_columns);
  const size_t column_tiles = (columns.size - 1) / tile_columns + 1;
  const size_t row_tiles = (rows.size - 1) / tile_rows + 1;
  const ptrdiff_t jump = byte_step(table, along);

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

// The moves go row by row, so a tensor that lies across its rows is better copied first, which goes tile by tile.
Tensor in_order(const Tensor& x) { return std::abs(x.strides().back()) > 1 ? dense(x) : x; }

}  // namespace

void Cpu::run(const Gather& primitive, const Gather::Operands& operands, const Tensor& result) {
  const auto& [table, indices] = operands;
  const Tensor places = positions_of(indices, primitive.axis, table.dim(primitive.axis));
  move_indexed(Move::kGather, result.size() >= table.size() ? in_order(table) : table, places, primitive.axis, result);
}

void Cpu::run(const ScatterAdd& primitive, const ScatterAdd::Operands& operands, const Tensor& result) {
  const auto& [table, indices, terms] = operands;
  const Tensor places = positions_of(indices, primitive.axis, table.dim(primitive.axis));
  ft::copy(result, table);
  move_indexed(Move::kAdd, result, places, primitive.axis, table.is_same(result) ? terms : in_order(terms));
}

void Cpu::run(const Scatter& primitive, const Scatter::Operands& operands, const Tensor& result) {
  const auto& [indices, values] = operands;
  move_indexed(Move::kScatter, result, positions_of(indices, primitive.axis, result.dim(primitive.axis)),
               primitive.axis, values);
}

Tensor Cpu::positions(const Tensor& counts, DType dtype) {
  if (counts.dtype() == DType::kBool) {
    const Tensor truths = dense(counts);
    Tensor result =
        Tensor::empty({static_cast<int64_t>(kernels::count_true(truths.data<uint8_t>(), truths.size()))}, dtype);
    kernels::find_true(result.data<uint32_t>(), truths.data<uint8_t>(), result.size());
    return result;
  }
  const Tensor wide = dense(counts, DType::kInt64);
  const std::span each(wide.data<int64_t>(), wide.size());
  int64_t total = 0;
  for (const int64_t count : each) total += std::min(checked_count(count), kMaxElements + 1);
  Tensor result = Tensor::empty({total}, dtype);
  auto* next = result.data<uint32_t>();
  for (uint32_t position = 0; position < each.size(); ++position) next = std::fill_n(next, each[position], position);
  return result;
}

}  // namespace ft::cpu
