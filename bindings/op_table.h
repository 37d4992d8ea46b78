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

// Whether a family's ops take deferred tensors as they are, and may give some. See ops/fusion/deferral.h.
enum class Fuses : bool { kNo, kYes };

// A static instance adds a family to those that JavaScript can call.
struct OpFamily {
  explicit OpFamily(std::span<const Op> family_ops, Fuses family_fuses = Fuses::kNo) noexcept
      : ops(family_ops), fuses(family_fuses), next(std::exchange(first, this)) {}

  static inline const OpFamily* first = nullptr;
  std::span<const Op> ops;
  Fuses fuses;
  const OpFamily* next;
};

}  // namespace ft::bindings
