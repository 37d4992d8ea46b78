// The floor is the size of the terms, which may cancel.
const PRODUCT = { moderate: true, ulps: 8, floor: 32, differentiable: true };

module.exports = [
  {
    name: 'matmul',
    numpy: 'a @ b',
    call: (a, b, options) => a.matmul(b, options),
    // prettier-ignore
    shapes: [
      [[5, 7], [7, 9]], [[7], [7]], [[7], [2, 7, 3]], [[2, 5, 7], [7]], [[2, 1, 3, 4], [5, 4, 2]], [[3, 4], [5, 2]],
    ],
    out: true,
    mixes: true,
    ...PRODUCT,
  },
];
