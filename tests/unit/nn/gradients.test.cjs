// Each layer's gradients against finite differences in float64, along a random direction for each input.
const { concat, tidy } = require('flattensor');
const nn = require('flattensor/nn');

const { expectClose } = require('../../support/checks/expect.cjs');
const { callLayer, cases, tensorsOf, titleOf } = require('../../support/layers/layer-cases.cjs');
const { seededTensor } = require('../../support/layers/layer-inputs.cjs');

const STEP = 1e-7;

const random = (shape, seed) => seededTensor(shape, seed, 'float64');

function makeInput({ shape, fill, packs }, position) {
  const values = random(shape, position + 1);
  if (fill === 'bool') return values.lt(0.4);
  if (fill === 'digits') return values.abs().mul(10).astype('int32');
  if (fill === 'boxes') {
    const [corners, sides] = values.add(1).mul(4).split(2, 1);
    return concat([corners, corners.add(sides)], 1);
  }
  if (packs) return values.div(4);
  return fill === 'positive' ? values.add(1.5) : values;
}

// A padding row moves the result, but by design gets no gradient.
const differentiable = cases.filter(
  (each) => each.options.paddingIdx === undefined && tensorsOf(each).some(({ learns }) => learns),
);

test.each(differentiable.map((testCase) => [titleOf(testCase), testCase]))('%s', (_, testCase) => {
  tidy(() => {
    const descriptions = tensorsOf(testCase);
    const inputs = descriptions.map(makeInput);
    const loss = (tensors) => {
      const result = callLayer(nn, testCase, (_, position) => tensors[position]);
      return result.mul(random(result.shape, 50)).sum();
    };
    descriptions.forEach(({ learns, shape }, position) => {
      if (!learns) return;
      // One leaf at a time, so that each rule must save enough for that gradient alone.
      const leaf = inputs[position].clone();
      leaf.requiresGrad = true;
      loss(inputs.with(position, leaf)).backward();
      const direction = random(shape, 60);
      const moved = (step) => loss(inputs.with(position, inputs[position].add(direction.mul(step)))).item();
      const slope = (moved(STEP) - moved(-STEP)) / (2 * STEP);
      expectClose([leaf.grad.mul(direction).sum().item()], [slope], { rtol: 1e-5, atol: 1e-5 });
    });
  });
});

test('a layer refuses a complex tensor in any place, unless it is defined on complex numbers', () => {
  const accepted = new Set();
  for (const testCase of cases) {
    tidy(() => {
      const inputs = tensorsOf(testCase).map(makeInput);
      inputs.forEach((input, place) => {
        try {
          callLayer(nn, testCase, (_, position) => (position === place ? input.astype('complex64') : inputs[position]));
          accepted.add(`${testCase.layer} ${place}`);
        } catch (error) {
          expect(error.message).toContain('complex');
        }
      });
    });
  }
  expect([...accepted]).toEqual(['tanh 0', 'embedding 1']);
});
