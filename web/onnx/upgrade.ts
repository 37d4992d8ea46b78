// Attributes that are inputs in later opsets, or that are tensors, become constant inputs. Operators see one form.
import { tensor } from '../functions/from-values.js';
import type { Attribute } from '../io/onnx/model.js';
import { malformed } from './errors.js';
import type { Edge } from './node.js';
import type { Store } from './store.js';

const REDUCTIONS = 'L1 L2 LogSum LogSumExp Max Mean Min Prod SumSquare'.split(' ');

/** The opset that moved them, and their names in the order of the inputs after the first. */
const MOVED = new Map<string, readonly [since: number, ...names: string[]]>([
  ['Clip', [11, 'min', 'max']],
  ['ConstantOfShape', [Infinity, 'value']],
  ['Dropout', [12, 'ratio']],
  ['Pad', [11, 'pads', 'value']],
  ['ReduceSum', [13, 'axes']],
  ['Slice', [10, 'starts', 'ends', 'axes']],
  ['Split', [13, 'split']],
  ['Squeeze', [13, 'axes']],
  ['TopK', [10, 'k']],
  ['Unsqueeze', [13, 'axes']],
  ...REDUCTIONS.map((name) => [`Reduce${name}`, [18, 'axes']] as const),
]);

const DTYPE_OF_KIND = { float: 'float32', int: 'int64', string: 'string' } as const;

/** For an attribute of numbers or strings. */
export function constantOf(attribute: Attribute<Edge>, store: Store): Edge {
  const dtype = DTYPE_OF_KIND[attribute.kind.replace(/s$/, '') as keyof typeof DTYPE_OF_KIND] as 'int64' | undefined;
  if (!dtype) malformed(`an attribute of kind ${attribute.kind} cannot be a tensor`);
  return store.constant(tensor(attribute.value as number[], { dtype }));
}

/** The attributes that this node has in place of its second input and those after it. */
export function movedAttributes(op: string, version: number): readonly string[] {
  const [since, ...names] = MOVED.get(op) ?? [0];
  return version < since ? names : [];
}
