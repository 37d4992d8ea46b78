// Each file in bindings/ops lists a family of ops. It is compiled twice: into the binaries, and into the program that
// prints the ops' signatures as TypeScript.
#pragma once

#include <span>
#include <utility>

#ifdef FLATTENSOR_DESCRIBE_OPS
#include "signatures/described_op.h"
#else
#include "op.h"
#endif

namespace ft::bindings {

// A static instance adds a family to those that JavaScript can call.
struct OpFamily {
  explicit OpFamily(std::span<const Op> family_ops) noexcept : ops(family_ops), next(std::exchange(first, this)) {}

  static inline const OpFamily* first = nullptr;
  std::span<const Op> ops;
  const OpFamily* next;
};

}  // namespace ft::bindings
