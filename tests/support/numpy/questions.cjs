// Spreads a row of tests/cases over dtypes, shapes and layouts, and asks NumPy for the answers.
const { execFileSync } = require('node:child_process');
const { join } = require('node:path');

const { DTYPES } = require('../checks/naive.cjs');
const { pythonIn } = require('./python.cjs');
const { inputFor, PARTS } = require('./values.cjs');

const STRIDED = ['contiguous', 'transposed', 'stepped', 'reversed'];
const INDEX_DTYPES = ['int32', 'int64', 'uint8', 'int16'];

const roleOf = (row, slot) => row.roles?.[slot] ?? 'value';
const isSwept = (role) => role === 'value' || role === 'sorted';

/** The first set of shapes with one of its sizes turned to zero throughout, and with no axes at all. */
function edgeShapes([shapes]) {
  if (shapes.length === 0) return [];
  const emptied = (size) => shapes.map((shape) => shape.map((each) => (each === size ? 0 : each)));
  return [emptied(shapes[0][0]), emptied(shapes[0].at(-1)), shapes.map(() => [])];
}

/** `dtypes` are those of the first value and of the others. */
function question(row, shapes, dtypes, flavour, layouts) {
  let values = 0;
  // Where complex arithmetic meets an infinity, the order of the work decides which parts are NaN.
  if ((row.ulps ?? row.complexUlps) && dtypes.some((dtype) => dtype in PARTS) && flavour !== 'natural')
    flavour = 'plain';
  const inputs = shapes.map((shape, slot) => {
    const role = roleOf(row, slot);
    const other = role === 'mask' ? 'bool' : INDEX_DTYPES[DTYPES.indexOf(dtypes[0]) % INDEX_DTYPES.length];
    const dtype = isSwept(role) ? dtypes[Math.min(values++, 1)] : other;
    const repeats = layouts[0] === 'broadcast' && slot === 0;
    return inputFor({
      dtype,
      shape,
      role,
      slot,
      flavour,
      repeats,
      dominant: (row.dominant && slot === 0) || undefined,
    });
  });
  return { row, inputs, layouts, hasValidShapes: shapes === row.shapes[0] };
}

function questionsFor(row) {
  const [harsh, mild] = row.finite ? ['plain', 'natural'] : row.moderate ? ['spiked', 'plain'] : ['wide', 'natural'];
  const dtypes = (row.shapes[0].length === 0 ? ['float32'] : DTYPES).filter((dtype) => !row.except?.includes(dtype));
  const questions = dtypes.flatMap((dtype) => {
    const ask = (shapes, flavour, layouts) => question(row, shapes, [dtype, dtype], flavour, layouts);
    if (row.shapes[0].length === 0) return [ask([], mild, ['contiguous'])];
    return [
      ...row.shapes.flatMap((shapes) => [
        ask(shapes, harsh, STRIDED),
        ask(shapes, mild, row.writes ? ['stepped'] : ['broadcast']),
      ]),
      ...(row.asListed ? [] : edgeShapes(row.shapes).map((shapes) => ask(shapes, harsh, ['contiguous']))),
    ];
  });
  const pairs = row.mixes ? dtypes.flatMap((a) => dtypes.filter((b) => b !== a).map((b) => [a, b])) : [];
  return [
    ...questions,
    ...pairs.map((pair, index) => question(row, row.shapes[0], pair, harsh, [STRIDED[index % STRIDED.length]])),
  ];
}

function asText(value) {
  if (typeof value === 'object') return `${asText(value.re)} ${asText(value.im)}`;
  return Object.is(value, -0) ? '-0' : String(typeof value === 'boolean' ? Number(value) : value);
}

function decode({ dtype, shape, data }) {
  if (dtype === 'string') return { dtype, shape, values: data };
  const Type = { int64: BigInt64Array, uint64: BigUint64Array }[dtype] ?? Float64Array;
  return { dtype, shape, values: new Type(Uint8Array.from(Buffer.from(data, 'base64')).buffer) };
}

/** For each question, `{ results }`, or `{ refusal }` with an error code, or `any` where NumPy's error implies none. */
function askNumpy(questions) {
  const numbered = (list) => new Map([...new Set(list)].map((each, index) => [each, index]));
  const rows = numbered(questions.map(({ row }) => row));
  const inputs = numbered(questions.flatMap((each) => each.inputs));
  const request = {
    rows: [...rows.keys()].map(({ scalar, ...row }) => ({
      ...row,
      scalar: scalar === undefined ? undefined : { type: typeof scalar, text: asText(scalar) },
    })),
    inputs: [...inputs.keys()].map((input) => ({ ...input, values: input.values.map(asText) })),
    questions: questions.map((each) => [rows.get(each.row), ...each.inputs.map((input) => inputs.get(input))]),
  };
  const reply = execFileSync(pythonIn('numpy'), ['-B', join(__dirname, 'oracle.py')], {
    input: JSON.stringify(request),
    maxBuffer: 2 ** 29,
  });
  return JSON.parse(reply).map((answer) =>
    typeof answer === 'string' ? { refusal: answer } : { results: answer.map(decode) },
  );
}

/** The tensors in what an op gave. */
const tensorsIn = (result) => (result.dispose === undefined ? Object.values(result) : [result]);

module.exports = { askNumpy, questionsFor, tensorsIn };
