const { canCast, dtypeFromTorch, dtypeInfo, finfo, iinfo, isdtype, resultType, tensor } = require('flattensor');
const { expectError } = require('../../support/checks/expect.cjs');
const { COMPLEX_DTYPES, DTYPES, FLOAT_DTYPES, INTEGER_DTYPES } = require('../../support/checks/naive.cjs');

test('finfo and iinfo give the limits of IEEE 754 and of two’s complement', () => {
  expect(finfo('float16')).toEqual({ bits: 16, eps: 2 ** -10, max: 65504, min: -65504, smallestNormal: 2 ** -14 });
  expect(finfo('bfloat16')).toMatchObject({ eps: 0.0078125, max: 3.3895313892515355e38 });
  expect(finfo('float32')).toMatchObject({ max: 3.4028234663852886e38, smallestNormal: 1.1754943508222875e-38 });
  expect(finfo('float64')).toMatchObject({ eps: Number.EPSILON, max: Number.MAX_VALUE });
  expect(iinfo('int8')).toEqual({ bits: 8, min: -128, max: 127 });
  expect(iinfo('uint64')).toEqual({ bits: 64, min: 0n, max: 18446744073709551615n });
  for (const wrong of [() => finfo('int8'), () => iinfo('bool'), () => finfo()]) expectError(wrong, 'DTYPE');
});

test('isdtype', () => {
  const members = (kind) => DTYPES.filter((dtype) => isdtype(dtype, kind));
  expect(members('integral')).toEqual(INTEGER_DTYPES);
  expect(members('numeric')).toEqual([...INTEGER_DTYPES, ...FLOAT_DTYPES, ...COMPLEX_DTYPES]);
  expect(members('complex floating')).toEqual(COMPLEX_DTYPES);
  expect(members(['bool', 'signed integer'])).toEqual(['bool', 'int8', 'int16', 'int32', 'int64']);
  expectError(() => isdtype('int8', 'integer'), 'ARGUMENT');
});

const partsOf = (value) => (typeof value === 'object' ? [value.re, value.im] : [value, 0]);
/** Unlike `===`, this compares a bigint with a number. */
const isEqual = (a, b) => partsOf(a).every((part, index) => part >= partsOf(b)[index] && part <= partsOf(b)[index]);

test('canCast is true exactly where the extreme values survive the conversion', () => {
  const extremes = (dtype) => {
    if (dtype === 'bool') return [false, true];
    const { min, max, eps } = INTEGER_DTYPES.includes(dtype) ? iinfo(dtype) : finfo(dtype);
    if (COMPLEX_DTYPES.includes(dtype))
      return [
        { re: min, im: max },
        { re: 0, im: 1 + eps },
      ];
    return eps ? [min, max, 1 + eps] : [min, max];
  };
  const numbers = DTYPES.filter((dtype) => dtype !== 'string');
  for (const from of numbers) {
    const values = extremes(from);
    const survives = (to) => {
      if (COMPLEX_DTYPES.includes(from) && !COMPLEX_DTYPES.includes(to)) return false;
      const converted = tensor(values, { dtype: from }).astype(to).toArray();
      return converted.every((value, index) => isEqual(value, values[index]));
    };
    expect([from, DTYPES.filter((to) => canCast(from, to))]).toEqual([from, numbers.filter(survives)]);
  }
  expect(DTYPES.filter((to) => canCast('string', to))).toEqual(['string']);
});

test('resultType, dtypeInfo and dtypeFromTorch', () => {
  expect(resultType('uint8', 'int8')).toBe('int16');
  expect(resultType('float16', tensor(1, { dtype: 'bfloat16' }), 'int64')).toBe('float32');
  expectError(() => resultType('uint64', 'int8'), 'DTYPE');
  expect(dtypeInfo('float32')).toEqual({ bytes: 4, kind: 'float', torchCode: 6, graphpipeCode: 10 });
  expect(dtypeInfo('uint16')).toEqual({ bytes: 2, kind: 'uint', graphpipeCode: 3 });
  expect([0, 4, 11, 15].map((code) => dtypeFromTorch(code))).toEqual(['uint8', 'int64', 'bool', 'bfloat16']);
  expectError(() => dtypeFromTorch(undefined), 'DTYPE');
  expectError(() => dtypeInfo('toString'), 'DTYPE');
});
