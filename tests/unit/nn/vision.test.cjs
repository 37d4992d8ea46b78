const { concat, full, ones, tensor, tidy, zeros } = require('flattensor');
const { affineGrid, batchedNms, boxIou, deformConv2d, gridSample, nms, roiAlign } = require('flattensor/nn');

const { expectClose, expectError } = require('../../support/checks/expect.cjs');
const { seededTensor, times, total } = require('../../support/layers/layer-inputs.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const EXTREMES = [NaN, Infinity, -Infinity, 1e300, -1e300, 3e38, -3e38, 2 ** 32, -(2 ** 31), 1e-40, 0];

const tent = (distance) => Math.max(1 - Math.abs(distance), 0);
const bilinear = (plane, y, x) => total(plane.flatMap((row, i) => row.map((v, j) => v * tent(y - i) * tent(x - j))));

describe('gridSample', () => {
  test.each([1, 3, 4, 7, 16, 37])('matches a naive sum with %i channels', (channels) => {
    tidy(() => {
      const [x, grid] = [seededTensor([1, channels, 4, 6]), seededTensor([1, 5, 5, 2], 2).mul(1.5)];
      const points = grid.reshape([-1, 2]).toArray();
      const read = (plane) => points.map(([u, v]) => bilinear(plane, 2 * v + 1.5, 3 * u + 2.5));
      expectClose(gridSample(x, grid).toTypedArray(), x.toArray()[0].flatMap(read));
    });
  });

  test('gives the input back through the grid of an identity', () => {
    tidy(() => {
      const x = seededTensor([1, 2, 3, 5]);
      const grid = affineGrid(tensor([1, 0, 0, 0, 1, 0], { shape: [1, 2, 3] }), x.shape);
      expectClose(gridSample(x, grid, { mode: 'bicubic' }).toTypedArray(), x.toTypedArray());
    });
  });

  test.each(['nearest', 'bilinear', 'bicubic'])('reads only the image at extreme points, %s', (mode) => {
    tidy(() => {
      const points = EXTREMES.flatMap((u) => EXTREMES.map((v) => [u, v]));
      const grid = tensor([[points]], { dtype: 'float64' });
      const x = Object.assign(full([1, 1, 3, 4], 5), { requiresGrad: true });
      for (const paddingMode of ['border', 'reflection']) {
        const result = gridSample(x, grid, { mode, paddingMode });
        expectClose(
          result.toTypedArray(),
          points.map(() => 5),
        );
        result.sum().backward();
      }
      expectClose([x.grad.sum().item()], [2 * points.length]);
      // NaN counts as -1.
      const expected = points.map((point) => (point.some((each) => Math.abs(each) > 1) ? 0 : 5));
      expectClose(gridSample(x, grid, { mode, alignCorners: true }).toTypedArray(), expected);
    });
  });

  test('keeps an infinite pixel out of the zeros around the image', () => {
    tidy(() => expect(gridSample(full([1, 1, 2, 2], Infinity), full([1, 1, 1, 2], 3)).item()).toBe(0));
  });
});

describe('roiAlign', () => {
  test('averages bilinear samples, in the image that each box names', () => {
    tidy(() => {
      const x = seededTensor([2, 19, 8, 9]);
      const result = roiAlign(x, tensor([[1, 3, 2, 13, 9]]), [1, 2], { spatialScale: 0.5, aligned: true });
      // The box is 5 by 3.5 pixels from (1, 0.5), so each bin has 3 by 4 samples.
      const sample = (plane, bin, at) =>
        bilinear(plane, 0.5 + (Math.floor(at / 3) + 0.5) * 0.875, 1 + 2.5 * (bin + ((at % 3) + 0.5) / 3));
      const pool = (plane) => times(2, (bin) => total(times(12, (at) => sample(plane, bin, at))) / 12);
      expectClose(result.toTypedArray(), x.toArray()[1].flatMap(pool));
    });
  });

  test.each(['float32', 'float64'])('ends, and reads only the image, for extreme boxes in %s', (dtype) => {
    tidy(() => {
      const boxes = EXTREMES.flatMap((low) => EXTREMES.map((high) => [0, low, low, high, high]));
      for (const options of [{}, { aligned: true }, { samplingRatio: 3 }]) {
        const result = roiAlign(ones([1, 2, 3, 4], { dtype }), tensor(boxes, { dtype }), 2, options);
        expect([result.min().item(), result.max().item() <= 1.00001]).toEqual([0, true]);
      }
    });
  });
});

describe('boxes', () => {
  const area = ([left, top, right, bottom]) => Math.max(right - left, 0) * Math.max(bottom - top, 0);
  function naiveIou(a, b) {
    const shared = area(a.map((value, index) => (index < 2 ? Math.max : Math.min)(value, b[index])));
    return shared / (area(a) + area(b) - shared);
  }

  test.each(['float32', 'float64'])('are compared and suppressed as a naive loop does it, in %s', (dtype) => {
    tidy(() => {
      const corners = seededTensor([200, 2], 1, dtype).mul(3);
      const boxes = concat([corners, corners.add(seededTensor([200, 2], 2, dtype)).add(2)], 1);
      // Many scores are equal, and the earlier box then wins.
      const scores = seededTensor([200], 3).mul(20).round();
      const [list, merits] = [boxes.toArray(), scores.toArray()];
      const ratios = list.map((a) => list.map((b) => naiveIou(a, b)));
      expectClose(boxIou(boxes, boxes).toTypedArray(), ratios.flat());
      const naive = (groups) =>
        times(200, (index) => index)
          .sort((a, b) => merits[b] - merits[a])
          .reduce(
            (kept, a) => (kept.some((b) => groups[a] === groups[b] && ratios[a][b] > 0.3) ? kept : [...kept, a]),
            [],
          );
      const groups = times(200, (index) => (index % 3) - 1);
      expect(nms(boxes, scores, 0.3).toArray()).toEqual(naive([]));
      expect(batchedNms(boxes, scores, groups, 0.3).toArray()).toEqual(naive(groups));
    });
  });

  test('stay if they only reach the threshold, have no area or are not numbers', () => {
    tidy(() => {
      const boxes = tensor([0, 0, 2, 1, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, NaN, 0, 2, 1], { shape: [5, 4] });
      expect(nms(boxes, tensor([5, 4, 3, 2, 1]), 0.5).toArray()).toEqual([0, 1, 2, 3, 4]);
      expect(nms(boxes, tensor([5, 4, 3, 2, 1]), 0.5 - 1e-12).toArray()).toEqual([0, 2, 3, 4]);
      expect(batchedNms(zeros([0, 4]), zeros([0]), [], 0.5).shape).toEqual([0]);
    });
  });
});

test('results and gradients do not depend on the number of threads', () => {
  const digestOn = (threads) =>
    inFreshProcess(async ({ normal, Rng, tensor }, start, count) => {
      await start({ threads: count });
      const nn = require('flattensor/nn');
      const rng = new Rng(1);
      const random = (...shape) => normal(shape, { rng });
      const x = Object.assign(random(3, 9, 40, 40), { requiresGrad: true });
      const boxes = tensor([2, 3.5, 1, 30, 37.2, 0, 0, 0, 19, 22], { shape: [2, 5] });
      const results = [nn.gridSample(x, random(3, 50, 50, 2)), nn.roiAlign(x, boxes, 30), nn.avgPool3d(x, 3)];
      for (const result of results) result.square().sum().backward();
      const weights = { weight_ih_l0: random(512, 8), weight_hh_l0: random(512, 128) };
      results.push(x.grad, nn.lstm(random(3, 200, 8), weights).output);
      const hash = require('node:crypto').createHash('sha256');
      for (const result of results) hash.update(result.toTypedArray());
      return hash.digest('hex');
    }, threads);
  expect(digestOn(2)).toBe(digestOn(1));
});

test('bad arguments are named', () => {
  tidy(() => {
    const [x, grid, boxes, weight] = [zeros([2, 4, 5, 6]), zeros([2, 3, 3, 2]), zeros([3, 4]), zeros([2, 4, 3, 3])];
    expectError(() => gridSample(x, zeros([1, 3, 3, 2])), 'SHAPE', /^gridSample: .*\[2, 4, 5, 6\] and \[1, 3, 3, 2\]/);
    expectError(() => gridSample(x, zeros([2, 3, 3, 3])), 'SHAPE', /\[2, 3, 3, 3\]/);
    expectError(() => gridSample(zeros([2, 4, 0, 6]), grid), 'SHAPE', /empty/);
    expectError(() => gridSample(x, grid, { mode: 'linear' }), 'ARGUMENT', /bilinear/);
    expectError(() => gridSample(x, grid, { paddingMode: 'edge' }), 'ARGUMENT', /border/);
    expectError(() => affineGrid(zeros([2, 2, 3]), [1, 3, 4, 4]), 'SHAPE', /^affineGrid: .*\[2, 2, 3\]/);
    expectError(() => affineGrid(zeros([2, 2, 3]), [2, 3, 0, 4]), 'ARGUMENT', /size/);
    expectError(() => roiAlign(x, boxes, 2), 'SHAPE', /^roiAlign: .*\[count, 5\].*\[3, 4\]/);
    expectError(() => roiAlign(x, [zeros([3, 5])], 2), 'SHAPE', /\[count, 4\]/);
    for (const image of [2, -1, NaN]) expectError(() => roiAlign(x, full([1, 5], image), 2), 'INDEX', /batch of 2/);
    expectError(() => roiAlign(x, [boxes], 0), 'ARGUMENT', /outputSize/);
    expectError(() => roiAlign(x, [boxes], 2, { samplingRatio: 1e9 }), 'ARGUMENT', /samplingRatio/);
    expectError(() => deformConv2d(x, zeros([2, 17, 3, 4]), weight), 'SHAPE', /^deformConv2d: .*18 channels/);
    expectError(() => deformConv2d(x, zeros([2, 18, 3, 4]), weight, null, { mask: x }), 'SHAPE', /\[2, 4, 5, 6\]/);
    expectError(() => boxIou(boxes, x), 'SHAPE', /^boxIou: .*\[count, 4\]/);
    expectError(() => nms(boxes, zeros([2]), 0.5), 'SHAPE', /^nms: scores .*\[3\], got \[2\]/);
    expectError(() => nms(boxes, zeros([3]), NaN), 'ARGUMENT', /NaN/);
    expectError(() => nms(boxes, zeros([3])), 'ARGUMENT', /iouThreshold/);
    expectError(() => batchedNms(boxes, zeros([3]), zeros([3]), 0.5), 'SHAPE', /^batchedNms: idxs must be 3 integers/);
    expectError(() => batchedNms(boxes, zeros([3]), null, 0.5), 'ARGUMENT', /idxs/);
  });
});
