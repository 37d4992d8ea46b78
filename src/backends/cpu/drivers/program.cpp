#include "backends/cpu/drivers/program.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/parallel.h"
#include "kernels/map/cast.h"

namespace ft::cpu {
namespace {

using kernels::Place;
using kernels::Plane;
using primitives::Fused;
using Pass = Passes::Pass;

static_assert(Fused::kMaxOperands == kManyOperands);

// The fewest elements that a chain can take.
constexpr size_t kShortestBlock = kernels::kChainBytes / sizeof(float);
// Buffers are an odd number of cache lines apart, so that they do not compete for a few sets.
constexpr size_t kBufferGap = 5 * kAlignment;

}  // namespace

Program::Program(const Fused& fused, std::span<const Tensor> operands)
    : operands_(operands), passes_(fused.steps, operands.size()), in_order_(operands[0], operands.subspan(1), true) {
  size_t widest = sizeof(float);
  for (const primitives::Step& step : fused.steps) widest = std::max(widest, width_of(step.dtype));
  const size_t room = (Scratch::kBytes / passes_.place_count - kBufferGap) / widest;
  capacity_ = std::min(Stage::kCapacity, room) / kShortestBlock * kShortestBlock;
  buffer_bytes_ = capacity_ * widest + kBufferGap;
  for (const Tensor& operand : operands.subspan(1)) is_in_place_ |= &operand.storage() == &operands[0].storage();
}

void Program::run() const { run_into(operands_[0]); }

Tensor Program::computed() const {
  Tensor result = Tensor::empty(operands_[0].shape(), operands_[0].dtype());
  run_into(result);
  return result;
}

void Program::run_into(const Tensor& result) const {
  Tiling<kManyOperands> tiling(result, operands_.subspan(1));
  const size_t blocks = std::clamp<size_t>(4 * kWorkPerTask / Stage::kCapacity / work(), 2, kTransposedTileRows);
  tiling.cut(blocks * capacity_, tiling.is_transposed() ? kTransposedTileRows : blocks);
  const auto run_tiles = [&](size_t first, size_t last) {
    Scratch scratch;
    for (; first < last; ++first) run_tile(tiling.tile(first), scratch);
  };
  if (repeats_elements(result)) return run_tiles(0, tiling.tile_count());
  parallel_ranges(tiling.tile_count(), tiling.tile_size() * work() / 4, run_tiles);
}

bool Program::fills_fast() const { return in_order_.rows().size * in_order_.columns().size >= 4 * kShortRow; }

void Program::fill(std::byte* buffer, size_t position, size_t count, Scratch& scratch) const {
  const size_t width = width_of(operands_[0].dtype());
  for (size_t done = 0; done < count;) {
    Tile tile = in_order_.run_at(position + done, count - done);
    tile.planes[0] = dense_plane(buffer + done * width, operands_[0].dtype(), tile.columns);
    run_tile(tile, scratch);
    done += tile.rows * tile.columns;
  }
}

// Long rows go one at a time, so that operands are used where they lie. Each is cut at the same columns, so that what
// is broadcast down the rows stays staged.
void Program::run_tile(const Tile& tile, Scratch& scratch) const {
  Place places[Fused::kMaxOperands + Fused::kMaxSteps];
  for (size_t place = 0; place < passes_.place_count; ++place) places[place] = {buffer_of(place, scratch), false};
  size_t rows = 4 * tile.columns <= capacity_ ? capacity_ / tile.columns : 1;
  for (size_t index = 0; index < operands_.size(); ++index) {
    const Plane& plane = tile.planes[index];
    const bool is_transposed = plane.row_step != 0 && std::abs(plane.column_step) >= static_cast<ptrdiff_t>(kAlignment);
    if (is_transposed) rows = std::max(rows, std::min(tile.rows, kTransposedTileRows));
  }
  const size_t columns = capacity_ / rows;
  Tile block;
  for (size_t column = 0; column < tile.columns; column += columns) {
    block.columns = std::min(columns, tile.columns - column);
    for (size_t row = 0; row < tile.rows; row += rows) {
      block.rows = std::min(rows, tile.rows - row);
      for (size_t index = 0; index < operands_.size(); ++index) {
        Plane& plane = block.planes[index] = tile.planes[index];
        plane.data += advance(row, plane.row_step) + advance(column, plane.column_step);
      }
      run_block(block, places, scratch);
    }
  }
}

void Program::run_block(const Tile& block, Place* places, Scratch& scratch) const {
  const size_t count = block.rows * block.columns;
  // The end of a ragged block is computed twice, so what it reads must still be there.
  const bool stages_writes = is_in_place_ && count % kShortestBlock != 0;
  for (size_t index = 0; index < operands_.size(); ++index) {
    const Passes::Operand& operand = passes_.operands[index];
    const Plane& plane = block.planes[index];
    const DType stored = operands_[index].dtype();
    const bool is_direct = count >= kShortestBlock && stored == operand.dtype &&
                           is_dense(plane, stored, block.rows, block.columns) && !(operand.is_written && stages_writes);
    Place& place = places[index] = {is_direct ? plane.data : buffer_of(index, scratch), false};
    if (is_direct || operand.is_written) continue;
    Staged wanted{plane.data, block.rows, block.columns};
    if (!operand.meets_kernel && plane.column_step == 0 && (block.rows == 1 || plane.row_step == 0)) {
      wanted = {plane.data, 1, 1};
      place.is_constant = true;
    }
    if (place.is_constant && stored == operand.dtype) {
      place.data = plane.data;
      continue;
    }
    if (std::exchange(scratch.contents_[index], wanted) == wanted) continue;
    gather(place.data, operand.dtype, plane, stored, wanted.rows, wanted.columns);
  }
  run_passes(places, count);
  for (size_t index = 0; index < operands_.size(); ++index) {
    const Passes::Operand& operand = passes_.operands[index];
    if (!operand.is_written || places[index].data == block.planes[index].data) continue;
    scatter(places[index].data, operand.dtype, block.planes[index], operand.dtype, block.rows, block.columns);
  }
}

void Program::run_passes(const Place* places, size_t count) const {
  for (const Pass& pass : passes_.passes) {
    const auto data = [&](int index) { return places[pass.places[index]].data; };
    switch (pass.kind) {
      case Pass::Kind::kChain:
        kernels::run_chain(pass.dtype, {&passes_.links[pass.first_link], pass.link_count}, places,
                           std::max(count * width_of(pass.dtype), kernels::kChainBytes));
        break;
      case Pass::Kind::kKernel: pass.kernel(count, data(0), data(1), data(2), data(3)); break;
      case Pass::Kind::kCast:
        if (pass.dtype == pass.source_dtype) {
          std::memmove(data(0), data(1), count * width_of(pass.dtype));
        } else {
          kernels::cast(data(0), pass.dtype, data(1), pass.source_dtype, count);
        }
    }
  }
}

}  // namespace ft::cpu
