const { full, memory, tensor, zeros } = require('flattensor');
const { attention, rotaryEmbedding } = require('flattensor/nn');

const { expectClose, expectError } = require('../../support/checks/expect.cjs');
const { seededTensor, times, total } = require('../../support/layers/layer-inputs.cjs');

/** One head, on nested arrays. */
function naiveAttention(q, k, v, isSeen) {
  return q.flatMap((query, i) => {
    const scores = k.map((key) => total(key.map((value, at) => value * query[at])) / Math.sqrt(query.length));
    const weights = scores.map((score, j) => (isSeen(i, j) ? Math.exp(score) : 0));
    const sum = total(weights) || 1;
    return v[0].map((_, at) => total(weights.map((weight, j) => weight * v[j][at])) / sum);
  });
}

describe('attention', () => {
  // Tiles hold 96 queries, and 256 keys in float32 or 128 in float64.
  // prettier-ignore
  const lengths = [[1, 1], [1, 7], [1, 257], [2, 8], [9, 9], [95, 127], [96, 128], [97, 129], [3, 255], [5, 256], [193, 20], [4, 513]];
  test.each(lengths)('%i queries over %i keys match a naive loop', (queries, keys) => {
    const mask = seededTensor([queries, keys], 4).gt(-0.5);
    const allowed = mask.toArray();
    // Keys grow, so that the running maximum changes from tile to tile.
    const growth = tensor(times(keys, (j) => [1 + j / 50]));
    const inputs = [seededTensor([queries, 6]), seededTensor([keys, 6], 2).mul(growth), seededTensor([keys, 3], 3)];
    for (const [options, isSeen] of [
      [{}, () => true],
      [{ causal: true }, (i, j) => j <= i],
      [{ causal: 'bottom-right', mask }, (i, j) => j <= i + keys - queries && allowed[i][j]],
    ]) {
      const expected = naiveAttention(...inputs.map((input) => input.toArray()), isSeen);
      expectClose(attention(...inputs, options).data, expected, { atol: 2e-6 });
      expectClose(attention(...inputs.map((input) => input.astype('float64')), options).data, expected, {
        rtol: 0,
        atol: 1e-13,
      });
    }
  });

  describe.each(['float32', 'float16', 'bfloat16'])('a %s cache', (dtype) => {
    // prettier-ignore
    test.each([[1, 1, 16], [2, 1, 8], [3, 1, 64], [4, 1, 24], [7, 1, 16], [9, 1, 8], [10, 1, 8], [11, 1, 8], [12, 1, 8], [13, 1, 8], [3, 1, 6], [5, 1, 21], [1, 5, 16], [2, 20, 16]])(
      'shared by %i heads of %i queries and depth %i matches a naive loop',
      (group, queries, depth) => {
        const keys = 301;
        const q = seededTensor([2 * group, queries, depth]);
        const [k, v] = [2, 3].map((seed) => seededTensor([2, 400, depth], seed).astype(dtype).slice(':', [0, keys]));
        const mask = seededTensor([2 * group, 1, keys], 4).gt(-0.5);
        const [queryRows, keyRows, valueRows, allowed] = [q, k, v, mask].map((x) => x.toArray());
        for (const [options, isSeen] of [
          [{ causal: true }, (_, i, j) => j <= i],
          [{ causal: 'bottom-right', mask }, (head, i, j) => j <= i + keys - queries && allowed[head][0][j]],
        ]) {
          const expected = queryRows.flatMap((rows, head) => {
            const shared = Math.floor(head / group);
            return naiveAttention(rows, keyRows[shared], valueRows[shared], (i, j) => isSeen(head, i, j));
          });
          expectClose(attention(q, k, v, options).data, expected, { atol: 2e-6 });
        }
      },
    );

    test('keeps infinities and large queries, and is not copied', () => {
      const [k, v] = [2, 3].map((seed) => seededTensor([1, 40, 8], seed).astype(dtype));
      v.set([0, 3, 2], Infinity);
      for (const q of [seededTensor([3, 1, 8]), seededTensor([3, 1, 8]).mul(1e6)]) {
        const wide = [k, v].map((x) => x.astype('float64'));
        const expected = attention(q.astype('float64'), ...wide, { scale: 1e-6 });
        expectClose(attention(q, k, v, { scale: 1e-6 }).data, expected.data);
      }
      const huge = zeros([1, 1, 8], { dtype }).broadcastTo([1, 2 ** 20, 8]);
      const before = memory().heapBytes;
      attention(zeros([2, 1, 8]), huge, huge);
      expect(memory().heapBytes).toBe(before);
    });
  });

  test('chunks over a cache give what one causal pass does', () => {
    const [q, k, v] = seededTensor([2, 11, 3, 4, 8]).transpose([2, 0, 3, 1, 4]).unstack(0);
    const whole = attention(rotaryEmbedding(q), rotaryEmbedding(k), v, { causal: true });
    const [keys, values] = [full([2, 4, 20, 8], NaN), full([2, 4, 20, 8], NaN)];
    // prettier-ignore
    for (const [offset, end] of [[0, 6], [6, 10], [10, 11]]) {
      const fresh = (x) => x.slice('...', [offset, end], ':');
      const past = (x) => x.slice('...', [0, end], ':');
      fresh(keys).copyFrom(rotaryEmbedding(fresh(k), { offset }));
      fresh(values).copyFrom(fresh(v));
      const chunk = attention(rotaryEmbedding(fresh(q), { offset }), past(keys), past(values), { causal: 'bottom-right' });
      expectClose(chunk.data, fresh(whole).toTypedArray());
    }
  });

  test('a row with nothing to attend to gives zeros, and zero gradients', () => {
    const [q, k, v] = [1, 2, 3].map((seed) => seededTensor([2, 3], seed));
    q.requiresGrad = true;
    for (const mask of [tensor([[false], [true]]), tensor([[-Infinity], [0]])]) {
      const result = attention(q, k, v, { mask });
      result.sum().backward();
      expectClose(result.toArray()[0], [0, 0, 0], { atol: 0 });
      expectClose(q.grad.toArray()[0], [0, 0, 0], { atol: 0 });
    }
    expect(attention(q, zeros([0, 3]), zeros([0, 1])).toArray()).toEqual([[0], [0]]);
  });

  test('huge scores stay finite, and NaN is not hidden', () => {
    const v = tensor([[1], [3], [100]]);
    expect(attention(tensor([[1e4]]), tensor([[1e4], [1e4], [0]]), v).item()).toBe(2);
    expect(attention(tensor([[1]]), zeros([3, 1]), v, { mask: tensor([0, 0, -3.4e38]) }).item()).toBe(2);
    expect(attention(tensor([[1]]), tensor([[0], [NaN], [0]]), v).item()).toBeNaN();
  });

  test('needs no memory for queries x keys, forward or backward', () => {
    const x = seededTensor([4000, 2]);
    x.requiresGrad = true;
    const before = memory().heapBytes;
    attention(x, x, x, { causal: true, mask: full([4000], true) })
      .sum()
      .backward();
    expect(memory().heapBytes - before).toBeLessThan(4 << 20);
  });

  test('errors give the sizes', () => {
    const q = zeros([2, 4, 5, 8]);
    const over = (k, v, options) => () => attention(q, zeros(k), zeros(v), options);
    expectError(over([2, 4, 6, 7], [2, 4, 6, 8]), 'SHAPE', /^attention: .*same depth.*\[2, 4, 6, 7\]/);
    expectError(over([2, 4, 6, 8], [2, 4, 7, 8]), 'SHAPE', /same length.*\[2, 4, 7, 8\]/);
    expectError(over([2, 3, 6, 8], [2, 3, 6, 8]), 'SHAPE', /heads.*\[2, 3, 6, 8\]/);
    expectError(over([3, 4, 6, 8], [3, 4, 6, 8]), 'SHAPE', /batch.*\[3, 4, 6, 8\]/);
    expectError(over([8], [8]), 'SHAPE', /rank/);
    expectError(over(q.shape, q.shape, { mask: zeros([2, 5]) }), 'SHAPE', /mask .*\[2, 5\].*\[2, 4, 5, 5\]/);
    expectError(over(q.shape, q.shape, { mask: tensor([1n]) }), 'DTYPE', /astype\('bool'\)/);
    expectError(over(q.shape, q.shape, { causal: 'yes' }), 'ARGUMENT', /causal/);
    expectError(over(q.shape, q.shape, { isCausal: true }), 'ARGUMENT', /unknown option/);
  });
});

describe('rotaryEmbedding', () => {
  test.each([2, 4, 6, 8, 10, 18])('turns %i features as a naive loop does', (depth) => {
    const x = seededTensor([5, 18]);
    for (const interleaved of [false, true]) {
      const expected = x.toArray().flatMap((row, position) => {
        for (let pair = 0; pair < depth / 2; pair++) {
          const angle = (position + 1e6) * 100 ** ((-2 * pair) / depth);
          const [i, j] = interleaved ? [2 * pair, 2 * pair + 1] : [pair, pair + depth / 2];
          const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
          [row[i], row[j]] = [row[i] * cos - row[j] * sin, row[j] * cos + row[i] * sin];
        }
        return row;
      });
      expectClose(rotaryEmbedding(x, { depth, interleaved, base: 100, offset: 1e6 }).data, expected);
    }
  });

  test('takes positions for each sample, and frequencies', () => {
    // As many heads as samples, so that the two could be confused.
    const x = seededTensor([2, 2, 3, 4]);
    const frequencies = [0.5, 0.03];
    // prettier-ignore
    const positions = [[7, 2, 1e6], [0, 0.5, 9]];
    const turned = (ofSample) =>
      x.toArray().flatMap((heads, sample) =>
        heads.flat().flatMap(([a, b, c, d], row) => {
          const [first, second] = frequencies.map((each) => each * (ofSample(sample)[row % 3] + 10));
          const turn = (u, v, angle) => [
            u * Math.cos(angle) - v * Math.sin(angle),
            v * Math.cos(angle) + u * Math.sin(angle),
          ];
          const [p, q] = [turn(a, c, first), turn(b, d, second)];
          return [p[0], q[0], p[1], q[1]];
        }),
      );
    const rotate = (given) => rotaryEmbedding(x, { positions: given, frequencies, offset: 10 }).data;
    expectClose(
      rotate(tensor(positions)),
      turned((sample) => positions[sample]),
    );
    expectClose(
      rotate(positions[0]),
      turned(() => positions[0]),
    );
    expectClose(
      rotate(tensor([positions[0]], { dtype: 'int32' })),
      turned(() => positions[0]),
    );
  });

  test('errors give the sizes', () => {
    const x = zeros([2, 3, 4]);
    for (const shape of [[], [1], [2], [3, 3], [1, 1, 3]])
      expectError(() => rotaryEmbedding(x, { positions: zeros(shape) }), 'SHAPE', /positions .*\[2, 3, 4\]/);
    expectError(() => rotaryEmbedding(x, { frequencies: [1] }), 'SHAPE', /^rotaryEmbedding: .* 2 frequencies/);
    expectError(() => rotaryEmbedding(x, { frequencies: [1, 2], base: 5 }), 'ARGUMENT', /not both/);
    expectError(() => rotaryEmbedding(x, { frequencies: zeros([2], { requiresGrad: true }) }), 'GRAD');
    expectError(() => rotaryEmbedding(zeros([2, 5])), 'SHAPE', /^rotaryEmbedding: .*even.*\[2, 5\]/);
    expectError(() => rotaryEmbedding(zeros([2, 4]), { depth: 6 }), 'SHAPE', /\[2, 4\], got 6/);
    expectError(() => rotaryEmbedding(zeros([4])), 'SHAPE', /\[4\]/);
    expectError(() => rotaryEmbedding(zeros([2, 4]), { base: 0 }), 'ARGUMENT', /base/);
  });
});
