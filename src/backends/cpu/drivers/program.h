// The strided driver of a Fused: it takes a block of elements through all the steps before it starts on the next.
#pragma once

#include "backends/cpu/drivers/passes.h"
#include "backends/cpu/drivers/staging.h"
#include "backends/cpu/drivers/tiling.h"
#include "base/memory.h"

namespace ft::cpu {

class Program {
 public:
  // A thread's buffers.
  class Scratch {
    friend class Program;
    static constexpr size_t kBytes = 256 << 10;
    alignas(kAlignment) std::byte bytes_[kBytes];
    Staged contents_[kManyOperands];
  };

  // It borrows the steps and the operands.
  Program(const primitives::Fused& fused, std::span<const Tensor> operands);

  // Computes operand 0, and any others that the steps write.
  void run() const;
  // The same into a new tensor, in place of operand 0.
  Tensor computed() const;

  // Whether `fill` is about as fast as `run`.
  bool fills_fast() const;
  // Computes only `count` elements of operand 0, from a row-major position on, into `buffer`.
  void fill(std::byte* buffer, size_t position, size_t count, Scratch& scratch) const;
  size_t work() const { return passes_.work; }

 private:
  using Tile = cpu::Tile<kManyOperands>;

  void run_into(const Tensor& result) const;
  void run_tile(const Tile& tile, Scratch& scratch) const;
  void run_block(const Tile& block, kernels::Place* places, Scratch& scratch) const;
  void run_passes(const kernels::Place* places, size_t count) const;
  std::byte* buffer_of(size_t place, Scratch& scratch) const { return scratch.bytes_ + place * buffer_bytes_; }

  std::span<const Tensor> operands_;
  Passes passes_;
  Tiling<kManyOperands> in_order_;
  size_t capacity_;
  size_t buffer_bytes_;
  bool is_in_place_ = false;
};

}  // namespace ft::cpu
