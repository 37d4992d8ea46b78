// NumPy's generators give other streams, and it has no images, so these rows serve the leak checks only.
const { categorical, fromImageData, normal, permutation, randint, uniform } = require('flattensor');

const row = (name, make, valid, invalid) => ({
  name,
  shapes: [[]],
  call: () => make(valid),
  invalid: () => make(invalid),
});
const image = (width) => fromImageData({ width, height: 2, data: new Uint8ClampedArray(16) }, { channels: 3 });

module.exports = [
  row('uniform', uniform, [3, 4], [-1]),
  row('normal', normal, [3, 4], [-1]),
  row('randint', (high) => randint(0, high, [5]), 9, 0),
  row('permutation', permutation, 5, -1),
  row('fromImageData', image, 2, 3),
  { name: 'permutation of a tensor', shapes: [[[4, 3]]], call: (a) => permutation(a) },
  { name: 'categorical', shapes: [[[4, 3]]], call: (a) => categorical(a, { samples: 2 }) },
  { name: 'toImageData', shapes: [[[2, 5, 3]]], call: (a) => a.toImageData() },
];
