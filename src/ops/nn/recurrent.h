// Recurrent layers, with PyTorch's layout of weights and order of gates.
#pragma once

#include <optional>
#include <vector>

#include "ops/common/operand.h"
#include "ops/nn/packing.h"

namespace ft {

// kEarlyResetGru is ONNX's default, which resets the hidden state before its product, and not after.
enum class Cell : uint8_t { kLstm, kGru, kEarlyResetGru, kTanh, kRelu };

// One direction of one layer, over [steps, batch, inputs]. The states are [batch, units], and zeros if they are none.
// Past a sample's length its states stay, and its outputs are zeros.
// Gives the outputs, the last hidden state and, for an LSTM, the last cell.
std::vector<Tensor> recurrent(Cell cell, const Tensor& x, const LayerWeight& input_weight,
                              const LayerWeight& hidden_weight, const Tensor& input_bias, const Tensor& hidden_bias,
                              const Tensor& first_hidden, const Tensor& first_cell, std::optional<Indices> lengths,
                              bool is_reversed);

// One step, from sums of [batch, 4 * units] that have their biases. Gives the next hidden state and cell.
std::vector<Tensor> lstm_step(const Tensor& from_input, const Tensor& from_hidden, const Tensor& cell);

}  // namespace ft
