const { concat, stack, Tensor, tensor, TensorError, tidy, zeros } = require('flattensor');
const nn = require('flattensor/nn');

const { ROWS } = require('../../cases/index.cjs');
const { expectError } = require('../../support/checks/expect.cjs');
const { callLayer, cases } = require('../../support/layers/layer-cases.cjs');
const { questionsFor } = require('../../support/numpy/questions.cjs');
const { inLayout } = require('../../support/numpy/values.cjs');

const nameOf = (row) => row.name.split(' ')[0];
const isMethod = (row) =>
  typeof Object.getOwnPropertyDescriptor(ownerOf(nameOf(row)), nameOf(row))?.value === 'function';

function ownerOf(name) {
  let owner = Tensor.prototype;
  while (owner !== Object.prototype && !Object.hasOwn(owner, name)) owner = Object.getPrototypeOf(owner);
  return owner;
}

afterEach(() => jest.restoreAllMocks());

test.each(ROWS.filter(isMethod).map((row) => [row.name, row]))('%s refuses an unknown option', (_, row) => {
  const [name, owner] = [nameOf(row), ownerOf(nameOf(row))];
  const method = owner[name];
  const [{ inputs }] = questionsFor({ ...row, mixes: false });
  tidy(() => {
    const tensors = inputs.map((input) => inLayout(input, 'stepped'));
    jest.spyOn(owner, name).mockImplementation(function (...args) {
      const options = args.at(-1)?.constructor === Object || args.at(-1) === undefined ? args.pop() : {};
      return method.call(this, ...args, { ...options, mistyped: 1 });
    });
    let thrown;
    try {
      row.call(...tensors);
    } catch (error) {
      thrown = error;
    }
    expect(thrown).toBeInstanceOf(TensorError);
    expect(thrown.message).toMatch(/"mistyped"|an object/);
  });
});

test("NumPy's options for unique and concatenate are not ignored", () => {
  expectError(() => tensor([1]).unique({ returnCounts: true }), 'ARGUMENT', /^unique: unknown option "returnCounts"/);
  for (const join of [concat, stack])
    expectError(() => join([tensor([1])], 0, { dtype: 'int8' }), 'ARGUMENT', /"dtype"/);
});

test.each(Object.entries(Object.fromEntries(cases.map((each) => [each.layer, each]))))(
  'nn.%s refuses an unknown option',
  (_, layerCase) => {
    const mistyped = { ...layerCase, options: { ...layerCase.options, mistyped: 1 } };
    tidy(() => expectError(() => callLayer(nn, mistyped, ({ shape }) => zeros(shape)), 'ARGUMENT', /"mistyped"/));
  },
);

test('a message escapes exactly the controls, separators and bidirectional controls of a name', () => {
  const unprintable = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\p{Surrogate}]/gu;
  for (let start = 0; start < 0x10000; start += 128) {
    const name = String.fromCharCode(...Array.from({ length: 128 }, (_, index) => start + index));
    const escaped = JSON.stringify(name).replaceAll(
      unprintable,
      (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
    expect(() => zeros(1, { [name]: 1 })).toThrow(escaped);
  }
});
