const { fromImageData, ones, tensor } = require('flattensor');
const { expectError } = require('../../support/checks/expect.cjs');
const { expectElements } = require('../../support/checks/naive.cjs');

const image = { data: Uint8ClampedArray.from({ length: 2 * 32 * 4 }, (_, at) => at), width: 32, height: 2 };
const level = (row, column, channel) => image.data[(row * 32 + column) * 4 + channel];
const pixelsOf = (x) => [...x.toImageData().data];

test('fromImageData gives the channels and the scale asked for', () => {
  expectElements(fromImageData(image), [2, 32, 4], level);
  expectElements(fromImageData(image, { channels: 3, dtype: 'int32' }), [2, 32, 3], level);
  expectElements(fromImageData(image, { dtype: 'float64' }), [2, 32, 4], (...index) => level(...index) / 255);
  const primaries = {
    data: Buffer.of(255, 0, 0, 9, 0, 255, 0, 9, 0, 0, 255, 9, 255, 255, 255, 9),
    width: 4,
    height: 1,
  };
  expect([...fromImageData(primaries, { channels: 1 }).data]).toEqual([76, 150, 29, 255]);
});

test.each(['uint8', 'int64', 'float16', 'float32'])('every level survives a round trip through %s', (dtype) => {
  const { data, width, height } = fromImageData(image, { dtype }).toImageData();
  expect([width, height, [...data]]).toEqual([32, 2, [...image.data]]);
  expect(Object.prototype.toString.call(data.buffer)).toBe('[object ArrayBuffer]');
});

test('toImageData spreads grey, adds alpha and clips', () => {
  const grey = (...levels) => levels.flatMap((each) => [each, each, each, 255]);
  expect(pixelsOf(tensor([[-1, 0.2, 7, NaN]]).T)).toEqual(grey(0, 51, 255, 0));
  expect(pixelsOf(tensor([[true, false]]))).toEqual(grey(255, 0));
  expect(pixelsOf(tensor([[[-5, 7, 300]]], { dtype: 'int16' }))).toEqual([0, 7, 255, 255]);
});

test('what is no image is refused', () => {
  expectError(() => fromImageData(null), 'ARGUMENT');
  expectError(() => fromImageData({ ...image, data: new Float32Array(256) }), 'ARGUMENT');
  expectError(() => fromImageData({ ...image, width: 31 }), 'SHAPE', /248 bytes, got 256/);
  expectError(() => fromImageData(image, { channels: 2 }), 'ARGUMENT');
  expectError(() => fromImageData(image, { dtype: 'int8' }), 'DTYPE');
  for (const shape of [[4], [3, 8, 8], [0, 4]]) expectError(() => ones(shape).toImageData(), 'SHAPE');
});
