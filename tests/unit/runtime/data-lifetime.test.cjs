// What becomes of `data`, and of the arrays made from it, when its tensor goes.
const { full, memory, ones, tensor, tidy, zeros } = require('flattensor');

const { usage } = require('../../support/checks/expect.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

const doubled = () => tensor([1, 2, 3]).mul(2);
/** Reuses whatever small blocks are free. */
const churn = () => tidy(() => Array.from({ length: 300 }, () => full(3, -1)).length);

describe('data that a tidy returns', () => {
  test.each([
    ['alone', (data) => data, (result) => result],
    ['in an array', (data) => [0, [data]], (result) => result[1][0]],
    ['in an object', (data) => ({ a: { data } }), (result) => result.a.data],
    ['in a map', (data) => new Map([['a', data]]), (result) => result.get('a')],
    ['as a key', (data) => new Map([[data, 1]]), (result) => [...result.keys()][0]],
    ['in a set', (data) => new Set([1, data, 2]), (result) => [...result][1]],
    ['through two of them', (data) => tidy(() => [data]), (result) => result[0]],
    ['as a subarray', (data) => data.subarray(0).subarray(0, 3), (result) => result],
    ['as a view of its buffer', (data) => new Float32Array(data.buffer, data.byteOffset, 3), (result) => result],
    [
      'as a Buffer',
      (data) => Buffer.from(data.buffer, data.byteOffset, 12),
      (result) => [0, 4, 8].map((at) => result.readFloatLE(at)),
    ],
    [
      'as a DataView',
      (data) => new DataView(data.buffer, data.byteOffset, 12),
      (result) => [0, 4, 8].map((at) => result.getFloat32(at, true)),
    ],
  ])('keeps its values %s, and its tensor is freed', (_, wrap, unwrap) => {
    const before = usage();
    const result = tidy(() => wrap(doubled().data));
    churn();
    expect([[...unwrap(result)], usage()]).toEqual([[2, 4, 6], before]);
  });

  test('keeps its values in a container that cannot be changed', () => {
    tidy(() => {
      const frozen = tidy(() => Object.freeze({ data: doubled().data }));
      churn();
      expect([...frozen.data]).toEqual([2, 4, 6]);
    });
  });

  test("keeps its values if it is a freed leaf's gradient", () => {
    const before = usage();
    const data = tidy(() => {
      const x = tensor([1, 2, 3], { requiresGrad: true });
      x.square().sum().backward();
      return x.grad.data;
    });
    churn();
    expect([[...data], usage()]).toEqual([[2, 4, 6], before]);
  });

  test('is still a view if its tensor lives on', () => {
    tidy(() => {
      const outer = zeros(1);
      const [own, inner, data] = tidy(() => {
        const x = zeros(1).add(0);
        return [outer.data, x, x.data];
      });
      [own[0], data[0]] = [1, 2];
      expect([outer.item(), inner.item()]).toEqual([1, 2]);
    });
  });

  test('leaves the heap flat after a million rounds', () => {
    const [before, after] = inFreshProcess(async ({ memory, tensor, tidy }, start) => {
      await start();
      const run = (rounds) => {
        let total = 0;
        for (let round = 0; round < rounds; round++) total += tidy(() => tensor([1, 2, 3]).mul(2).data)[2];
        return { mean: total / rounds, ...memory() };
      };
      return [run(1), run(1_000_000)];
    });
    expect(after).toEqual({ mean: 6, tensors: 0, bytes: 0, heapBytes: before.heapBytes });
  });
});

test('a subarray, or a view of its buffer, holds a tensor from the collector until it goes itself', () => {
  const seen = inFreshProcess(async ({ full }, start) => {
    await start();
    const { collectDownTo } = require('../../support/runtime/collector.cjs');
    const held = [];
    (() => {
      const { data } = full(8, 9);
      held.push(full(8, 7).data.subarray(0, 4).subarray(2), new Float32Array(data.buffer, data.byteOffset, 2));
      full(8, 0);
    })();
    const whileHeld = await collectDownTo(2);
    for (let count = 0; count < 100; count++) full(8, -1);
    const values = held.splice(0).map((array) => [...array]);
    return { whileHeld, values, atLast: await collectDownTo(0) };
  });
  expect(seen).toMatchObject({
    whileHeld: { tensors: 2 },
    values: [
      [7, 7],
      [9, 9],
    ],
    atLast: { tensors: 0 },
  });
});

test('data is equal to a plain array, and has the buffer that all tensors have', () => {
  tidy(() => {
    const [a, b] = [doubled().data, ones(2).data];
    expect(a.subarray(1)).toStrictEqual(Float32Array.of(4, 6));
    expect(a.buffer).toBe(b.buffer);
    expect(a.buffer.byteLength).toBe(memory().heapBytes);
  });
});

describe('data after its tensor is disposed', () => {
  test.each([
    ['float32', NaN],
    ['float64', NaN],
    ['float16', 0xffff],
    ['int32', 0xa5a5a5a5 | 0],
    ['uint8', 0xa5],
  ])('shows poison for %s, and reaches none of the next tensors', (dtype, poison) => {
    tidy(() => {
      const x = ones(5, { dtype });
      const { data } = x;
      x.dispose();
      const next = Array.from({ length: 20 }, () => ones(5, { dtype }));
      expect([...data]).toEqual(Array(5).fill(poison));
      data.fill(0);
      expect(next.flatMap((each) => each.toArray())).toEqual(Array(100).fill(1));
    });
  });

  test('reaches no part of the next tensor, also if it is large', () => {
    tidy(() => {
      const x = ones(5 * 2 ** 20);
      const { data } = x;
      x.dispose();
      const next = full(5 * 2 ** 20, 3);
      expect(data.at(-1)).toBeNaN();
      data.fill(7);
      expect([next.max().item(), churn()]).toEqual([3, 300]);
    });
  });

  test('is sound for as long as a view holds the storage', () => {
    const x = doubled();
    const [{ data }, view] = [x, x.flip()];
    x.dispose();
    expect([...data]).toEqual([2, 4, 6]);
    view.dispose();
    expect([...data]).toEqual([NaN, NaN, NaN]);
  });

  test('rests in a bounded space, which is given up when memory is short', () => {
    const seen = inFreshProcess(async ({ memory, ones }, start) => {
      await start({ maxMemory: 64 * 2 ** 20 });
      const touch = (bytes) => {
        const x = ones(bytes / 4);
        const { data } = x;
        x.dispose();
        return String(data.at(-1));
      };
      for (let round = 0; round < 1000; round++) touch(2 ** 20);
      return [memory().heapBytes < 40 * 2 ** 20, touch(56 * 2 ** 20), touch(57 * 2 ** 20), memory().bytes];
    });
    expect(seen).toEqual([true, 'NaN', 'NaN', 0]);
  });
});

describe("the search of a tidy's result", () => {
  /** An object that counts how often it is looked into. */
  const tripwire = () => {
    const counter = { reads: 0 };
    return [counter, Object.defineProperty({}, 'value', { enumerable: true, get: () => ++counter.reads })];
  };

  test('passes over 17 million rows from toArray', () => {
    const seen = inFreshProcess(async ({ memory, tidy, zeros }, start) => {
      await start();
      return [
        tidy(() => zeros([17e6, 2]).toArray()).length,
        tidy(() => ({ rows: zeros([5e6, 2]).toArray() })).rows.length,
        memory().tensors,
      ];
    });
    expect(seen).toEqual([17e6, 5e6, 0]);
  });

  test('skips a large result of toArray, unless it has grown', () => {
    const [counter, wire] = tripwire();
    tidy(() => Object.assign(zeros(5000).toArray(), { 0: wire }));
    expect(counter.reads).toBe(0);
    tidy(() => {
      const grown = tidy(() => Object.assign(zeros(5000).toArray(), { 5000: doubled() }));
      const small = tidy(() => Object.assign(zeros(5).toArray(), { 0: doubled() }));
      expect([grown[5000].get(0), small[0].get(0)]).toEqual([2, 2]);
    });
  });

  test('stops once all that was made is accounted for', () => {
    const [counter, wire] = tripwire();
    const history = [wire, ...Array(100).fill(0)];
    tidy(() => {
      for (let step = 0; step < 100; ++step) tidy(() => (history.push(full(1, step)), { history }));
      tidy(() => history);
      expect([counter.reads, history.at(-1).item()]).toEqual([0, 99]);
    });
  });

  test('looks into a shared or circular part once, at any depth', () => {
    const [counter, wire] = tripwire();
    tidy(() => {
      const found = tidy(() => {
        let nested = [doubled(), Object.assign(wire, { self: wire })];
        for (let depth = 0; depth < 50_000; ++depth) nested = [nested, nested];
        return nested;
      });
      let innermost = found;
      while (Array.isArray(innermost)) [innermost] = innermost;
      expect([counter.reads, innermost.get(2)]).toEqual([1, 6]);
    });
  });
});

test('any byte but 0 that is written to a bool tensor counts as true', () => {
  tidy(() => {
    const mask = zeros(20, { dtype: 'bool' });
    mask.data.set([255, 2, 0, 128]);
    expect([mask.sum().item(), mask.eq(true).sum().item(), mask.logicalNot().sum().item()]).toEqual([3n, 3n, 17n]);
  });
});
