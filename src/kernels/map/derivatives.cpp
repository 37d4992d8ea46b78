#include "kernels/map/derivatives.h"

#include "kernels/math/activation.h"
#include "kernels/math/complex.h"

namespace ft::kernels {
namespace {

using namespace math;

// One copy serves every formula, at the price of a call for each vector.
template <class V>
[[gnu::noinline]] V shared_exp(V x) {
  return exp(x);
}

FT_INLINE Complex shared_exp(Complex z) { return exp(z); }

template <class V>
FT_INLINE V logistic(V x) {
  const V one = real<V, 1.0>();
  return one / (one + shared_exp(-x));
}

// The slope of x * sigmoid(u), given u and x times its slope.
template <class V>
FT_INLINE V gated_slope(V u, V x_times_slope) {
  const V gate = logistic(u);
  return madd(gate * (real<V, 1.0>() - gate), x_times_slope, gate);
}

template <class V>
FT_INLINE V gelu_slope(V x) {
  constexpr double kHalfRoot = std::numbers::sqrt2 / 2;
  const V half = real<V, 0.5>();
  const V density = shared_exp(-x * x * half) * real<V, kHalfRoot * std::numbers::inv_sqrtpi>();
  return madd(x, density, madd(half, erf(x * real<V, kHalfRoot>()), half));
}

template <class V>
FT_INLINE V gelu_tanh_slope(V x) {
  constexpr double kScale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const V linear = x * real<V, kScale>();
  const V cubic = x * x * x * real<V, kScale * 0.044715>();
  return gated_slope(linear + cubic, madd(cubic, real<V, 3.0>(), linear));
}

template <class V>
FT_INLINE V over_squared_length(V x, V y) {
  const V squared = x * x + y * y;
  return squared == 0 ? V{} : x / squared;
}

template <ElementOp kOp, int kOperand>
struct Formula;

#define FT_FORMULA(id, operand, arity, first, formula)                                          \
  template <>                                                                                   \
  struct Formula<ElementOp::id, operand> {                                                      \
    static constexpr int kArity = arity;                                                        \
    template <class V>                                                                          \
    FT_INLINE static V of([[maybe_unused]] V g, [[maybe_unused]] V first, [[maybe_unused]] V b, \
                          [[maybe_unused]] const V* p) {                                        \
      return formula;                                                                           \
    }                                                                                           \
  };
#define UNARY(id, reads, ...) FT_FORMULA(id, 0, 1, v, (__VA_ARGS__))
#define BINARY(id, for_a, for_b) FT_FORMULA(id, 0, 2, a, for_a) FT_FORMULA(id, 1, 2, a, for_b)
#include "base/specs/derivatives.def"
#undef BINARY
#undef UNARY

template <class Op, class V>
void derivative_loop(void* out, const void* gradient, const void* first, const void* last, size_t count) {
  using T = Lane<V>;
  V p[2] = {};
  if constexpr (Op::kArity == 1 && IsVector<V>) {
    FT_UNROLL for (int i = 0; i < 2; ++i) p[i] = splat<V>(static_cast<T>(static_cast<const double*>(last)[i]));
  }
  FT_NO_UNROLL for (size_t i = 0; i < count; i += kLanes<V>) {
    const auto at = [i](const void* array) { return load<V>(static_cast<const T*>(array) + i); };
    store(static_cast<T*>(out) + i, Op::of(at(gradient), at(first), Op::kArity == 2 ? at(last) : V{}, p));
  }
}

struct Row {
  ElementOp op;
  uint8_t operand;
  MapLoop float32;
  MapLoop float64;
  MapLoop complex128;
};

template <ElementOp kOp, int kOperand>
constexpr MapLoop complex_loop() {
  if constexpr (info(kOp).has(traits::kComplex)) {
    return derivative_loop<Formula<kOp, kOperand>, Complex>;
  } else {
    return nullptr;
  }
}

template <ElementOp kOp, int kOperand>
constexpr Row kRow{kOp, kOperand, derivative_loop<Formula<kOp, kOperand>, f32x4>,
                   derivative_loop<Formula<kOp, kOperand>, f64x2>, complex_loop<kOp, kOperand>()};

constexpr Row kRows[] = {
#define UNARY(id, ...) kRow<ElementOp::id, 0>,
#define BINARY(id, ...) kRow<ElementOp::id, 0>, kRow<ElementOp::id, 1>,
#include "base/specs/derivatives.def"
#undef BINARY
#undef UNARY
};

}  // namespace

MapKernel derivative_kernel(ElementOp op, int operand, DType dtype) {
  const Row* row = kRows;
  while (row->op != op || row->operand != operand) ++row;
  if (is_complex(dtype)) dtype = DType::kComplex128;
  return {is_complex(dtype)          ? row->complex128
          : dtype == DType::kFloat64 ? row->float64
                                     : row->float32,
          dtype,
          static_cast<uint8_t>(info(op).arity + 1),
          {dtype, dtype, dtype}};
}

}  // namespace ft::kernels
