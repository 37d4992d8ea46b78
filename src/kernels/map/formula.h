// Each row of elementwise.def as a function of vectors.
#pragma once

#include "base/specs/element_op.h"
#include "kernels/math/activation.h"
#include "kernels/math/arithmetic.h"
#include "kernels/math/trigonometric.h"

namespace ft::kernels {

using namespace math;

template <ElementOp kOp>
struct Formula;

#define FT_FORMULA(id, first, ...)                                                         \
  template <>                                                                              \
  struct Formula<ElementOp::id> {                                                          \
    static constexpr ElementOpInfo kInfo = info(ElementOp::id);                            \
    template <class V>                                                                     \
    FT_INLINE static auto of(V first, [[maybe_unused]] V b, [[maybe_unused]] const V* p) { \
      return __VA_ARGS__;                                                                  \
    }                                                                                      \
  };
#define UNARY(id, name, traits, ...) FT_FORMULA(id, x, __VA_ARGS__)
#define BINARY(id, name, traits, ...) FT_FORMULA(id, a, __VA_ARGS__)
#include "base/specs/elementwise.def"
#undef BINARY
#undef UNARY
#undef FT_FORMULA

}  // namespace ft::kernels
