// Each case has a process of its own, since memory never shrinks and `init` takes its options once.
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

test('a million rounds of create, reshape and dispose leave memory as it was', () => {
  const [before, after] = inFreshProcess(async ({ memory, zeros }, start) => {
    await start();
    const churn = (rounds) => {
      for (let round = 0; round < rounds; round++) {
        const x = zeros(6);
        const view = x.reshape([2, 3]);
        x.dispose();
        view.dispose();
      }
      return memory();
    };
    return [churn(1), churn(1_000_000)];
  });
  expect(after).toEqual({ tensors: 0, bytes: 0, heapBytes: before.heapBytes });
});

test('a held .data reads and writes its tensor after 400 MB of growth, and can be a source during it', () => {
  const seen = inFreshProcess(async ({ empty, full, memory, tensor }, start) => {
    await start();
    const [small, large] = [tensor([1, 2, 3]), full(4e6, 7)];
    const [held, heapBefore] = [small.data, memory().heapBytes];
    const copy = tensor(large.data, { dtype: 'float64' });
    const grewDuringCopy = memory().heapBytes > heapBefore;
    empty(1e8);
    held[0] = 10;
    small.set(1, 20);
    return { grewDuringCopy, copied: copy.sum().item(), held: [...held], own: small.toArray(), ...memory() };
  });
  expect(seen).toMatchObject({ grewDuringCopy: true, copied: 28e6, held: [10, 20, 3], own: [10, 20, 3] });
  expect(seen.heapBytes).toBeGreaterThan(4e8);
});

test('addresses past 2 GiB work, and so do strides that span them', () => {
  const seen = inFreshProcess(async ({ concat, empty, tensor }, start) => {
    await start();
    const huge = empty([2, 2.2e9 / 2], { dtype: 'uint8' }).flatten();
    // Uses up the gaps below, so that what follows lies above.
    while (empty(0).keep().data.byteOffset < 2 ** 31);
    const x = tensor([1, 2, 3]);
    huge.put([0, -1], x.slice(':2'));
    const ends = huge.slice([0, null, huge.size - 1]);
    return {
      isHigh: x.data.byteOffset > 2 ** 31,
      numbers: concat([x.add(1), x.take([2, 0]), x.flip(), x.dot(x).flatten()]).toArray(),
      text: tensor(['high']).tile(2).toArray(),
      ends: [ends.toArray(), ends.flip().add(1).toArray(), ends.take([1, 0]).toArray(), ends.sum().item().toString()],
      last: [huge.get(-1), huge.take(huge.size - 1).item(), huge.data[huge.size - 1]],
    };
  });
  expect(seen).toEqual({
    isHigh: true,
    numbers: [2, 3, 4, 3, 1, 3, 2, 1, 14],
    text: ['high', 'high'],
    ends: [[1, 2], [3, 2], [2, 1], '3'],
    last: [2, 2, 2],
  });
});

test('passing maxMemory is an error that gives the sizes, and the next op works', () => {
  const seen = inFreshProcess(async ({ memory, ones, zeros }, start) => {
    await start({ maxMemory: 64 * 2 ** 20 });
    const x = ones(250);
    try {
      return zeros(2 ** 25).size;
    } catch ({ code, message }) {
      return { code, message, after: memory().bytes, next: x.add(1).get(0) };
    }
  });
  const message = expect.stringMatching(/^zeros: .*134217728 bytes.* 1000 bytes in use/);
  expect(seen).toEqual({ code: 'OUT_OF_MEMORY', message, after: 1000, next: 2 });
});

test('init settles for a smaller maximum where a large one is refused', () => {
  const seen = inFreshProcess(async ({ ones }, start) => {
    const asked = [];
    WebAssembly.Memory = class extends WebAssembly.Memory {
      constructor(limits) {
        asked.push(limits.maximum);
        if (limits.maximum > 5000) throw new RangeError('could not allocate memory');
        super(limits);
      }
    };
    await start();
    return { asked, sum: ones(1e6).sum().item() };
  });
  expect(seen).toEqual({ asked: [65536, 32768, 16384, 8192, 4096], sum: 1e6 });
});

test('the last row of a large tensor is a view whose data is that row alone', () => {
  const seen = inFreshProcess(async ({ empty, memory }, start) => {
    await start();
    const logits = empty([1, 64, 151936]).set([0, 63, 0], 5);
    const before = memory().bytes;
    const { data } = logits.slice(0, -1);
    return [memory().bytes - before, data.length, data[0]];
  });
  expect(seen).toEqual([0, 151936, 5]);
});

test('the collector frees forgotten tensors, but none whose data is reachable', () => {
  const seen = inFreshProcess(async ({ full, tidy }, start) => {
    await start();
    const { collectDownTo } = require('../../support/runtime/collector.cjs');
    const held = [];
    (() => {
      held.push(full(4, 7).data);
      for (let count = 0; count < 1000; count++) tidy(() => [full(9, 0), full(9, 0).keep()]);
      full(9, 0).keep().dispose();
    })();
    const whileHeld = await collectDownTo(1);
    const values = [...held.pop()];
    return { whileHeld, values, atLast: await collectDownTo(0) };
  });
  expect(seen).toMatchObject({
    whileHeld: { tensors: 1, bytes: 16 },
    values: [7, 7, 7, 7],
    atLast: { tensors: 0, bytes: 0 },
  });
});

test.each(['zeros', 'normal'])('after %s of 130 MiB is disposed, 131 MiB fit in a limit of 256', (maker) => {
  const sizes = inFreshProcess(async (flattensor, start, name) => {
    await start({ maxMemory: 256 * 2 ** 20 });
    return [130, 131, 300, 200, 250].map((mebibytes) => {
      try {
        const x = flattensor[name]([mebibytes * 2 ** 18]);
        // What is made and kept meanwhile must not pin the top of the heap.
        flattensor.tidy(() => x.slice(':2').clone());
        x.dispose();
        return mebibytes;
      } catch (error) {
        return error.code;
      }
    });
  }, maker);
  expect(sizes).toEqual([130, 131, 'OUT_OF_MEMORY', 200, 250]);
});
