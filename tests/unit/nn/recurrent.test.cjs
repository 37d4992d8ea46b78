const { full, tidy, zeros } = require('flattensor');
const { gru, lstm, pack, rnn } = require('flattensor/nn');

const { expectClose, expectError, usage } = require('../../support/checks/expect.cjs');
const { seededTensor, times, total } = require('../../support/layers/layer-inputs.cjs');

const INPUTS = 3;
const sigmoid = (x) => 1 / (1 + Math.exp(-x));

/** Each takes one unit's sums for each gate, and its states, and gives its next states. */
const NAIVE_STEPS = {
  lstm(fromInput, fromHidden, [, cell]) {
    const [input, forget, candidate, output] = fromInput.map((sum, gate) => sum + fromHidden[gate]);
    const next = sigmoid(forget) * cell + sigmoid(input) * Math.tanh(candidate);
    return [sigmoid(output) * Math.tanh(next), next];
  },
  gru(fromInput, fromHidden, [hidden]) {
    const [reset, update] = times(2, (gate) => sigmoid(fromInput[gate] + fromHidden[gate]));
    return [(1 - update) * Math.tanh(fromInput[2] + reset * fromHidden[2]) + update * hidden];
  },
  rnn: ([fromInput], [fromHidden]) => [Math.tanh(fromInput + fromHidden)],
};

const weightsOf = (gates, units, suffix = 'l0', inputs = INPUTS) => ({
  [`weight_ih_${suffix}`]: seededTensor([gates * units, inputs], 2),
  [`weight_hh_${suffix}`]: seededTensor([gates * units, units], 3).div(Math.sqrt(units)),
  [`bias_ih_${suffix}`]: seededTensor([gates * units], 4),
  [`bias_hh_${suffix}`]: seededTensor([gates * units], 5),
});

/** The hidden state of one sample after each step. */
function naiveRun(name, sequence, weights, units) {
  const [onInput, onHidden, inputBias, hiddenBias] = Object.values(weights).map((each) => each.toArray());
  const affine = (rows, bias, vector) => rows.map((row, at) => bias[at] + total(row.map((w, i) => w * vector[i])));
  let states = times(units, () => [0, 0]);
  const hidden = () => states.map(([first]) => first);
  return sequence.map((x) => {
    const sums = [affine(onInput, inputBias, x), affine(onHidden, hiddenBias, hidden())];
    const gatesOf = (unit) => sums.map((all) => all.filter((_, at) => at % units === unit));
    states = states.map((state, unit) => NAIVE_STEPS[name](...gatesOf(unit), state));
    return hidden();
  });
}

describe.each([
  ['lstm', lstm, 4],
  ['gru', gru, 3],
  ['rnn', rnn, 1],
])('%s', (name, layer, gates) => {
  test.each([1, 3, 4, 5, 11, 64])('matches a naive loop with %i units, plain or packed', (units) => {
    tidy(() => {
      const [x, weights] = [seededTensor([18, 2, INPUTS]), weightsOf(gates, units)];
      const expected = x.unstack(1).map((sample) => naiveRun(name, sample.toArray(), weights, units));
      const packed = { ...weights, weight_ih_l0: pack(weights.weight_ih_l0), weight_hh_l0: pack(weights.weight_hh_l0) };
      for (const { output, hn } of [layer(x, weights), layer(x, packed)]) {
        expect([output.shape, hn.shape].join(' ')).toBe(`18,2,${units} 1,2,${units}`);
        expectClose(output.swapaxes(0, 1).toTypedArray(), expected.flat(2), { atol: 1e-5 });
        expectClose(
          hn.toTypedArray(),
          expected.flatMap((steps) => steps.at(-1)),
          { atol: 1e-5 },
        );
      }
    });
  });

  test('keeps what pads a short sample out of the results and the gradients', () => {
    tidy(() => {
      const weights = { ...weightsOf(gates, 5), ...weightsOf(gates, 5, 'l0_reverse') };
      const x = seededTensor([1, 2, INPUTS]);
      const run = (input, options) => {
        const leaf = Object.assign(weights.weight_ih_l0.clone(), { requiresGrad: true });
        const { output, hn } = layer(input, { ...weights, weight_ih_l0: leaf }, { batchFirst: true, ...options });
        output.sum().backward();
        return [output, hn, leaf.grad].map((each) => [...each.toTypedArray()]);
      };
      const [output, ...others] = run(x);
      const padded = x.pad([[0], [0, 1], [0]], { value: NaN });
      expectClose(run(padded, { lengths: [2] }).flat(), [...output, ...times(10, () => 0), ...others.flat()]);
    });
  });

  test('gives back the first state when there are no steps, and makes only its results', () => {
    const [x, weights, h0] = tidy(() => [zeros([0, 2, INPUTS]), weightsOf(gates, 5), full([1, 2, 5], 7)]);
    const before = usage().tensors;
    const results = layer(x, weights, { h0 });
    expect(usage().tensors - before).toBe(name === 'lstm' ? 3 : 2);
    expect([results.output.shape, results.hn.toArray()]).toEqual([[0, 2, 5], h0.toArray()]);
    for (const each of [x, h0, ...Object.values(weights), ...Object.values(results)]) each.dispose();
  });
});

test('bad arguments are named', () => {
  tidy(() => {
    const [x, weights] = [zeros([4, 2, INPUTS]), weightsOf(4, 5)];
    expectError(() => lstm(x, x), 'ARGUMENT', /^lstm: weights must be an object/);
    expectError(() => lstm([1], weights), 'ARGUMENT', /x must be a tensor/);
    expectError(() => lstm(x, {}), 'ARGUMENT', /has no weight_ih_l0/);
    expectError(() => lstm(x, weights, { numLayers: 2 ** 40 }), 'ARGUMENT', /has no weight_ih_l1/);
    expectError(() => lstm(x, weights, { numLayers: 0 }), 'ARGUMENT', /numLayers/);
    expectError(() => lstm(x, weights, { bidirectional: true }), 'ARGUMENT', /has no weight_ih_l0_reverse/);
    expectError(() => lstm(x, { ...weights, weight_hr_l0: x }), 'ARGUMENT', /"weight_hr_l0"/);
    expectError(() => lstm(x, { ...weights, ...weightsOf(4, 5, 'l1') }), 'SHAPE', /\[20, 3\].*\[4, 2, 5\]/);
    expectError(() => gru(x, weights), 'SHAPE', /^gru: .*3 \* units.*\[20, 3\] and \[20, 5\]/);
    expectError(() => lstm(zeros([3]), weights), 'SHAPE', /steps, batch, inputs.*\[3\]/);
    expectError(() => lstm(x, weights, { h0: zeros([2, 2, 5]) }), 'SHAPE', /h0 .*\[1, batch, units\]/);
    expectError(() => lstm(x, weights, { c0: zeros([1, 2, 6]) }), 'SHAPE', /\[2, 5\], got \[2, 6\]/);
    expectError(() => lstm(x, weights, { lengths: [1] }), 'SHAPE', /lengths must be 2 integers/);
    expectError(() => lstm(x, weights, { lengths: [1, 5] }), 'ARGUMENT', /lengths must be from 0 to 4/);
    expectError(() => gru(x, weightsOf(3, 5), { c0: x }), 'ARGUMENT', /unknown option "c0"/);
    expectError(() => rnn(x, weightsOf(1, 5), { nonlinearity: 'gelu' }), 'ARGUMENT', /nonlinearity/);
  });
});
