#include "backends/cpu/drivers/map.h"

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/drivers/staging.h"
#include "backends/cpu/drivers/walk.h"
#include "base/parallel.h"
#include "core/copy.h"

namespace ft::cpu {
namespace {

using kernels::MapKernel;
using kernels::Plane;

// Elements in a tile that needs no stage.
constexpr size_t kDirectTile = 1 << 15;
// Shorter rows are staged together, to spare a call of the kernel for each.
constexpr size_t kShortRow = 48;
// A tile of a transposed operand spans whole cache lines in both directions.
constexpr size_t kTransposedTileRows = 32;
constexpr size_t kDirectTransposedRows = 128;

// Operand 0 is the output. Without a kernel, it is a copy of operand 1.
class TiledLoop {
 public:
  TiledLoop(const MapKernel* kernel, const Tensor& out, std::span<const Tensor> inputs)
      : kernel_(kernel), operand_count_(static_cast<int>(inputs.size()) + 1) {
    for (int index = 0; index < operand_count_; ++index) {
      const Tensor& tensor = index == 0 ? out : inputs[index - 1];
      const DType wanted = kernel == nullptr ? inputs[0].dtype()
                           : index == 0      ? kernel->output
                                             : kernel->inputs[index - 1];
      operands_[index] = {tensor.data(), tensor.dtype(), wanted, false};
    }
    for (int axis = 0; axis < out.rank(); ++axis) {
      Walk::Axis next{static_cast<size_t>(out.dim(axis)), {byte_step(out, axis)}};
      for (int index = 1; index < operand_count_; ++index) {
        const Tensor& input = inputs[index - 1];
        const int own_axis = axis - out.rank() + input.rank();
        if (own_axis >= 0 && input.dim(own_axis) != 1) next.steps[index] = byte_step(input, own_axis);
      }
      outer_.push(next);
    }
    if (!out.is_contiguous()) outer_.sort_by_operand(0);
    choose_tiles();
  }

  size_t tile_count() const { return outer_.count() * row_tiles_ * column_tiles_; }
  size_t tile_size() const { return tile_rows_ * tile_columns_; }

  void run(size_t first, size_t last) const {
    Scratch scratch;
    for (size_t index = first; index < last; ++index) {
      const size_t column = index % column_tiles_ * tile_columns_;
      const size_t row = index / column_tiles_ % row_tiles_ * tile_rows_;
      const Walk::Offsets offsets = outer_.offsets(index / column_tiles_ / row_tiles_);
      Tile tile{{}, std::min(tile_rows_, rows_.size - row), std::min(tile_columns_, columns_.size - column)};
      for (int each = 0; each < operand_count_; ++each) {
        const ptrdiff_t row_step = rows_.steps[each];
        const ptrdiff_t column_step = columns_.steps[each];
        tile.planes[each] = {
            operands_[each].data + offsets[each] + advance(row, row_step) + advance(column, column_step), row_step,
            column_step};
      }
      if (kernel_ != nullptr) {
        compute(tile, scratch);
      } else {
        move(tile, scratch.stages[0]);
      }
    }
  }

 private:
  struct Operand {
    std::byte* data;
    DType stored;
    DType wanted;
    bool is_staged;
  };

  struct Tile {
    Plane planes[Walk::kMaxOperands];
    size_t rows;
    size_t columns;
  };

  struct Scratch {
    Stage stages[Walk::kMaxOperands];
    // What each stage holds, so that a broadcast operand is gathered only once.
    struct Contents {
      const std::byte* data = nullptr;
      size_t rows = 0;
      size_t columns = 0;
      bool operator==(const Contents&) const = default;
    } contents[Walk::kMaxOperands];
  };

  // An axis along which an input is dense though it is strided along the columns, or -1.
  int find_transposed_axis() const {
    for (int index = 1; index < operand_count_; ++index) {
      const auto width = static_cast<ptrdiff_t>(width_of(operands_[index].stored));
      if (std::abs(columns_.steps[index]) <= width) continue;
      for (int axis = 0; axis < outer_.rank(); ++axis) {
        if (outer_[axis].steps[index] == width) return axis;
      }
    }
    return -1;
  }

  // The next axis, unless that would make the tiles tiny and a longer one exists.
  int find_row_axis() const {
    int best = outer_.rank() - 1;
    for (int axis = best - 1; axis >= 0 && outer_[best].size * columns_.size < 4 * kShortRow; --axis) {
      if (outer_[axis].size > outer_[best].size) best = axis;
    }
    return best;
  }

  void choose_tiles() {
    columns_ = outer_.take_innermost();
    const int transposed_axis = find_transposed_axis();
    rows_ = outer_.take(transposed_axis >= 0 ? transposed_axis : find_row_axis());

    bool needs_stage = false;
    for (int index = 0; index < operand_count_; ++index) {
      Operand& operand = operands_[index];
      const Plane plane{nullptr, rows_.steps[index], columns_.steps[index]};
      const bool is_laid_out =
          is_dense(plane, operand.stored, columns_.size < kShortRow ? rows_.size : 1, columns_.size);
      // Kernels move strings as plain bits; it is the scatter from the stage that counts them.
      const bool writes_strings = index == 0 && operand.stored == DType::kString;
      operand.is_staged = operand.stored != operand.wanted || (kernel_ != nullptr && (!is_laid_out || writes_strings));
      needs_stage = needs_stage || operand.is_staged;
    }

    const size_t capacity = needs_stage ? Stage::kCapacity : kDirectTile;
    const size_t square_rows = needs_stage ? kTransposedTileRows : kDirectTransposedRows;
    const size_t fewest_rows = transposed_axis >= 0 ? std::min(square_rows, rows_.size) : 1;
    tile_columns_ = std::min(columns_.size, capacity / fewest_rows / kernels::kMapGroup * kernels::kMapGroup);
    tile_rows_ = std::min(rows_.size, capacity / tile_columns_);
    row_tiles_ = (rows_.size - 1) / tile_rows_ + 1;
    column_tiles_ = (columns_.size - 1) / tile_columns_ + 1;
  }

  void move(const Tile& tile, Stage& stage) const {
    const DType from = operands_[1].stored;
    const DType to = operands_[0].stored;
    if (from == to) return kernels::copy_elements(to, tile.planes[0], tile.planes[1], tile.rows, tile.columns);
    stage.gather(to, tile.planes[1], from, tile.rows, tile.columns);
    stage.scatter(to, tile.planes[0], to, tile.rows, tile.columns);
  }

  void compute(const Tile& tile, Scratch& scratch) const {
    Plane planes[Walk::kMaxOperands] = {};
    bool is_one_run = true;
    for (int index = 0; index < operand_count_; ++index) {
      const Operand& operand = operands_[index];
      const Plane& plane = tile.planes[index];
      if (!operand.is_staged) {
        planes[index] = plane;
        is_one_run = is_one_run && is_dense(plane, operand.stored, tile.rows, tile.columns);
        continue;
      }
      planes[index] = {scratch.stages[index].data(), static_cast<ptrdiff_t>(tile.columns * width_of(operand.wanted)),
                       0};
      const Scratch::Contents contents{plane.data, tile.rows, tile.columns};
      if (index == 0 || scratch.contents[index] == contents) continue;
      scratch.stages[index].gather(operand.wanted, plane, operand.stored, tile.rows, tile.columns);
      scratch.contents[index] = contents;
    }

    const size_t run = is_one_run ? tile.rows * tile.columns : tile.columns;
    for (size_t runs = is_one_run ? 1 : tile.rows; runs != 0; --runs) {
      (*kernel_)(run, planes[0].data, planes[1].data, planes[2].data, planes[3].data);
      for (Plane& plane : planes) plane.data += plane.row_step;
    }
    const Operand& out = operands_[0];
    if (out.is_staged) scratch.stages[0].scatter(out.wanted, tile.planes[0], out.stored, tile.rows, tile.columns);
  }

  const MapKernel* kernel_;
  int operand_count_;
  Operand operands_[Walk::kMaxOperands];
  Walk outer_;
  Walk::Axis rows_;
  Walk::Axis columns_;
  size_t tile_rows_ = 0;
  size_t tile_columns_ = 0;
  size_t row_tiles_ = 0;
  size_t column_tiles_ = 0;
};

void run_tiled(const MapKernel* kernel, const Tensor& out, std::span<const Tensor> inputs, size_t work) {
  if (out.size() == 0) return;
  const bool repeats = !out.is_contiguous() && out.layout().may_repeat_elements();
  // An input is safe if each of its elements is read just before that same element is written.
  Tensor safe[kernels::kMaxMapInputs];
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Tensor& input = inputs[index];
    const bool is_at_risk = input.may_overlap(out) && (repeats || !input.is_same_view(out));
    safe[index] = is_at_risk ? copy_of(input, input.dtype()) : input;
  }
  const TiledLoop loop(kernel, out, {safe, inputs.size()});
  if (repeats || out.dtype() == DType::kString) return loop.run(0, loop.tile_count());
  parallel_ranges(loop.tile_count(), loop.tile_size() * work,
                  [&](size_t first, size_t last) { loop.run(first, last); });
}

// Whether the kernel can take the operand's memory as it is.
bool is_plain(const Tensor& operand, DType wanted, const Tensor& out) {
  return operand.is_contiguous() && operand.dtype() == wanted && operand.size() == out.size() &&
         (operand.data() == out.data() || &operand.storage() != &out.storage());
}

}  // namespace

void map(const MapKernel& kernel, const Tensor& out, std::span<const Tensor> inputs, size_t work) {
  // Small dense operands skip the planning, which would cost more than their arithmetic.
  bool is_simple =
      out.size() < kWorkPerTask / work && is_plain(out, kernel.output, out) && out.dtype() != DType::kString;
  const void* sources[kernels::kMaxMapInputs] = {};
  for (size_t index = 0; is_simple && index < inputs.size(); ++index) {
    is_simple = is_plain(inputs[index], kernel.inputs[index], out);
    sources[index] = inputs[index].data();
  }
  if (is_simple) return kernel(out.size(), out.data(), sources[0], sources[1], sources[2]);
  run_tiled(&kernel, out, inputs, work);
}

void copy_tiled(const Tensor& target, const Tensor& source) { run_tiled(nullptr, target, {&source, 1}, 1); }

}  // namespace ft::cpu
