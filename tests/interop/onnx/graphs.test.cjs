// What the standard's own node tests leave out: fusions, older opsets, shape arithmetic and control flow.
const { FUSION_CASES } = require('../../support/onnx/fusion-cases.cjs');
const { elementType, float, stored, type } = require('../../support/onnx/writer.cjs');
const { testAgainstNative } = require('./native.cjs');

const cube = (g) => g.input([3, 4, 5]);
const whole = (g, shape, range, dtype = 'int64') => g.input(shape, { dtype, range });
const listed = (g, values, dtype = 'int64') => g.input([values.length], { dtype, values });
const to = (dtype) => ({ to: elementType(dtype) });
const FAR = 2n ** 63n - 1n;

describe('fusions', () => testAgainstNative(FUSION_CASES));

describe('older opsets', () =>
  testAgainstNative([
    [
      'Softmax 11',
      (g) => [g.Softmax(cube(g)), g.LogSoftmax(cube(g), { axis: 0 }), g.Hardmax(cube(g), { axis: -2 })],
      { opset: 11 },
    ],
    ['Slice 9', (g) => g.Slice(cube(g), { starts: [1, -3], ends: [FAR, -1], axes: [0, 2] }), { opset: 9 }],
    [
      'Clip 10',
      (g) => [
        g.Clip(cube(g), { min: -0.5 }),
        g.Clip(cube(g), { max: 0.25 }),
        g.Clip(cube(g), { min: float(0), max: float(6) }),
      ],
      { opset: 10 },
    ],
    ['Pad 10', (g) => g.Pad(cube(g), { pads: [0, 1, -1, 2, 0, 1], value: 1.5 }), { opset: 10 }],
    ['TopK 9', (g) => g.TopK(cube(g), { k: 2, axis: 1, outputs: 2 }), { opset: 9 }],
    [
      'Split 11',
      (g) => [...g.Split(cube(g), { split: [1, 3], axis: 1, outputs: 2 }), ...g.Split(cube(g), { outputs: 3 })],
      { opset: 11 },
    ],
    ['Squeeze 12', (g) => g.Squeeze(g.Unsqueeze(cube(g), { axes: [-1, 0, 2] }), { axes: [2] }), { opset: 12 }],
    [
      'reductions 12',
      (g) =>
        ['Sum', 'Mean', 'Max', 'L2', 'Prod'].map((name) => g[`Reduce${name}`](cube(g), { axes: [0, -1], keepdims: 0 })),
      { opset: 12 },
    ],
    [
      'ReduceSum 13 beside ReduceMean 13',
      (g) => [g.ReduceSum(cube(g), [1]), g.ReduceMean(cube(g), { axes: [1] })],
      { opset: 13 },
    ],
    ['Dropout 7', (g) => g.Dropout(cube(g), { ratio: 0.3 }), { opset: 7 }],
    [
      'BatchNormalization 7',
      (g) =>
        g.BatchNormalization(
          cube(g),
          g.input([4, 5]),
          g.input([4, 5]),
          g.input([4, 5]),
          g.input([4, 5], { range: [1, 2] }),
          { spatial: 0 },
        ),
      { opset: 7 },
    ],
    [
      'Scatter 9',
      (g) => g.Scatter(g.input([3, 4]), g.input([1, 2], { dtype: 'int64', values: [2, 1] }), g.input([1, 2])),
      { opset: 9 },
    ],
    [
      'Constant 12',
      (g) => [
        g.Add(listed(g, [1, 2]), g.Constant({ value_ints: [FAR - 5n, 3] })),
        g.Add(cube(g), g.Constant({ value_float: 0.5 })),
      ],
      { opset: 12 },
    ],
  ]));

describe('edges of operators', () =>
  testAgainstNative([
    [
      'integer division',
      (g) =>
        ['int32', 'int64'].flatMap((dtype) =>
          [g.Div, g.Mod, (a, b) => g.Mod(a, b, { fmod: 1 })].map((op) =>
            op(listed(g, [7, -7, 7, -7, 6], dtype), listed(g, [2, 2, -2, -2, -3], dtype)),
          ),
        ),
    ],
    [
      'integer reductions',
      (g) =>
        ['Sum', 'Mean', 'Max', 'L1', 'Prod', 'L2'].map((name) =>
          g[`Reduce${name}`](whole(g, [3, 4], [-9, 9], 'int32'), [1]),
        ),
    ],
    [
      'backward slices',
      (g) =>
        [
          [-1, -FAR],
          [FAR, 0],
          [-9, -9],
          [2, 2],
          [0, -6],
        ].map(([start, end]) => g.Slice(cube(g), [start], [end], [2], [-2])),
    ],
    [
      'mixed pads',
      (g) => ['constant', 'reflect', 'edge', 'wrap'].map((mode) => g.Pad(cube(g), [0, 2, -1, 1, -1, 2], { mode })),
    ],
    ['a scalar index', (g) => g.Gather(cube(g), -1n, { axis: 1 })],
    ['fewer indices than elements', (g) => g.GatherElements(cube(g), whole(g, [1, 6, 2], [-4, 4]), { axis: 1 })],
    ['batches of tuples', (g) => g.GatherND(cube(g), whole(g, [3, 2, 6, 1], [-4, 4]), { batch_dims: 1 })],
    [
      'repeated places',
      (g) =>
        ['add', 'mul', 'max', 'min'].flatMap((reduction) => [
          g.ScatterND(cube(g), whole(g, [9, 5, 2], [-2, 2]), g.input([9, 5, 5]), { reduction }),
          g.ScatterElements(cube(g), whole(g, [2, 11, 5], [0, 4]), g.input([2, 11, 5]), { reduction, axis: 1 }),
        ]),
    ],
    [
      'unique slices',
      (g) => [0, 1].flatMap((sorted) => g.Unique(g.Floor(g.input([2, 9, 1])), { axis: 1, sorted, outputs: 4 })),
    ],
    ['ties', (g) => g.TopK(g.Floor(g.input([3, 9])), [4], { largest: 0, outputs: 2 })],
    ['determinants', (g) => g.Det(g.input([3, 6, 6]))],
    ['an empty part', (g) => g.Concat(g.input([3, 0, 5]), cube(g), { axis: 1 })],
    ['a range of floats', (g) => g.Range(g.input([], { values: [0.1] }), 3.05, 0.3)],
    [
      'a float16 model',
      (g) =>
        g.Cast(g.Softmax(g.MatMul(g.Relu(g.MatMul(cube(g), g.weight([5, 16]))), g.weight([16, 8]))), to('float32')),
      { dtype: 'float16', tolerance: 2e-3 },
    ],
  ]));

describe('shape arithmetic', () => {
  const sizes = (g) => g.Sub(g.Shape(cube(g)), [10, 1, 12]);
  testAgainstNative([
    [
      'signs',
      (g) =>
        [g.Div, g.Mod, g.Mul, g.Min, g.Max, g.Less, g.Equal].flatMap((op) => [
          op(sizes(g), [2, -2, -3]),
          op(-7n, sizes(g)),
        ]),
    ],
    ['past 2^53', (g) => g.Add(g.Mul(g.Mul(sizes(g), [2 ** 30]), [2 ** 28 + 1]), 1n)],
    [
      'past 32 bits',
      (g) => [
        g.Cast(g.Mul(sizes(g), [2 ** 30]), to('int32')),
        g.Mul(g.Cast(sizes(g), to('int32')), g.weight([], { dtype: 'int32', values: [2 ** 30] })),
      ],
    ],
    [
      'picking',
      (g) => [
        g.Gather(sizes(g), -1n),
        g.Gather(sizes(g), [2, 0, -2]),
        g.Slice(sizes(g), [-2], [9]),
        g.Slice(sizes(g), [2], [-9], [0], [-1]),
        g.Slice(sizes(g), [2], [1]),
      ],
    ],
    [
      'ranks',
      (g) => [
        g.Unsqueeze(sizes(g), [0]),
        g.Squeeze(g.Unsqueeze(g.Size(cube(g)), [-1])),
        g.Reshape(g.Size(cube(g)), [1, 1]),
        g.Reshape(g.Slice(sizes(g), [0], [1]), []),
      ],
    ],
    [
      'truths',
      (g) => [
        g.Where(g.Not(g.Cast(g.Add(sizes(g), 7n), to('bool'))), 5n, sizes(g)),
        g.ConstantOfShape(g.Shape(sizes(g)), { value: stored('int64', [1], [4]) }),
      ],
    ],
  ]);
});

describe('control flow', () => {
  const truth = (g, value) => g.input([], { dtype: 'bool', values: [value] });
  const FLOATS = type('float32');
  const COUNTED = [type('int64', []), type('bool', [])];
  testAgainstNative([
    ...[true, false].map((value) => [
      `nested branches that read outer values, ${value}`,
      (g) => {
        const [x, test] = [g.Exp(cube(g)), truth(g, value)];
        const inner = () =>
          g.If(g.Not(test), { then_branch: g.subgraph([], () => g.Neg(x)), else_branch: g.subgraph([], () => x) });
        return [
          g.Relu(
            g.If(test, { then_branch: g.subgraph([], inner), else_branch: g.subgraph([], () => g.Add(inner(), 1)) }),
          ),
          g.Sqrt(x),
        ];
      },
    ]),
    [
      'a loop that swaps its values, reads an outer one and stops early',
      (g) => {
        const outer = g.Exp(g.input([4]));
        const body = g.subgraph([...COUNTED, FLOATS, FLOATS], (trip, _, a, b) => [
          g.Less(trip, 3n),
          b,
          g.Add(a, g.Neg(outer)),
          g.Tanh(b),
        ]);
        return g.Loop(9n, truth(g, true), g.Exp(g.input([4])), g.input([4]), { body, outputs: 3 });
      },
    ],
    [
      'a loop that fills a sequence',
      (g) => {
        const x = cube(g);
        const body = g.subgraph([...COUNTED, undefined], (trip, going, list) => [
          going,
          g.SequenceInsert(list, g.Exp(g.Gather(x, trip)), 0n),
        ]);
        return g.ConcatFromSequence(g.Loop(3n, truth(g, true), g.SequenceEmpty(), { body }), { axis: 1, new_axis: 1 });
      },
    ],
    [
      'a scan along other axes, backwards',
      (g) => {
        const body = g.subgraph([FLOATS, FLOATS, FLOATS], (sum, a, b) => [g.Add(sum, g.Mul(a, b)), g.Neg(sum), a]);
        const axes = {
          scan_input_axes: [1, 0],
          scan_input_directions: [1, 0],
          scan_output_axes: [2, 0],
          scan_output_directions: [0, 1],
        };
        return g.Scan(g.input([3, 5]), cube(g), g.input([4, 5]), { body, num_scan_inputs: 2, ...axes, outputs: 3 });
      },
    ],
  ]);
});
