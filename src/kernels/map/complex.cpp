#include "kernels/map/complex.h"

#include <algorithm>
#include <numbers>

#include "kernels/map/elementwise.h"
#include "kernels/math/complex.h"

namespace ft::kernels {
namespace {

using namespace math;
using namespace simd;
using enum ElementOp;

// The op's real loop, on twice as many numbers.
template <ElementOp kOp, DType kPart>
void partwise_loop(void* out, const void* a, const void* b, const void* parameters, size_t count) {
  element_kernel(kOp, kPart).loop(out, a, b, parameters, 2 * count);
}

template <class V, V (*kFormula)(V, V), int kArity>
void vector_loop(void* out, const void* a, const void* b, const void* /*unused*/, size_t count) {
  using T = Lane<V>;
  FT_NO_UNROLL for (size_t i = 0; i < 2 * count; i += kLanes<V>) {
    const auto at = [i](const void* array) { return load<V>(static_cast<const T*>(array) + i); };
    store(static_cast<T*>(out) + i, kFormula(at(a), at(kArity == 2 ? b : a)));
  }
}

template <class V>
FT_INLINE V conjugate(V z, V /*unused*/) {
  if constexpr (kLanes<V> == 2) {
    return __builtin_shufflevector(z, -z, 0, 3);
  } else {
    return __builtin_shufflevector(z, -z, 0, 5, 2, 7);
  }
}

template <class Result>
using Formula = Result (*)(Complex, Complex, const double*);

// These take long enough for one loop to serve them all.
template <class Result>
[[gnu::noinline]] void each_element(Formula<Result> formula, void* out, const void* a, const void* b,
                                    const void* parameters, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const auto at = [i](const void* array) { return load<f64x2>(static_cast<const double*>(array) + 2 * i); };
    store(static_cast<Result*>(out) + i,
          formula(at(a), at(b != nullptr ? b : a), static_cast<const double*>(parameters)));
  }
}

template <auto kFormula>
void formula_loop(void* out, const void* a, const void* b, const void* parameters, size_t count) {
  each_element(+kFormula, out, a, b, parameters, count);
}

// Exact, where a product would lose the sign of a zero.
FT_INLINE Complex times_i(Complex z) { return {-z.im(), z.re()}; }
FT_INLINE Complex over_i(Complex z) { return {z.im(), -z.re()}; }

FT_INLINE bool is_nan(Complex z) { return any(z.parts != z.parts); }
FT_INLINE bool is_finite(Complex z) { return !is_nan(z - z); }

FT_INLINE Complex acosh(Complex z) {
  const Complex circular = acos(z);
  return {std::fabs(circular.im()), std::copysign(circular.re(), z.im())};
}

FT_INLINE bool is_close(Complex a, Complex b, const double* p) {
  return (is_finite(b) && magnitude(a - b) <= p[1] + p[0] * magnitude(b)) || a == b ||
         (p[2] != 0 && is_nan(a) && is_nan(b));
}

struct Row {
  ElementOp op;
  MapLoop complex128;
  MapLoop complex64 = nullptr;
};

template <ElementOp kOp>
constexpr Row kPartwise{kOp, partwise_loop<kOp, DType::kFloat64>, partwise_loop<kOp, DType::kFloat32>};

#define FT_ROW(id, ...) \
  {id,                  \
   formula_loop<[](Complex z, [[maybe_unused]] Complex w, [[maybe_unused]] const double* p) { return __VA_ARGS__; }>}

constexpr Row kRows[] = {
    kPartwise<kAdd>,
    kPartwise<kSub>,
    kPartwise<kNeg>,
    kPartwise<kPositive>,
    kPartwise<kRound>,
    {kMul, vector_loop<f64x2, complex_product, 2>, vector_loop<f32x4, complex_product, 2>},
    {kSquare, vector_loop<f64x2, complex_product, 1>, vector_loop<f32x4, complex_product, 1>},
    {kConj, vector_loop<f64x2, conjugate, 1>, vector_loop<f32x4, conjugate, 1>},
    FT_ROW(kDiv, z / w),
    FT_ROW(kPow, power(z, w)),
    FT_ROW(kSign, sign(z)),
    FT_ROW(kReciprocal, 1.0 / z),
    FT_ROW(kSqrt, sqrt(z)),
    FT_ROW(kRsqrt, 1.0 / sqrt(z)),
    FT_ROW(kExp, exp(z)),
    FT_ROW(kExpm1, expm1(z)),
    FT_ROW(kLog, log(z)),
    FT_ROW(kLog1p, log1p(z)),
    FT_ROW(kLog2, Complex(log(z).parts / std::numbers::ln2)),
    FT_ROW(kLog10, Complex(log(z).parts / std::numbers::ln10)),
    FT_ROW(kSin, over_i(sinh(times_i(z)))),
    FT_ROW(kCos, cosh(times_i(z))),
    FT_ROW(kTan, over_i(tanh(times_i(z)))),
    FT_ROW(kAsin, asin(z)),
    FT_ROW(kAcos, acos(z)),
    FT_ROW(kAtan, over_i(atanh(times_i(z)))),
    FT_ROW(kSinh, sinh(z)),
    FT_ROW(kCosh, cosh(z)),
    FT_ROW(kTanh, tanh(z)),
    FT_ROW(kAsinh, times_i(asin(over_i(z)))),
    FT_ROW(kAcosh, acosh(z)),
    FT_ROW(kAtanh, atanh(z)),
    FT_ROW(kIsnan, is_nan(z)),
    FT_ROW(kIsinf, any(abs(z.parts) == INFINITY)),
    FT_ROW(kIsfinite, is_finite(z)),
    FT_ROW(kLogicalNot, z == 0),
    FT_ROW(kEq, z == w),
    FT_ROW(kNe, z != w),
    FT_ROW(kIsclose, is_close(z, w, p)),
};

#undef FT_ROW

constexpr auto kComplexOps =
    std::ranges::count_if(kElementOps, [](const auto& op) { return op.has(traits::kComplex); });
static_assert(std::ssize(kRows) == kComplexOps, "each op that has the trait kComplex needs a row here");
static_assert(std::ranges::all_of(kRows, [](const Row& row) { return info(row.op).has(traits::kComplex); }),
              "each op with a row here needs the trait kComplex");

}  // namespace

MapKernel complex_kernel(ElementOp op, DType dtype) {
  const Row& row = *std::ranges::find(kRows, op, &Row::op);
  const bool is_narrow = dtype == DType::kComplex64 && row.complex64 != nullptr;
  const DType lanes = is_narrow ? dtype : DType::kComplex128;
  return {is_narrow ? row.complex64 : row.complex128,
          info(op).has(traits::kPredicate) ? DType::kBool : lanes,
          info(op).arity,
          {lanes, lanes}};
}

}  // namespace ft::kernels
