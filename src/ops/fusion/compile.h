// From the recipes behind a tensor to the steps of one Fused.
#pragma once

#include <vector>

#include "primitives/fused.h"

namespace ft::fusion {

enum class Goal : uint8_t {
  kSettle,  // The source is its own target.
  kCopy,
  kReduce,  // The steps may write nothing but the target.
};

struct Compiled {
  std::vector<primitives::Step> steps;
  std::vector<Tensor> operands;

  // Also settles the deferred tensors that the steps write along the way.
  void run() const;
};

// target = source, which have one shape. Whatever cannot join the steps, or is not worth computing again, is settled
// first. That may be the source itself, unless the goal is to settle it. `share` is how much of the target will be
// computed.
Compiled compile(const Tensor& target, const Tensor& source, Goal goal, float share = 1);

}  // namespace ft::fusion
