// The steps of a Fused, turned into passes of kernels over buffers that fit the cache.
#pragma once

#include <vector>

#include "kernels/map/chain.h"
#include "kernels/map/map.h"
#include "primitives/fused.h"

namespace ft::cpu {

// Each operand has the place of its number, and the values between steps share those that follow.
struct Passes {
  struct Pass {
    enum class Kind : uint8_t { kChain, kKernel, kCast };
    Kind kind;
    DType dtype;
    DType source_dtype{};
    // The result's, and then the sources'.
    std::array<uint8_t, 4> places{};
    kernels::MapKernel kernel{};
    size_t first_link = 0;
    size_t link_count = 0;
  };

  struct Operand {
    DType dtype;  // In its place.
    bool is_written = false;
    // Unlike a chain, a kernel needs a constant spelt out for each element.
    bool meets_kernel = false;
  };

  Passes(std::span<const primitives::Step> steps, size_t operand_count);

  std::vector<Pass> passes;
  std::vector<kernels::Link> links;
  Operand operands[primitives::Fused::kMaxOperands];
  size_t place_count;
  // For an element, in the units of kWorkPerTask.
  size_t work = 0;
};

}  // namespace ft::cpu
