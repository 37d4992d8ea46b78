// An LSTM with 8-bit weights, which quantises its whole input once, and its hidden state at each step.
import type { PackedWeight } from '../../nn/pack.js';
import { call } from '../../runtime/call.js';
import { showShape } from '../../shapes.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkShape } from '../errors.js';
import type { Operators } from '../node.js';
import { kernel, MAYBE_TENSOR, parameter, TENSOR } from '../parameters.js';
import { dim, toTensor } from '../values.js';
import type { Projection } from './cells.js';
import { integerWeight, type IntegerWeight } from './integer-weights.js';
import { biasesOf, inGateOrder, readRecurrence } from './recurrent.js';

/** For each direction, one value or one for each gate's units. */
const byDirection = (values: Tensor): Tensor[] =>
  values.unstack().map((each) => (each.size === 1 ? each : inGateOrder('LSTM', each)));

function packDirections(w: Tensor, zeros: Tensor | undefined): PackedWeight[] {
  checkShape(w.ndim === 3, () => `a weight must have 3 axes, got shape ${showShape(w.shape)}`);
  const own = zeros ? byDirection(zeros) : [];
  checkShape(own.length === dim(w, 0), () => 'needs zero points for each direction');
  return w.unstack().map((each, index) => call('packIntegers', inGateOrder('LSTM', each.T).expandDims(0), own[index]));
}

const SCALES = parameter((value) => byDirection(toTensor(value)));
const BIASES = biasesOf('LSTM');

function projections(w: IntegerWeight, scales: Tensor[], zeros: Tensor): Projection[] {
  checkShape(scales.length === dim(w, 0), () => 'needs scales for each direction');
  return (w.packed ?? packDirections(w.plain as Tensor, zeros)).map((packed, index) => (x, bias) => {
    const quantized = call('quantizeDynamically', x);
    return call('integerLinear', [...quantized, scales[index], null, bias], packed, null);
  });
}

export const QUANTIZED_LSTM: Operators = {
  'com.microsoft.DynamicQuantizeLSTM'(node) {
    const run = readRecurrence(node, 'LSTM');
    const weight = (zeros: number): ReturnType<typeof integerWeight> =>
      integerWeight(node.inputs[zeros], 'LSTM', packDirections);
    const states = [MAYBE_TENSOR, MAYBE_TENSOR, MAYBE_TENSOR, MAYBE_TENSOR] as const;
    return kernel(
      [TENSOR, weight(9), weight(11), BIASES, ...states, SCALES, TENSOR, SCALES, TENSOR],
      (x, w, r, biases, lengths, hidden, cell, peepholes, wScales, wZeros, rScales, rZeros) =>
        run({
          x,
          inputWeights: projections(w, wScales, wZeros),
          hiddenWeights: projections(r, rScales, rZeros),
          units: dim(r, 1),
          biases,
          lengths,
          hidden,
          cell,
          peepholes,
        }),
    );
  },
};
