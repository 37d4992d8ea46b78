// Compiled against the installed package, and never run. flattensor/graphpipe needs the types of the Fetch API,
// so it is left to the other consumers.
import { complex, type Complex, load, loadTensor, tensor, tidy, zeros, type Nested, type Tensor } from 'flattensor';
import { fft, hannWindow, irfft, istft, rfft, stft } from 'flattensor/fft';
import { cross, eigvals, lstsq, polyfit, polyval, qr, solve, svd, trace } from 'flattensor/linalg';
import { interpolate, linear } from 'flattensor/nn';
import { AdamW, clipGradNorm, cosineSchedule, SGD, warmupSchedule } from 'flattensor/optim';

/** `typeOf(value).is<T>()` compiles only if the type is exactly T, so neither `any` nor `never` passes. */
declare function typeOf<Actual>(value: Actual): {
  is<Wanted>(...mismatch: Same<Actual, Wanted> extends true ? [] : [never]): void;
};
type Same<A, B> = 0 extends 1 & A ? false : [A, B] extends [B, A] ? true : false;
type KindOf<T extends { readonly [Symbol.toStringTag]: string }> = T[typeof Symbol.toStringTag];
declare function kindOf<T extends { readonly [Symbol.toStringTag]: string }>(array: T): KindOf<T>;

const floats = tensor([1, 2]);
const bytes = tensor(new Uint8Array(2));

typeOf(kindOf(floats.data)).is<'Float32Array'>();
typeOf(kindOf(bytes.data)).is<'Uint8Array'>();
typeOf(kindOf(tensor([1n]).data)).is<'BigInt64Array'>();
typeOf(kindOf(tensor([true]).data)).is<'Uint8Array'>();
typeOf(kindOf(zeros([2], { dtype: 'float64' }).data)).is<'Float64Array'>();
typeOf(kindOf(floats.astype('float16').data)).is<'Uint16Array'>();
typeOf(kindOf(floats.astype('float16').toTypedArray())).is<'Float32Array'>();
typeOf(kindOf(floats.argmax().data)).is<'Int32Array'>();
typeOf(kindOf(bytes.sum().data)).is<'BigUint64Array'>();
typeOf(kindOf(bytes.mul(floats).data)).is<'Float32Array'>();
typeOf(kindOf(tidy(() => bytes.reshape([1, 2])).data)).is<'Uint8Array'>();
typeOf(kindOf(tensor([1n]).median().data)).is<'Float64Array'>();
typeOf(kindOf(bytes.mean().data)).is<'Float32Array'>();
typeOf(kindOf(interpolate(bytes, { size: 2 }).data)).is<'Uint8Array'>();
typeOf(kindOf(linear(floats, floats.astype('float64')).data)).is<'Float64Array'>();
typeOf(kindOf(linear(floats, floats as Tensor).data)).is<'Float32Array'>();
typeOf([...floats].map((each) => each.item())).is<number[]>();
typeOf(floats.gt(0).item()).is<boolean>();
typeOf(bytes.sum().item()).is<bigint>();

const waves = complex(floats, floats.astype('float64'));
typeOf(waves.dtype).is<'complex128'>();
typeOf(waves.item()).is<Complex>();
typeOf(waves.abs().dtype).is<'float64'>();
typeOf(waves.var().dtype).is<'float64'>();
typeOf(waves.exp().sum().dtype).is<'complex128'>();
typeOf(floats.mul({ re: 0, im: 1 }).dtype).is<'complex64'>();
typeOf(floats.matmul(waves).dtype).is<'complex128'>();
typeOf(bytes.add(tensor([{ re: 0, im: 1 }])).mul(2).dtype).is<'complex64'>();
typeOf(kindOf(waves.data)).is<'Float64Array'>();

// An op that never gives complex numbers gives plain ones, whatever its input's dtype may be.
declare const anyDtype: Tensor;
typeOf(anyDtype.softmax().item()).is<number>();
typeOf(anyDtype.median().item()).is<number>();
typeOf(linear(anyDtype, anyDtype).item()).is<number>();
typeOf(anyDtype.exp().item()).is<number | Complex>();

typeOf(floats.sub([0.5, 1]).dtype).is<'float32'>();
typeOf(bytes.add([[1], [2]]).dtype).is<'uint8' | 'float32'>();
typeOf(bytes.add([1n]).dtype).is<'uint8'>();
typeOf(floats.matmul(Float64Array.of(1, 2)).dtype).is<'float64'>();
typeOf(floats.mul([1, { re: 0, im: 1 }]).dtype).is<'complex64'>();
typeOf(floats.clip([0, 0] as const, [1, 1]).dtype).is<'float32'>();
typeOf(floats.average().dtype).is<'float32'>();
typeOf(tensor([1n]).average(0, { weights: [1] }).dtype).is<'float64'>();
typeOf(bytes.interp([0, 1], waves).dtype).is<'complex128'>();
typeOf(bytes.cdist(bytes).dtype).is<'float32'>();
// @ts-expect-error A list holds scalars, and not tensors.
floats.add([floats]);

const groups = [{ params: { layers: [{ floats }] } }, { params: [floats], lr: 0.1, weightDecay: 0 }];
new AdamW(groups, { schedule: [warmupSchedule(1), cosineSchedule(2)] }).step(groups);
clipGradNorm(groups, 1);
// @ts-expect-error SGD has no such option.
new SGD([{ params: floats, eps: 1 }]);

// Vue's `ref` maps the type like this, which drops its private part.
declare const unwrapped: { [Key in keyof typeof floats]: (typeof floats)[Key] };
typeOf(unwrapped.add(1).item()).is<number>();

// @ts-expect-error The check itself can fail.
typeOf(kindOf(floats.data)).is<'Float64Array'>();
// @ts-expect-error There is no such dtype.
zeros([2], { dtype: 'float8' });
// @ts-expect-error There is no such option.
floats.sum(0, { keepDims: true });
// @ts-expect-error One dtype does not pass for another.
export const wrong: Tensor<'int32'> = floats;

export async function train(): Promise<Tensor> {
  using weight = await loadTensor('weight.ften');
  new SGD([weight], { lr: 0.1 }).step();
  return linear(floats, weight);
}

export async function narrow(): Promise<Tensor> {
  const { a } = (await load('weights.ften')).tensors;
  typeOf(a.assertDtype('float32').max().item()).is<number>();
  typeOf(a.topk(3).indices.toArray({ ndim: 1 })).is<number[]>();
  let sum = zeros([2]);
  sum = sum.add(a.assertDtype('float32'));
  // @ts-expect-error Unasserted, it may be of any dtype.
  sum = sum.add(a);
  // @ts-expect-error The assertion decides the type, and not the place where the result goes.
  sum = a.assertDtype('int32');
  // @ts-expect-error There is no such dtype.
  a.assertDtype('float8');
  return sum;
}

typeOf(floats.toArray({ ndim: 0 })).is<number>();
typeOf(floats.gt(0).toArray({ ndim: 2 })).is<boolean[][]>();
typeOf(tensor([1n]).toArray({ ndim: 4 })).is<bigint[][][][]>();
typeOf(tensor(['a']).toArray({ ndim: 1, raw: true })).is<(string | Uint8Array)[]>();
typeOf(floats.toArray({ ndim: floats.ndim })).is<Nested<number>>();
typeOf(floats.toArray({ ndim: 5 })).is<Nested<number>>();
typeOf((floats.size > 0 ? floats : bytes).toArray()).is<Nested<number>>();
// @ts-expect-error Without `ndim`, nothing checks the rank.
export const unchecked: number[] = floats.toArray();
// @ts-expect-error One rank does not pass for another.
export const tooFlat: number[] = floats.toArray({ ndim: 2 });

typeOf(rfft(floats).dtype).is<'complex64'>();
typeOf(fft(bytes).dtype).is<'complex128'>();
typeOf(irfft(rfft(floats)).dtype).is<'float32'>();
typeOf(hannWindow(4, { dtype: 'float64' }).dtype).is<'float64'>();
typeOf(istft(stft(floats, { nFft: 4, window: hannWindow(4) }), 4).dtype).is<'float32'>();
typeOf(solve(floats, [1, 2]).dtype).is<'float32'>();
typeOf(solve(floats, floats.astype('float64')).dtype).is<'float64'>();
typeOf(solve(floats, [{ re: 1, im: 2 }]).dtype).is<'complex64'>();
typeOf(lstsq(floats.argmax(), [1]).solution.dtype).is<'float64'>();
typeOf(svd(floats.astype('complex128')).S.dtype).is<'float64'>();
typeOf(eigvals(bytes).dtype).is<'complex64'>();
typeOf(cross(bytes, floats).dtype).is<'float32'>();
typeOf(trace(bytes).dtype).is<'uint64'>();
typeOf(trace(bytes, { dtype: 'int8' }).dtype).is<'int8'>();
typeOf(polyfit(floats, [1, 2], 1).dtype).is<'float64'>();
typeOf(polyval([1, 2], bytes).dtype).is<'float32'>();
typeOf(polyval(floats, 2).item()).is<number>();
typeOf(qr(floats).Q.dtype).is<'float32'>();
// @ts-expect-error This mode forms no Q.
typeOf(qr(floats, { mode: 'r' }).Q);
