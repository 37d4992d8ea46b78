#pragma once

#include <span>

#include "backends/cpu/drivers/walk.h"
#include "kernels/move/copy.h"

namespace ft::cpu {

// Shorter rows are staged together, to spare a call of the kernel for each.
inline constexpr size_t kShortRow = 48;
// A tile of a transposed operand spans whole cache lines in both directions.
inline constexpr size_t kTransposedTileRows = 32;

template <int kOperands>
struct Tile {
  kernels::Plane planes[kOperands];
  size_t rows;
  size_t columns;
};

// Cuts the elements of an output, which is operand 0, and those of inputs that broadcast to it, into tiles of two axes.
template <int kOperands>
class Tiling {
 public:
  using Walk = WalkOf<kOperands>;

  // With `keeps_order`, rows and columns are the last two axes, so that `run_at` can be used.
  Tiling(const Tensor& out, std::span<const Tensor> inputs, bool keeps_order = false);

  const Walk::Axis& rows() const { return rows_; }
  const Walk::Axis& columns() const { return columns_; }
  // Whether an input is dense along the rows, and strided along the columns.
  bool is_transposed() const { return is_transposed_; }

  // Sizes the tiles, to at most `capacity` elements.
  void cut(size_t capacity, size_t fewest_rows);
  size_t tile_count() const { return outer_.count() * row_tiles_ * column_tiles_; }
  size_t tile_size() const { return tile_rows_ * tile_columns_; }
  Tile<kOperands> tile(size_t index) const;

  // The largest tile that starts at a row-major position, and holds only the next `count` elements.
  Tile<kOperands> run_at(size_t position, size_t count) const;

 private:
  int find_transposed_axis(std::span<const Tensor> inputs) const;
  int find_row_axis() const;
  Tile<kOperands> tile_at(size_t plane, size_t row, size_t column, size_t rows, size_t columns) const;

  int operand_count_;
  std::byte* data_[kOperands];
  Walk outer_;
  Walk::Axis rows_;
  Walk::Axis columns_;
  bool is_transposed_;
  size_t tile_rows_ = 0;
  size_t tile_columns_ = 0;
  size_t row_tiles_ = 0;
  size_t column_tiles_ = 0;
};

// Whether two indices may name one element, which threads must then not share.
inline bool repeats_elements(const Tensor& x) { return !x.is_contiguous() && x.layout().may_repeat_elements(); }

}  // namespace ft::cpu
