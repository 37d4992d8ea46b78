// Compiled against web/ and the generated signatures, and never run. Each wrong call follows a right one like it.
import { dtypeCode } from '../../../web/dtype.js';
import type { PackedWeight } from '../../../web/nn/pack.js';
import { call, callAs, callInto, callIntoAs, callWithOut } from '../../../web/runtime/call.js';
import { runtime } from '../../../web/runtime/native.js';
import type { Tensor } from '../../../web/tensor/tensor.js';

declare const x: Tensor<'float32'>;
declare const packed: PackedWeight;
declare function wants<T>(value: T): void;

call('swapaxes', x, 0, 1);
// @ts-expect-error There is no such op.
call('swapAxes', x, 0, 1);
// @ts-expect-error An argument is missing.
call('swapaxes', x, 0);
// @ts-expect-error There is one too many.
call('swapaxes', x, 0, 1, 2);
// @ts-expect-error An axis is no string.
callAs('label', 'swapaxes', x, 0, '1');
// @ts-expect-error Nor may it be left out.
call('swapaxes', x, 0, undefined);

call('astype', x, dtypeCode('astype', 'int8'));
// @ts-expect-error Not every number is a dtype.
call('astype', x, 1);

call('einsum', 'i,i', [x, x]);
// @ts-expect-error A string is no list.
call('einsum', 'i,i', 'xx');

call('linear', x, packed, null, undefined, 'relu');
// @ts-expect-error Only a weight may be packed.
call('linear', packed, x, null, undefined, 'relu');
// @ts-expect-error Only a tensor whose name ends in '?' may be left out.
call('linear', null, x, null, undefined, 'relu');

call('slice', x, [0, [1, undefined, 2], null, true]);
// @ts-expect-error An op that reads its own arguments has types too.
call('slice', x, ['1:']);

declare const splitter: 'split' | 'splitAt';
declare const sorter: 'sort' | 'argsort';
call(sorter, x, 0, false);
// @ts-expect-error The arguments must suit every op that the name may be.
call(splitter, x, 2, 0);

callWithOut('add', { out: x }, x, 1);
callInto('sum', x, x, null, false);
callIntoAs('gelu', 'geluTanh', x, x);
// @ts-expect-error This op has no `out`.
callWithOut('clone', { out: x }, x);
// @ts-expect-error An `out` is a tensor.
callInto('sum', 0, x, null, false);

wants<Tensor<'int32'>>(call('argsort', x, 0, false));
wants<[Tensor<'float32'>, Tensor<'int32'>]>(call('topk', x, 1, 0, true));
wants<number>(call('stringBytes', x));
// @ts-expect-error A number is no tensor.
wants<Tensor>(call('stringBytes', x));
// @ts-expect-error Nor can a type argument make it one.
call<'stringBytes', Tensor>('stringBytes', x);
// @ts-expect-error A tensor is no number.
wants<number>(call('clone', x));
// @ts-expect-error A list is no tensor.
wants<Tensor>(call('unstack', x, 0));
// @ts-expect-error This op returns nothing.
wants<Tensor>(call('fill', x, 0));

const native = runtime('test').module.Tensor;
wants<number>(native.dim(0, 0));
// @ts-expect-error Embind's methods have Emscripten's declarations.
native.dim(0);
// @ts-expect-error So do their results.
wants<number>(native.isContiguous(0));
