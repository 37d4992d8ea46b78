#include "backends/cpu/drivers/map.h"

#include "backends/cpu/drivers/staging.h"
#include "backends/cpu/drivers/tiling.h"
#include "base/parallel.h"
#include "core/copy.h"

namespace ft::cpu {
namespace {

using kernels::MapKernel;
using kernels::Plane;

// Elements in a tile that needs no stage.
constexpr size_t kDirectTile = 1 << 15;
// A row that repeats is staged only once, so that pays for longer ones.
constexpr size_t kShortRepeatedRow = 256;
// Transposed inputs of this size leave the cache, and those of this stride use one element of each line.
constexpr size_t kFewestToTranspose = 1 << 16;
constexpr int64_t kLongStride = 16;

// Operand 0 is the output. Without a kernel, it is a copy of operand 1.
class TiledLoop {
 public:
  TiledLoop(const MapKernel* kernel, const Tensor& out, std::span<const Tensor> inputs)
      : kernel_(kernel), operand_count_(static_cast<int>(inputs.size()) + 1), tiling_(out, inputs) {
    const Walk::Axis& rows = tiling_.rows();
    const Walk::Axis& columns = tiling_.columns();
    bool needs_stage = false;
    for (int index = 0; index < operand_count_; ++index) {
      const DType stored = (index == 0 ? out : inputs[index - 1]).dtype();
      const DType wanted = kernel == nullptr ? inputs[0].dtype()
                           : index == 0      ? kernel->output
                                             : kernel->inputs[index - 1];
      const Plane plane{nullptr, rows.steps[index], columns.steps[index]};
      const bool is_short = columns.size < (plane.row_step == 0 ? kShortRepeatedRow : kShortRow);
      const bool is_laid_out = is_dense(plane, stored, is_short ? rows.size : 1, columns.size);
      // Kernels move strings as plain bits; it is the scatter from the stage that counts them.
      const bool writes_strings = index == 0 && stored == DType::kString;
      operands_[index] = {stored, wanted, stored != wanted || (kernel != nullptr && (!is_laid_out || writes_strings))};
      needs_stage = needs_stage || operands_[index].is_staged;
    }
    if (needs_stage) {
      tiling_.cut(Stage::kCapacity, tiling_.is_transposed() ? kTransposedTileRows : 1);
    } else {
      constexpr size_t kSide = kernels::kTransposedSide;
      tiling_.cut(tiling_.is_transposed() ? kSide * kSide : kDirectTile, tiling_.is_transposed() ? kSide : 1);
    }
  }

  size_t tile_count() const { return tiling_.tile_count(); }
  size_t tile_size() const { return tiling_.tile_size(); }

  void run(size_t first, size_t last) const {
    Scratch scratch;
    for (size_t index = first; index < last; ++index) {
      const Tile tile = tiling_.tile(index);
      if (kernel_ != nullptr) {
        compute(tile, scratch);
      } else {
        move(tile, scratch.stages[0]);
      }
    }
  }

 private:
  using Tile = cpu::Tile<kFewOperands>;

  struct Operand {
    DType stored;
    DType wanted;
    bool is_staged;
  };

  struct Scratch {
    Stage stages[kFewOperands];
    Staged contents[kFewOperands];
  };

  void move(const Tile& tile, Stage& stage) const {
    const DType from = operands_[1].stored;
    const DType to = operands_[0].stored;
    if (from == to) return kernels::copy_elements(to, tile.planes[0], tile.planes[1], tile.rows, tile.columns);
    stage.gather(to, tile.planes[1], from, tile.rows, tile.columns);
    stage.scatter(to, tile.planes[0], to, tile.rows, tile.columns);
  }

  void compute(const Tile& tile, Scratch& scratch) const {
    Plane planes[kFewOperands] = {};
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
      const Staged contents{plane.data, tile.rows, tile.columns};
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
  Operand operands_[kFewOperands];
  Tiling<kFewOperands> tiling_;
};

void run_tiled(const MapKernel* kernel, const Tensor& out, std::span<const Tensor> inputs, size_t work) {
  if (out.size() == 0) return;
  Tensor safe[kernels::kMaxMapInputs];
  prepare_inputs(out, inputs, safe, kernel != nullptr);
  const TiledLoop loop(kernel, out, {safe, inputs.size()});
  if (repeats_elements(out) || out.dtype() == DType::kString) return loop.run(0, loop.tile_count());
  parallel_ranges(loop.tile_count(), loop.tile_size() * work,
                  [&](size_t first, size_t last) { loop.run(first, last); });
}

// Whether the kernel can take the operand's memory as it is.
bool is_plain(const Tensor& operand, DType wanted, const Tensor& out) {
  return operand.is_contiguous() && operand.dtype() == wanted && operand.size() == out.size() &&
         (operand.data() == out.data() || &operand.storage() != &out.storage());
}

}  // namespace

void prepare_inputs(const Tensor& out, std::span<const Tensor> inputs, Tensor* ready, bool may_use_out) {
  may_use_out = may_use_out && out.size() >= kFewestToTranspose && out.is_contiguous() && out.dim(-1) >= kLongStride;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Tensor& input = inputs[index];
    const bool overlaps = input.may_overlap(out);
    // An input is safe if each of its elements is read just before that same element is written.
    ready[index] =
        overlaps && (repeats_elements(out) || !input.is_same_view(out)) ? copy_of(input, input.dtype()) : input;
    may_use_out = may_use_out && !overlaps;
  }
  for (size_t index = 0; may_use_out && index < inputs.size(); ++index) {
    const Tensor& input = inputs[index];
    if (input.dtype() != out.dtype() || input.shape() != out.shape() || input.strides().back() < kLongStride) continue;
    copy_tiled(out, input);
    ready[index] = out;
    return;
  }
}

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
