#include "ops/math/elementwise.h"

#include "autograd/rules.h"
#include "base/error.h"
#include "ops/common/run.h"
#include "ops/shape/complex.h"
#include "ops/shape/copying.h"

namespace ft::autograd {
namespace {

using enum ElementOp;

// Runs the op's row of derivatives.def for each wanted operand.
void fused(const Map& primitive, Backward& step) {
  const Tensor& gradient = step.gradient();
  const int count = step.input_count();
  const Tensor result = step.result();
  for (int operand = 0; operand < count; ++operand) {
    if (!step.wants(operand)) continue;
    const bool can_overwrite = operand == count - 1 && gradient.is_exclusive();
    Tensor part = can_overwrite ? gradient : Tensor::empty(gradient.shape(), gradient.dtype());
    const Tensor operands[] = {gradient, result ? result : step.stored_input(0), step.stored_input(count - 1)};
    step.give(operand, run(Derivative{primitive.op, operand, primitive.parameters},
                           {operands, static_cast<size_t>(count) + 1}, std::move(part)));
  }
}

// An operand, which may be of any dtype, in that of the result.
Tensor operand(const Backward& step, int index) { return as_dtype(step.input(index), step.gradient().dtype()); }

void give_scaled(const Backward& step, int index, const Tensor& slope) {
  step.give(index, mul(step.gradient(), slope));
}

void pass_to_first(const Map&, Backward& step) { step.give(0, step.gradient()); }

void give_zeros(const Map&, Backward&) {}

void signum(const Map& primitive, Backward&) {
  if (is_complex(primitive.dtype)) fail(ErrorCode::kGrad, "sign has no complex gradient; use z.div(z.abs())");
}

void negate(const Map&, Backward& step) {
  const int last = step.input_count() - 1;
  if (step.wants(last)) step.give(last, unary(kNeg, sum_to_shape(step.gradient(), step.shape(last))));
}

void plus(const Map&, Backward& step) {
  step.give(1, step.gradient());
  step.give(0, step.gradient());
}

void minus(const Map& primitive, Backward& step) {
  negate(primitive, step);
  step.give(0, step.gradient());
}

void times(const Map&, Backward& step) {
  if (step.wants(0)) give_scaled(step, 0, step.input(1));
  if (step.wants(1)) give_scaled(step, 1, step.input(0));
}

void divide(const Map&, Backward& step) {
  const Tensor divisor = step.input(1);
  const Tensor scaled = div(step.gradient(), divisor);
  if (step.wants(1)) step.give(1, unary(kNeg, mul(scaled, div(step.input(0), divisor))));
  step.give(0, scaled);
}

void remainder(const Map&, Backward& step) {
  if (step.wants(1)) give_scaled(step, 1, unary(kNeg, binary(kFloorDiv, step.input(0), step.input(1))));
  step.give(0, step.gradient());
}

// The formulas give NaN at a zero exponent or base, where the function is flat.
void power(const Map&, Backward& step) {
  const Tensor base = operand(step, 0);
  const Tensor exponent = operand(step, 1);
  if (step.wants(0)) {
    give_scaled(step, 0, where(exponent, mul(exponent, binary(kPow, base, sub(exponent, 1.0))), 0.0));
  }
  if (step.wants(1)) {
    const Tensor is_flat = binary(kLogicalAnd, binary(kEq, base, 0.0), binary(kGe, real(exponent), 0.0));
    give_scaled(step, 1, where(is_flat, 0.0, mul(step.result(), unary(kLog, base))));
  }
}

void hypotenuse(const Map&, Backward& step) {
  const Tensor length = step.result();
  for (int index = 0; index < 2; ++index) {
    if (step.wants(index)) give_scaled(step, index, where(length, div(step.input(index), length), 0.0));
  }
}

void choose(const Select&, Backward& step) {
  if (step.wants(1)) step.give(1, where(step.input(0), step.gradient(), 0.0));
  if (step.wants(2)) step.give(2, where(step.input(0), 0.0, step.gradient()));
}

template <ElementOp kSlope>
void slope_is(const Map&, Backward& step) {
  give_scaled(step, 0, unary(kSlope, step.input(0)));
}

constexpr Reads kBoth = kInput0 | kInput1;

struct Row {
  ElementOp op;
  void (*backward)(const Map&, Backward&);
  std::array<Reads, 2> reads{};
};

constexpr Row kRows[] = {
#define UNARY(id, reads, ...) {id, fused, {reads}},
#define BINARY(id, ...) {id, fused, {kBoth, kBoth}},
#include "base/specs/derivatives.def"
#undef BINARY
#undef UNARY
    {kPositive, pass_to_first},
    {kConj, [](const Map&, Backward& step) { step.give(0, conj(step.gradient())); }},
    {kNeg, negate},
    {kAdd, plus},
    {kSub, minus},
    {kMul, times, {kInput1, kInput0}},
    {kDiv, divide, {kInput1, kBoth}},
    {kMod, remainder, {kNothing, kBoth}},
    {kPow, power, {kBoth, kBoth | kResult}},
    {kHypot, hypotenuse, {kInput0 | kResult, kInput1 | kResult}},
    {kMagnitude, hypotenuse, {kInput0 | kResult, kInput1 | kResult}},
    {kSin, slope_is<kCos>, {kInput0}},
    {kCos,
     [](const Map&, Backward& step) { give_scaled(step, 0, unary(kNeg, unary(kSin, step.input(0)))); },
     {kInput0}},
    {kSinh, slope_is<kCosh>, {kInput0}},
    {kCosh, slope_is<kSinh>, {kInput0}},
    {kNextafter, pass_to_first},
    {kNextFloat16, pass_to_first},
    {kNextBfloat16, pass_to_first},
    {kSign, signum},
    {kFloor, give_zeros},
    {kCeil, give_zeros},
    {kTrunc, give_zeros},
    {kRound, give_zeros},
    {kFloorDiv, give_zeros},
};

// The place in kRows of each op's row.
constexpr auto kPlaces = [] {
  std::array<uint8_t, kElementOps.size()> places{};
  for (size_t op = 0; op < places.size(); ++op) {
    places[op] = static_cast<uint8_t>(std::ranges::find(kRows, static_cast<ElementOp>(op), &Row::op) - kRows);
  }
  return places;
}();

constexpr bool has_every_rule() {
  for (size_t op = 0; op < kPlaces.size(); ++op) {
    if (kPlaces[op] == std::size(kRows) && !kElementOps[op].has(traits::kPredicate | traits::kNoFloats)) return false;
  }
  return true;
}
static_assert(has_every_rule(), "an op that gives floats needs a row in derivatives.def, or in kRows");

}  // namespace

Rule<Map> rule_of(const Map& primitive) {
  const Row& row = kRows[kPlaces[static_cast<size_t>(primitive.op)]];
  return {info(primitive.op).name, row.backward, {row.reads[0], row.reads[1]}};
}

Rule<Select> rule_of(const Select&) { return {"where", choose, {kNothing, kInput0, kInput0}}; }

}  // namespace ft::autograd
