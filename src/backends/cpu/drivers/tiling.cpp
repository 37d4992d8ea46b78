#include "backends/cpu/drivers/tiling.h"

#include <algorithm>
#include <cstdlib>

#include "kernels/map/map.h"

namespace ft::cpu {

template <int kOperands>
Tiling<kOperands>::Tiling(const Tensor& out, std::span<const Tensor> inputs, bool keeps_order)
    : operand_count_(static_cast<int>(inputs.size()) + 1) {
  data_[0] = out.data();
  for (int index = 1; index < operand_count_; ++index) data_[index] = inputs[index - 1].data();
  for (int axis = 0; axis < out.rank(); ++axis) {
    typename Walk::Axis next{static_cast<size_t>(out.dim(axis)), {byte_step(out, axis)}};
    for (int index = 1; index < operand_count_; ++index) {
      const Tensor& input = inputs[index - 1];
      const int own_axis = axis - out.rank() + input.rank();
      if (own_axis >= 0 && input.dim(own_axis) != 1) next.steps[index] = byte_step(input, own_axis);
    }
    outer_.push(next);
  }
  if (!out.is_contiguous()) outer_.sort_by_operand(0);
  columns_ = outer_.take_innermost();
  const int transposed_axis = find_transposed_axis(inputs);
  is_transposed_ = transposed_axis >= 0;
  rows_ = outer_.take(keeps_order ? outer_.rank() - 1 : is_transposed_ ? transposed_axis : find_row_axis());
}

template <int kOperands>
int Tiling<kOperands>::find_transposed_axis(std::span<const Tensor> inputs) const {
  for (int index = 1; index < operand_count_; ++index) {
    const auto width = static_cast<ptrdiff_t>(width_of(inputs[index - 1].dtype()));
    if (std::abs(columns_.steps[index]) <= width) continue;
    for (int axis = 0; axis < outer_.rank(); ++axis) {
      if (outer_[axis].steps[index] == width) return axis;
    }
  }
  return -1;
}

// The next axis, unless that would make the tiles tiny and a longer one exists.
template <int kOperands>
int Tiling<kOperands>::find_row_axis() const {
  int best = outer_.rank() - 1;
  for (int axis = best - 1; axis >= 0 && outer_[best].size * columns_.size < 4 * kShortRow; --axis) {
    if (outer_[axis].size > outer_[best].size) best = axis;
  }
  return best;
}

template <int kOperands>
void Tiling<kOperands>::cut(size_t capacity, size_t fewest_rows) {
  const size_t longest = capacity / std::min(fewest_rows, rows_.size);
  tile_columns_ = std::min(columns_.size, longest / kernels::kMapGroup * kernels::kMapGroup);
  tile_rows_ = std::min(rows_.size, capacity / tile_columns_);
  row_tiles_ = (rows_.size - 1) / tile_rows_ + 1;
  column_tiles_ = (columns_.size - 1) / tile_columns_ + 1;
}

template <int kOperands>
Tile<kOperands> Tiling<kOperands>::tile(size_t index) const {
  // Going on down a transposed input's lines keeps its reads in order.
  const size_t row = (is_transposed_ ? index : index / column_tiles_) % row_tiles_;
  const size_t column = (is_transposed_ ? index / row_tiles_ : index) % column_tiles_;
  return tile_at(index / column_tiles_ / row_tiles_, row * tile_rows_, column * tile_columns_, tile_rows_,
                 tile_columns_);
}

template <int kOperands>
Tile<kOperands> Tiling<kOperands>::run_at(size_t position, size_t count) const {
  const size_t row = position / columns_.size;
  const size_t column = position % columns_.size;
  const size_t rows = column == 0 ? std::max<size_t>(count / columns_.size, 1) : 1;
  return tile_at(row / rows_.size, row % rows_.size, column, rows, count);
}

template <int kOperands>
Tile<kOperands> Tiling<kOperands>::tile_at(size_t plane, size_t row, size_t column, size_t rows, size_t columns) const {
  const typename Walk::Offsets offsets = outer_.offsets(plane);
  Tile<kOperands> tile{{}, std::min(rows, rows_.size - row), std::min(columns, columns_.size - column)};
  for (int each = 0; each < operand_count_; ++each) {
    const ptrdiff_t row_step = rows_.steps[each];
    const ptrdiff_t column_step = columns_.steps[each];
    const ptrdiff_t offset = offsets[each] + advance(row, row_step) + advance(column, column_step);
    tile.planes[each] = {data_[each] == nullptr ? nullptr : data_[each] + offset, row_step, column_step};
  }
  return tile;
}

template class Tiling<kFewOperands>;
template class Tiling<kManyOperands>;

}  // namespace ft::cpu
