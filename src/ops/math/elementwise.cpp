#include "ops/math/elementwise.h"

#include <cmath>

#include "base/error.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/fusion/deferral.h"
#include "ops/shape/complex.h"
#include "ops/shape/copying.h"

namespace ft {
namespace {

using namespace traits;

// The dtype that the op treats its operands as, given the one they promote to.
DType operand_dtype(const ElementOpInfo& op, DType promoted) {
  bool is_allowed = true;
  switch (kind_of(promoted)) {
    case Kind::kString: is_allowed = op.has(kStrings); break;
    case Kind::kFloat: is_allowed = !op.has(kNoFloats); break;
    case Kind::kComplex:
      if (!op.has(kComplex)) require_reals(promoted);
      break;
    case Kind::kBool: is_allowed = op.has(kBools); [[fallthrough]];
    case Kind::kInt:
    case Kind::kUint:
      if (!op.has(kIntegers)) return DType::kFloat32;
  }
  if (!is_allowed) fail(ErrorCode::kDtype, "is not defined for {}", promoted);
  return promoted;
}

// Some ops have no result to widen, or mean something else in another dtype.
DType computing_dtype(ElementOp op, DType dtype, Out out) {
  const bool is_of_bits = (info(op).has(kNoFloats) && op != ElementOp::kLeftShift) || op == ElementOp::kNextafter;
  return !out || is_of_bits || info(op).has(kPredicate) ? dtype : out.widened(dtype);
}

// A back end would widen an integer straight to float32, and skip its rounding to a 16-bit float.
Tensor prepare(const Operand& operand, DType dtype) {
  const bool needs_rounding = is_half(dtype) && operand.is_tensor() && operand.tensor().dtype() != dtype;
  return needs_rounding ? astype(operand.tensor(), dtype) : operand.to_tensor(dtype);
}

// A factor or divisor outside float16's range, such as a count, can still give results inside it.
Tensor prepare_factor(const Operand& operand, DType dtype) {
  if (dtype != DType::kFloat16) return prepare(operand, dtype);
  if (operand.is_tensor()) return operand.tensor();
  const auto is_out_of_range = [](const Scalar& value) {
    const double size = std::abs(value.number());
    return (size < 0x1p-14 && size != 0) || size > 0x1.FFCp15;
  };
  return operand.to_tensor(operand.any_scalar(is_out_of_range) ? DType::kFloat32 : dtype);
}

// `out` is made ready first, or its own part in the op would be taken for a reason to copy it.
Tensor deferred(const primitives::Step& step, std::span<const Tensor> inputs, const Dims& shape, DType dtype, Out out) {
  if (!out) return fusion::defer(step, inputs, shape, dtype);
  Tensor target = out.target(shape, dtype);
  copy(target, fusion::defer(step, inputs, shape, dtype));
  return target;
}

Tensor apply(ElementOp op, DType dtype, std::span<const Tensor> inputs, const ElementParameters& parameters, Out out) {
  const ElementOpInfo& about = info(op);
  const Dims& first = inputs.front().shape();
  const Dims& last = inputs.back().shape();
  const DType result_dtype = about.has(kPredicate) ? DType::kBool : dtype;
  if (fusion::is_on) {
    const Dims shape = broadcast_shapes(first, last);
    if (fusion::defers(inputs, shape, result_dtype, static_cast<bool>(out))) {
      const primitives::Step step{primitives::Step::Kind::kMap, dtype, op, {}, parameters};
      return out.finish(
          record(primitives::Map{op, dtype, parameters}, inputs, deferred(step, inputs, shape, result_dtype, out)));
    }
  }
  Tensor result =
      first == last ? out.target(first, result_dtype) : out.target(broadcast_shapes(first, last), result_dtype);
  result = run(primitives::Map{op, dtype, parameters}, inputs, std::move(result));
  if (!out) return result;
  return out.finish(std::move(result));
}

void refuse_negative_exponents(const Tensor& exponents) {
  if (kind_of(exponents.dtype()) != Kind::kInt) return;
  require(binary(ElementOp::kGe, exponents, 0.0),
          {ErrorCode::kArgument,
           "integers cannot be raised to a negative integer power; convert to a float with astype()"});
}

Tensor truths(const Operand& operand) {
  if (!operand.is_tensor()) return operand.to_tensor(DType::kBool);
  require_numbers(operand.tensor().dtype());
  return as_dtype(operand.tensor(), DType::kBool);
}

bool are_float32(const Operand& a, const Operand& b) {
  const auto is_float32 = [](const Operand& each) {
    return each.is_tensor() && each.tensor().dtype() == DType::kFloat32;
  };
  return is_float32(a) && is_float32(b);
}

Tensor logical(ElementOp op, const Operand& a, const Operand& b, Out out) {
  if (are_float32(a, b)) return apply(op, DType::kFloat32, std::array{a.tensor(), b.tensor()}, {}, out);
  return apply(op, DType::kBool, std::array{truths(a), truths(b)}, {}, out);
}

}  // namespace

Tensor unary_with(ElementOp op, const Tensor& x, const ElementParameters& parameters, Out out) {
  if (op == ElementOp::kBitwiseNot && x.dtype() == DType::kBool) op = ElementOp::kLogicalNot;
  if (op == ElementOp::kAbs && is_complex(x.dtype())) return binary(ElementOp::kMagnitude, real(x), imag(x), out);
  const DType dtype = operand_dtype(info(op), x.dtype());
  if (info(op).has(kKeepsIntegers) && dtype != x.dtype()) return out.finish(clone(x));
  return apply(op, computing_dtype(op, dtype, out), {&x, 1}, parameters, out);
}

Tensor unary(ElementOp op, const Tensor& x, Out out) { return unary_with(op, x, {}, out); }

Tensor binary(ElementOp op, const Operand& a, const Operand& b, Out out) {
  if (info(op).has(kOfTruths)) return logical(op, a, b, out);
  // The commonest case needs none of the steps below, which would be a tenth of a small op's time.
  if (are_float32(a, b) && !out && !info(op).has(kNoFloats)) {
    return apply(op, DType::kFloat32, std::array{a.tensor(), b.tensor()}, {}, out);
  }
  // An op that lifts integers to float32 has no need of an integer dtype that holds both.
  const bool lifts_both = !info(op).has(kIntegers) && a.is_tensor() && b.is_tensor() &&
                          is_integer(a.tensor().dtype()) && is_integer(b.tensor().dtype());
  const DType promoted = lifts_both                 ? DType::kFloat32
                         : info(op).has(kPredicate) ? promote_to_compare(a, b)
                                                    : promote(a, b);
  const DType dtype = computing_dtype(op, operand_dtype(info(op), promoted), out);
  const auto to_input = op == ElementOp::kMul || op == ElementOp::kDiv ? prepare_factor : prepare;
  const std::array inputs{to_input(a, dtype), to_input(b, dtype)};
  if (op == ElementOp::kPow) {
    if (!is_inexact(dtype)) refuse_negative_exponents(inputs[1]);
    if (b.is_scalar() && !is_complex(b.scalar().exact_dtype()) && b.scalar().number() == 2)
      return apply(ElementOp::kSquare, dtype, std::array{inputs[0]}, {}, out);
  } else if (op == ElementOp::kNextafter && is_half(dtype)) {
    op = dtype == DType::kFloat16 ? ElementOp::kNextFloat16 : ElementOp::kNextBfloat16;
  }
  return apply(op, dtype, inputs, {}, out);
}

Tensor conj(const Tensor& x) { return x && is_complex(x.dtype()) ? unary(ElementOp::kConj, x) : x; }

Tensor angle(const Tensor& x, Out out) { return binary(ElementOp::kAtan2, imag(x), real(x), out); }

Tensor where(const Tensor& condition, const Operand& a, const Operand& b, Out out) {
  require_numbers(condition.dtype());
  const DType dtype = out.widened(promote(a, b));
  const std::array inputs{condition, a.to_tensor(dtype), b.to_tensor(dtype)};
  const Dims shape = broadcast_shapes(condition.shape(), broadcast_shapes(inputs[1].shape(), inputs[2].shape()));
  if (!fusion::defers(inputs, shape, dtype, static_cast<bool>(out)))
    return out.finish(run(primitives::Select{}, inputs, out.target(shape, dtype)));
  const primitives::Step step{primitives::Step::Kind::kSelect, dtype};
  return out.finish(record(primitives::Select{}, inputs, deferred(step, inputs, shape, dtype, out)));
}

Tensor clip(const Tensor& x, const std::optional<Operand>& low, const std::optional<Operand>& high, Out out) {
  require_reals(x.dtype());
  if (!high) return low ? binary(ElementOp::kClipBelow, x, *low, out) : out.finish(clone(x));
  // A fractional upper bound lifts the lower one too, which then need not fit the integer dtype.
  const DType dtype = out.widened(promote(x, *high));
  const Tensor lifted = dtype == x.dtype() ? x : astype(x, dtype);
  return binary(ElementOp::kClipAbove, low ? binary(ElementOp::kClipBelow, lifted, *low) : lifted, *high, out);
}

Tensor nan_to_num(const Tensor& x, double nan, std::optional<double> posinf, std::optional<double> neginf, Out out) {
  if (is_complex(x.dtype())) return out.finish(from_pairs(nan_to_num(as_pairs(x), nan, posinf, neginf)));
  const double largest = is_float(x.dtype()) ? next_float(INFINITY, false, x.dtype()) : 0;
  return unary_with(ElementOp::kNanToNum, x, {nan, posinf.value_or(largest), neginf.value_or(-largest)}, out);
}

Tensor isclose(const Operand& a, const Operand& b, double rtol, double atol, bool equal_nan, Out out) {
  const DType promoted = promote_to_compare(a, b);
  require_numbers(promoted);
  // float32 would merge neighbouring integers.
  const DType dtype = is_inexact(promoted) ? promoted : DType::kFloat64;
  return apply(ElementOp::kIsclose, dtype, std::array{prepare(a, dtype), prepare(b, dtype)},
               {rtol, atol, equal_nan ? 1.0 : 0.0}, out);
}

}  // namespace ft
