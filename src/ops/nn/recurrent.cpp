#include "ops/nn/recurrent.h"

#include <algorithm>

#include "base/error.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"
#include "ops/nn/layer_support.h"
#include "ops/nn/linear.h"
#include "ops/shape/copying.h"
#include "ops/shape/joining.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

using enum ElementOp;

// From this many steps on, packing a plain weight pays for itself.
constexpr int64_t kStepsToPack = 16;

int64_t gate_count(Cell cell) { return cell == Cell::kLstm ? 4 : cell < Cell::kTanh ? 3 : 1; }

// Returns the next hidden state. An LSTM's `state` is its cell, which is replaced, and a GRU's is the hidden state.
// The primitive has no rule, so ordinary ops serve gradients, and the cases that it leaves out.
Tensor advance(Cell cell, const Tensor& from_input, const Tensor& from_hidden, Tensor& state) {
  if (gate_count(cell) == 1) return unary(cell == Cell::kTanh ? kTanh : kRelu, add(from_input, from_hidden));
  const int64_t units = state.dim(1);
  const std::array operands{from_input, from_hidden, state};
  const auto suits = [](const Tensor& each) { return each.dtype() == DType::kFloat32 && each.is_contiguous(); };
  if (units >= 4 && std::ranges::all_of(operands, suits) && !wants_gradient(operands)) {
    const Tensor next = cell == Cell::kLstm ? Tensor::empty(state.shape(), DType::kFloat32) : Tensor();
    const primitives::Gate::Operands all{from_input, from_hidden, next ? std::exchange(state, next) : state, next};
    return run(primitives::Gate{}, all, Tensor::empty(state.shape(), DType::kFloat32));
  }
  const Tensor sums = add(from_input, from_hidden);
  const auto part = [&](const Tensor& all, int64_t index) { return narrow(all, 1, index * units, units); };
  const auto gate = [&](int64_t index, ElementOp op = kSigmoid) { return unary(op, part(sums, index)); };
  if (cell == Cell::kGru) {
    const Tensor candidate = unary(kTanh, add(part(from_input, 2), mul(gate(0), part(from_hidden, 2))));
    return add(candidate, mul(gate(1), sub(state, candidate)));
  }
  state = add(mul(gate(1), state), mul(gate(0), gate(2, kTanh)));
  return mul(gate(3), unary(kTanh, state));
}

Tensor advance_with_early_reset(const Tensor& from_input, const Tensor& hidden, const LayerWeight& weight,
                                const Tensor& bias) {
  const int64_t units = hidden.dim(1);
  const auto sums = [&](const Tensor& state) { return linear(state, weight, {bias, from_input, {}}); };
  const Tensor gates = unary(kSigmoid, narrow(sums(hidden), 1, 0, 2 * units));
  const Tensor candidate = unary(kTanh, narrow(sums(mul(narrow(gates, 1, 0, units), hidden)), 1, 2 * units, units));
  return add(candidate, mul(narrow(gates, 1, units, units), sub(hidden, candidate)));
}

Tensor first_state(const Tensor& given, const Dims& shape, DType dtype) {
  if (!given) return zeros(shape, dtype);
  if (given.shape() != shape)
    fail(ErrorCode::kShape, "each initial state must have shape {}, got {}", shape, given.shape());
  return dense_input(given, dtype);
}

// [steps, batch, 1] of whether a sample has that step.
Tensor steps_within(const Tensor& lengths, int64_t steps, int64_t batch) {
  if (lengths.shape() != Dims{batch} || !is_integer(lengths.dtype()))
    fail(ErrorCode::kShape, "lengths must be {} integers, got {} of shape {}", batch, lengths.dtype(), lengths.shape());
  const Tensor column = reshape(as_dtype(lengths, DType::kFloat64), {batch, 1});
  require(binary(kEq, column, clip(column, 0.0, static_cast<double>(steps))),
          {ErrorCode::kArgument, "lengths must be from 0 to {}", {steps}});
  return binary(kLt, reshape(arange(0, static_cast<double>(steps), 1, DType::kFloat64), {steps, 1, 1}), column);
}

}  // namespace

std::vector<Tensor> recurrent(Cell cell, const Tensor& x, const LayerWeight& input_weight,
                              const LayerWeight& hidden_weight, const Tensor& input_bias, const Tensor& hidden_bias,
                              const Tensor& first_hidden, const Tensor& first_cell, std::optional<Indices> lengths,
                              bool is_reversed) {
  if (x.rank() != 3) fail(ErrorCode::kShape, "the input must have shape [steps, batch, inputs], got {}", x.shape());
  const Dims sizes = hidden_weight.shape();
  const Dims input_sizes = input_weight.shape();
  if (sizes.size() != 2 || input_sizes.size() != 2 || sizes[0] != gate_count(cell) * sizes[1] ||
      input_sizes[0] != sizes[0]) {
    fail(ErrorCode::kShape, "the weights must have shapes [{} * units, inputs] and [{} * units, units], got {} and {}",
         gate_count(cell), gate_count(cell), input_sizes, sizes);
  }
  const int64_t steps = x.dim(0);
  const Dims shape{x.dim(1), sizes[1]};
  const Fusion on_input{input_bias, {}, {}};
  const DType dtype = on_input.check(x, input_weight, sizes[0], {});
  const DType working = working_float(dtype);
  const Tensor is_within = lengths ? steps_within(lengths->tensor, steps, shape[0]) : Tensor();
  // Whatever pads the input must not reach the gradients.
  const Tensor from_inputs =
      linear(as_dtype(is_within ? where(is_within, x, 0.0) : x, working), input_weight, on_input);

  const bool packs = steps >= kStepsToPack && hidden_weight.plain && !wants_gradient({&hidden_weight.plain, 1});
  const LayerWeight weight = packs ? LayerWeight(pack(hidden_weight.plain, {})) : hidden_weight;
  const Fusion on_hidden{hidden_bias, {}, {}};
  std::vector<Tensor> results{{}, first_state(first_hidden, shape, working), {}};
  Tensor& hidden = results[1];
  Tensor& memory = results[2];
  if (cell == Cell::kLstm) memory = first_state(first_cell, shape, working);

  std::vector<Tensor> outputs(static_cast<size_t>(steps));
  for (int64_t turn = 0; turn < steps; ++turn) {
    const int64_t step = is_reversed ? steps - 1 - turn : turn;
    Tensor state = memory ? memory : hidden;
    const Tensor from_input = select(from_inputs, 0, step);
    const Tensor next = cell == Cell::kEarlyResetGru
                            ? advance_with_early_reset(from_input, hidden, weight, hidden_bias)
                            : advance(cell, from_input, linear(hidden, weight, on_hidden), state);
    const Tensor moves = is_within ? select(is_within, 0, step) : Tensor();
    const auto update = [&](Tensor& kept, const Tensor& made) { kept = moves ? where(moves, made, kept) : made; };
    update(hidden, next);
    if (memory) update(memory, state);
    outputs[static_cast<size_t>(step)] = next;
  }
  results[0] = steps == 0 ? zeros({0, shape[0], shape[1]}, dtype) : stack(outputs, 0);
  if (is_within) results[0] = where(is_within, results[0], 0.0);
  for (Tensor& each : results) {
    if (each) each = as_dtype(each, dtype);
  }
  return results;
}

std::vector<Tensor> lstm_step(const Tensor& from_input, const Tensor& from_hidden, const Tensor& cell) {
  if (cell.rank() != 2 || from_input.shape() != Dims{cell.dim(0), 4 * cell.dim(1)} ||
      from_hidden.shape() != from_input.shape()) {
    fail(ErrorCode::kShape, "sums of shapes {} and {} do not suit a cell of shape {}", from_input.shape(),
         from_hidden.shape(), cell.shape());
  }
  std::vector<Tensor> states(2, cell);
  states[0] = advance(Cell::kLstm, from_input, from_hidden, states[1]);
  return states;
}

}  // namespace ft
