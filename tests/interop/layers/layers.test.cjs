// Every layer against PyTorch, which computes in float64: results and gradients, in each dtype and layout.
const { execFileSync } = require('node:child_process');
const { mkdtempSync, readFileSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const { init, tensor, tidy, zeros } = require('flattensor');
const nn = require('flattensor/nn');

const { expectClose, usage } = require('../../support/checks/expect.cjs');
const { callLayer, cases, tensorsOf, titleOf } = require('../../support/layers/layer-cases.cjs');
const { SET_UP_TIMEOUT, torchPython } = require('../torch.cjs');

// Relative to the scale that the reference gives each tensor.
const TOLERANCES = { float64: 1e-10, float32: 2e-5, float16: 2e-3, int8: 3e-2 };
const FIXED_DTYPES = { bool: 'bool', digits: 'int32' };

let references;
let values;

beforeAll(async () => {
  await init({ threads: 2 });
  const folder = mkdtempSync(join(tmpdir(), 'flattensor-layers-'));
  try {
    const args = [join(__dirname, 'reference.py'), join(folder, 'values')];
    references = JSON.parse(execFileSync(torchPython(), args, { input: JSON.stringify(cases) }));
    values = new Uint8Array(readFileSync(args[1])).buffer;
  } finally {
    rmSync(folder, { recursive: true });
  }
}, SET_UP_TIMEOUT);

const valuesAt = ({ offset, size }) => new Float64Array(values, offset, size);
const tensorAt = (place, dtype) => tensor(valuesAt(place), { shape: place.shape, dtype });

/** The same values with gaps between them, and the axes reversed in memory. */
function scattered(source) {
  const view = zeros([2, ...source.shape].reverse(), { dtype: source.dtype }).T.slice(1);
  view.copyFrom(source);
  return view.ndim === 0 ? view : view.flip(0).copyFrom(source);
}

function expectMatch(actual, place, precision) {
  expect(actual.shape).toEqual(place.shape);
  expectClose(actual.toTypedArray(), valuesAt(place), { rtol: 0, atol: TOLERANCES[precision] * place.scale });
}

function check(testCase, reference, { dtype, learns = false, arrange = (x) => x, packing }) {
  const inputs = [];
  const isFrozen = (position) =>
    packing !== undefined &&
    (/^(linear|conv)/.test(testCase.layer) ? position === 1 : tensorsOf(testCase)[position].packs);
  const result = callLayer(nn, testCase, (description, position) => {
    const input = arrange(tensorAt(reference.inputs[position], FIXED_DTYPES[description.fill] ?? dtype));
    inputs.push(input);
    if (isFrozen(position)) return nn.pack(input, packing);
    if (learns && description.learns) input.requiresGrad = true;
    return input;
  });
  const precision = packing?.dtype ?? dtype;
  if (/nms$/i.test(testCase.layer)) {
    expect([result.dtype, result.toArray()]).toEqual(['int32', [...valuesAt(reference.result)]]);
    return;
  }
  expect([result.dtype, result.isContiguous]).toEqual([dtype, true]);
  expectMatch(result, reference.result, precision);
  if (learns) result.backward(arrange(tensorAt(reference.seed, dtype)));
  tensorsOf(testCase).forEach((description, position) => {
    if (description.learns && (!learns || isFrozen(position))) return;
    const input = inputs[position];
    expectMatch(description.learns ? input.grad : input.astype('float64'), reference.after[position], precision);
  });
}

const variants = [
  ['float16', { dtype: 'float16' }],
  ['float32', { dtype: 'float32' }],
  ['float32 with gradients', { dtype: 'float32', learns: true }],
  ['float64 with gradients', { dtype: 'float64', learns: true }],
  ['strided float32 with gradients', { dtype: 'float32', learns: true, arrange: scattered }],
  ['packed weights', { dtype: 'float32', packing: {} }],
  ['packed weights with gradients', { dtype: 'float32', learns: true, packing: {} }],
  ['int8 weights', { dtype: 'float32', packing: { dtype: 'int8' } }],
];

describe.each(variants)('%s', (_, variant) => {
  cases.forEach((testCase, index) => {
    if (variant.packing && !/^(linear|conv|lstm|gru)/.test(testCase.layer)) return;
    test(titleOf(testCase), () => {
      const before = usage();
      tidy(() => check(testCase, references[index], variant));
      expect(usage()).toEqual(before);
    });
  });
});

test('the grid covers every layer', () => {
  const elsewhere = /^(pack|Packed|loadWeights|dropout|xavier|kaiming)|Loss$|[cC]rossEntropy/;
  const layers = Object.keys(nn).filter((name) => !elsewhere.test(name));
  expect(layers.sort()).toEqual([...new Set(cases.map(({ layer }) => layer))].sort());
});
