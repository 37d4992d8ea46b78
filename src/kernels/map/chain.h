// Cheap float ops in a row, on values that stay in registers from one to the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/dtype.h"
#include "base/specs/element_op.h"

namespace ft::kernels {

// How much of each array the registers hold at a time. x86 has sixteen of them.
inline constexpr size_t kChainBytes = 12 * size_t{16};
inline constexpr size_t kMaxLinks = 640;

// A dense array, or one element that stands for an array of its value.
struct Place {
  std::byte* data;
  bool is_constant;
};

// What is done to the held values. One that needs a second operand, or memory, has a place.
struct Link {
  // An action's number plus one is the same action with a constant.
  enum Action : uint8_t { kLoad = 0, kStore = 2 };
  Action action;
  uint8_t place;
};

// held = op(held, place), or the reverse. None for an op that a chain cannot run.
std::optional<Link::Action> chain_action(ElementOp op, bool is_reversed);

// Runs the links, which end with a kStore, over at least kChainBytes of float32 or float64. Unless `bytes` is a
// multiple of that, the last elements are computed twice, so the chain must not overwrite what it started from.
void run_chain(DType dtype, std::span<const Link> links, const Place* places, size_t bytes);

}  // namespace ft::kernels
