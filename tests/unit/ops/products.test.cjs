const fc = require('fast-check');
const { einsum, ones, tensor, tidy, zeros } = require('flattensor');
const { expectError } = require('../../support/checks/expect.cjs');
const { build, counting, eachLayout, expectElements } = require('../../support/checks/naive.cjs');
const { inFreshProcess } = require('../../support/runtime/fresh-process.cjs');

/** The sum, over every value of every other letter, of the product of the operands' elements. */
function expectEinsum(actual, spec, ...operands) {
  const [inputs, output] = spec.split('->').map((side) => side.split(',').map((term) => [...term]));
  const sizes = {};
  inputs.forEach((term, n) => term.forEach((letter, axis) => (sizes[letter] = operands[n].shape[axis])));
  const summed = Object.keys(sizes).filter((letter) => !output[0].includes(letter));
  const letters = [...output[0], ...summed];
  const product = (...values) =>
    inputs.reduce((all, term, n) => all * operands[n].get(...term.map((each) => values[letters.indexOf(each)])), 1);
  const shapeOf = (some) => some.map((letter) => sizes[letter]);
  expectElements(actual, shapeOf(output[0]), (...kept) =>
    [build(shapeOf(summed), (...rest) => product(...kept, ...rest))].flat(Infinity).reduce((a, b) => a + b, 0),
  );
}

describe('einsum', () => {
  test('agrees with nested loops for random subscripts', () => {
    const term = fc.array(fc.constantFrom(...'abcZ'), { maxLength: 3 });
    const cases = fc.record({
      terms: fc.array(term, { minLength: 1, maxLength: 4 }),
      order: fc.shuffledSubarray([...'abcZ']),
      sizes: fc.array(fc.constantFrom(0, 1, 2, 2, 3, 3, 3), { minLength: 4, maxLength: 4 }),
      dtype: fc.constantFrom('float64', 'int32'),
    });
    const check = ({ terms, order, sizes, dtype }) => {
      const shapes = terms.map((letters) => letters.map((letter) => sizes['abcZ'.indexOf(letter)]));
      const operands = shapes.map((shape, n) => counting(shape, dtype, n).flip());
      const output = order.filter((letter) => terms.flat().includes(letter));
      const spec = `${terms.map((letters) => letters.join('')).join(',')}->${output.join('')}`;
      expectEinsum(einsum(spec, ...operands), spec, ...operands);
    };
    fc.assert(
      fc.property(cases, (each) => tidy(() => check(each))),
      { seed: 1, numRuns: 400 },
    );
  });

  test('infers the output, expands an ellipsis and broadcasts', () => {
    const [a, b, square] = [counting([2, 3, 4]), counting([4, 2]), counting([3, 2, 3])];
    expectEinsum(einsum('cBa', a), 'cBa->Bac', a);
    expectEinsum(einsum('... j, jk', a, b), 'xyj,jk->xyk', a, b);
    expectEinsum(einsum('i...i->i...', square), 'ixi->ix', square);
    expectEinsum(einsum('i...i', square), 'ixi->x', square);
    const [narrow, wide] = [counting([2, 1, 4]), counting([3, 4])];
    expectEinsum(einsum('...i,...i', narrow, wide), 'xyi,yi->xy', narrow.broadcastTo([2, 3, 4]), wide);
    expect(einsum('i,i', tensor([2]), tensor([1, 2, 3])).item()).toBe(12);
  });

  test('orders its products so that no large intermediate is needed', () => {
    const vector = ones(100_000);
    expect(einsum('i,j,i,j', vector, vector, vector, vector).item()).toBe(1e10);
  });

  // Taken as written, the first product would have 10^10 elements.
  test.each([
    ['ij,jk,k->i', { i: 100_000, j: 2, k: 100_000 }],
    ['ij,jk,kl,lm->im', { i: 100_000, j: 2, k: 100_000, l: 2, m: 2 }],
    ['ab,bc,cd,de,ef,fg,gh,hi,ij,jk,k->a', { a: 100_000, c: 100_000, e: 100_000, k: 100_000 }],
  ])('finds a cheap order for %s', (spec, sizes) => {
    const [inputs, output] = spec.split('->');
    const shapeOf = (letters) => Array.from(letters, (letter) => sizes[letter] ?? 2);
    const summed = [...new Set(inputs)].filter((letter) => letter !== ',' && !output.includes(letter));
    const operands = inputs.split(',').map((term) => ones(shapeOf(term), { dtype: 'float64' }));
    const result = einsum(spec, ...operands);
    const count = shapeOf(summed).reduce((a, b) => a * b);
    expect([result.shape, result.min().item(), result.max().item()]).toEqual([shapeOf(output), count, count]);
  });

  test('takes a vector through a chain of square matrices, and makes no matrix', () => {
    const growth = inFreshProcess(async ({ einsum, memory, ones }, start) => {
      await start();
      const [matrix, vector] = [ones([1500, 1500]), ones(1500)];
      const before = memory().heapBytes;
      einsum('ij,jk,k->i', matrix, matrix, vector);
      einsum('ab,bc,cd,de,ef,fg,gh,hi,ij,j->a', ...Array(9).fill(matrix), vector);
      return memory().heapBytes - before;
    });
    expect(growth).toBeLessThan(2 << 20);
  });

  test.each([5, 8, 9, 12])('agrees with nested loops for a ring of %i operands', (count) => {
    const letters = [...'abcdefghijkl'.slice(0, count)];
    const terms = letters.map((letter, n) => letter + letters[(n + 1) % count]);
    const operands = terms.map((_, n) => counting([n === 1 ? 3 : 2, n === 0 ? 3 : 2], 'float64', n).mod(3));
    const spec = `${terms.join(',')}->ca`;
    expectEinsum(einsum(spec, ...operands), spec, ...operands);
  });

  test.each([3, 256, 257])('takes a batch of dot products of %i, along rows or across them', (length) => {
    const [a, b] = [1, 2].map((seed) => counting([3, length], 'float64', seed));
    const across = (x) => x.T.contiguous().T;
    for (const pair of [
      [a, b],
      [across(a), b],
      [a, across(b)],
      [across(a), across(b)],
    ]) {
      expectEinsum(einsum('bi,bi->b', ...pair), 'bi,bi->b', a, b);
    }
  });

  test('keeps the promoted dtype, and always copies', () => {
    const bytes = tensor([100, 100], { dtype: 'int8' });
    expect([einsum('i->', bytes).dtype, einsum('i->', bytes).item()]).toEqual(['int8', -56]);
    expect(einsum('i,i', bytes, tensor([0.5, 1], { dtype: 'float16' })).dtype).toBe('float16');
    expect(einsum('i,i', tensor([true, true]), tensor([false, true])).item()).toBe(true);
    einsum('i', bytes).fill(0);
    expect(bytes.toArray()).toEqual([100, 100]);
  });

  test('refuses subscripts that are malformed or do not fit', () => {
    const x = ones([2, 3]);
    for (const spec of ['ij,jk', 'i1', 'i..j', '......', 'ij->k', 'ij->ii', 'ij->i->j', '...j->j', 'ié']) {
      expectError(() => einsum(spec, x), 'ARGUMENT');
    }
    for (const spec of ['i', 'ijk', 'ii', '...ijk']) expectError(() => einsum(spec, x), 'SHAPE');
    expectError(() => einsum('ij,ji', x, x), 'SHAPE', /axis 0 of operand 1 has size 2.* size 3/);
    expectError(() => einsum('i', tensor(['a'])), 'DTYPE');
    expectError(() => einsum(','.repeat(64), ...Array(65).fill(1)), 'LIMIT');
  });
});

test('dot, outer, vecdot, tensordot and trace agree with nested loops in every layout', () => {
  eachLayout(['float32', 'int32'], (arrange, dtype) => {
    const shapes = [[2, 3, 4], [3, 4, 2], [4], [3, 3, 2]];
    const [a, b, vector, square] = shapes.map((shape) => arrange(counting(shape, dtype)));
    expectEinsum(a.dot(b), 'ijs,ksl->ijkl', a, b);
    expectEinsum(a.dot(vector), 'ijs,s->ij', a, vector);
    expectEinsum(vector.dot(vector), 's,s->', vector, vector);
    expect(vector.dot(2).toArray()).toEqual([2, 4, 6, 8]);
    expectEinsum(a.outer(vector), 'i,j->ij', a.flatten(), vector);
    expectEinsum(a.vecdot(vector), 'ijs,s->ij', a, vector);
    expectEinsum(a.vecdot(a, -2), 'isj,isj->ij', a, a);
    expectEinsum(a.tensordot(b), 'ist,stj->ij', a, b);
    expectEinsum(a.tensordot(vector, 0), 'ijk,l->ijkl', a, vector);
    expectEinsum(a.tensordot(b, [0, -1]), 'sij,kls->ijkl', a, b);
    expectEinsum(
      a.tensordot(b, [
        [2, 0],
        [1, 2],
      ]),
      'tis,jst->ij',
      a,
      b,
    );
    expectEinsum(square.trace().astype(dtype), 'ssi->i', square);
  });
});

test('products over nothing are zero, and mismatched axes are refused', () => {
  expect(
    zeros([2, 0])
      .dot(zeros([0, 1]))
      .toArray(),
  ).toEqual([[0], [0]]);
  expect(zeros(0).outer(ones(3)).shape).toEqual([0, 3]);
  expectError(() => ones([2, 3]).dot(ones([2, 3])), 'SHAPE');
  expectError(() => ones([2, 3]).tensordot(ones([3, 2])), 'SHAPE');
  expectError(() => ones(2).tensordot(ones(2), 3), 'SHAPE');
  expectError(() => ones([2, 2]).tensordot(ones(2), [[0, 1], [0]]), 'SHAPE');
  expectError(() => ones(3).vecdot(ones(1)), 'SHAPE');
});
