// Finds and names the matrices in the gob stream of a spaGO model.
import { quote, TensorError } from '../../errors.js';
import { refuse } from '../format.js';
import { checkLimit } from '../limits.js';
import type { GobType } from './gob-reader.js';
import { checkGob, walkGob, type GobVisitor } from './gob.js';
import { chooseAmong, countUses, Path, type Spelling } from './nested-names.js';
import { isMatrix, matrixStarts, refuseOldLayout } from './spago-matrix.js';

class MatrixFinder implements GobVisitor {
  readonly found: { name: Spelling; bytes: Uint8Array }[] = [];
  /** Why some matrix has no name. */
  obstacle?: string;
  readonly #path = new Path('.');

  constructor(file: Uint8Array) {
    walkGob(file, this.#path, checkGob(file, this.#path), this);
  }

  /** nn.Param, nn.Buffer and ag.GradientBlocker embed their matrix, so Go code reaches it without this field's name. */
  isEmbedded({ fields }: GobType, field: string): boolean {
    return field === 'Tensor'
      ? fields.length === 1
      : field === 'Matrix' && fields.length === 2 && fields[1]?.name === 'State';
  }

  acceptsKey(encoded: Uint8Array): boolean {
    if (matrixStarts(encoded).length === 0) return true;
    this.obstacle ??= `the map ${quote(this.#path.toName().plain)} has matrices as its keys`;
    return false;
  }

  /** A type that embeds a matrix marshals as one under its own name, or wraps it, so the bytes must tell. */
  visit(bytes: Uint8Array, typeName: string): void {
    if (typeName === '*nn.BaseParam') refuseOldLayout();
    const [start, second] = typeName.startsWith('*mat.Dense[') ? [0] : matrixStarts(bytes);
    if (start === undefined && !typeName.startsWith('Dense[') && !isMatrix(bytes)) return;
    if (start && this.#walkInside(bytes)) return;
    const name = this.#path.toName();
    if (second) this.obstacle ??= `${quote(name.plain)} holds several matrices in a layout of its own`;
    else checkLimit('tensors', this.found.push({ name, bytes: bytes.subarray(start) }), 'the start of the file');
  }

  /** A type that marshals itself often does so with gob. Returns whether this one did. */
  #walkInside(bytes: Uint8Array): boolean {
    const path = this.#path;
    path.enter('');
    const depth = path.steps.length;
    let count = 0;
    try {
      count = checkGob(bytes, path);
    } catch (error) {
      if (!(error instanceof TensorError) || error.code !== 'FORMAT') throw error;
      path.steps.length = depth;
    }
    if (count > 0) walkGob(bytes, path, count, this);
    path.leave();
    return count > 0;
  }
}

/** A model with a matrix that cannot be named is refused, unless `wanted` picks only others. */
export function findMatrices(file: Uint8Array, wanted?: readonly string[]): { name: string; bytes: Uint8Array }[] {
  const finder = new MatrixFinder(file);
  const choose = chooseAmong(finder.found.map(({ name }) => name));
  const matrices = finder.found.map(({ name, bytes }) => ({ name: choose(name), bytes }));
  const uses = countUses(matrices.map(({ name }) => name));
  const twice = matrices.find(({ name }) => uses.get(name) !== 1);
  const obstacle = finder.obstacle ?? (twice && `the keys of several matrices are all spelled ${quote(twice.name)}`);
  if (obstacle && !wanted?.every((name) => uses.get(name) === 1)) {
    refuse('FORMAT', `not every matrix can be named: ${obstacle}; the others can be picked by name`);
  }
  if (matrices.length === 0) refuse('FORMAT', 'it is a Go gob stream with no spaGO matrix in it');
  return matrices.filter(({ name }) => uses.get(name) === 1);
}
