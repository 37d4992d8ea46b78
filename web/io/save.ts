import { pathOf, replaceFile } from '#files';

import { dtypeCode } from '../dtype.js';
import { describe, fail, quote } from '../errors.js';
import { checkOptions, hrefOf, isPlainObject } from '../options.js';
import { callAs } from '../runtime/call.js';
import { addressOf, type Handle } from '../runtime/handle.js';
import { init } from '../runtime/init.js';
import { described, PackedWeight } from '../tensor/packed-weight.js';
import { Tensor } from '../tensor/tensor.js';
import { checkContents, checkFormatName, loadFormat, withLabel } from './checks.js';
import { refuseIfChanged, titleOf } from './entries.js';
import { refuse, type ByteSink, type Contents, type Entry, type Metadata } from './format.js';
import { formatOfPath, type FormatName } from './registry.js';
import { labelOf } from './sources/locate.js';
import type { SaveOptions } from './types.js';
import { entryOfWeight } from './weights.js';

/** One tensor or packed weight, which gets no name, or any number by name. Only `.ften` holds a quantised weight. */
export type Saveable = Tensor | PackedWeight | Readonly<Record<string, Tensor | PackedWeight>>;

class MemorySink implements ByteSink {
  size = 0;
  #bytes = new Uint8Array();

  reserve(size: number): void {
    if (size > this.#bytes.length) this.#resize(size);
  }

  write(bytes: Uint8Array, offset = this.size): Promise<void> {
    const end = offset + bytes.length;
    if (end > this.#bytes.length) this.#resize(Math.max(end, Math.ceil(1.5 * this.#bytes.length)));
    this.#bytes.set(bytes, offset);
    this.size = Math.max(this.size, end);
    return Promise.resolve();
  }

  /** The file, filling its own buffer. */
  finish(): Uint8Array<ArrayBuffer> {
    if (this.size < this.#bytes.length) this.#resize(this.size);
    return this.#bytes;
  }

  #resize(length: number): void {
    const written = this.#bytes.subarray(0, this.size);
    try {
      this.#bytes = new Uint8Array(length);
    } catch {
      refuse('OUT_OF_MEMORY', `the engine refused an array of ${String(length)} bytes; saveFile needs none`);
    }
    this.#bytes.set(written);
  }
}

/** A lone surrogate has no UTF-8 form, so it would not be read back. */
function checkText(op: string, what: string, text: unknown): void {
  if (typeof text !== 'string' || /[\ud800-\udfff]/u.test(text)) {
    fail('ARGUMENT', op, `${what} must be a well-formed string, got ${describe(text)}`);
  }
}

function checkMetadata(op: string, metadata: unknown): Metadata {
  if (!isPlainObject(metadata))
    fail('ARGUMENT', op, `metadata must be an object of strings, got ${describe(metadata)}`);
  for (const [key, value] of Object.entries(metadata)) {
    checkText(op, 'a metadata key', key);
    checkText(op, `metadata ${quote(key)}`, value);
  }
  return Object.assign(Object.create(null) as Metadata, metadata);
}

/** Hands over a preserved view, or frees it for a contiguous copy on the host. */
async function takeDense(op: string, name: string, view: Tensor): Promise<Tensor> {
  const isOnHost = view.device === 'cpu';
  if (isOnHost && view.isContiguous) return view;
  refuseIfChanged({ name }, view);
  const dense = isOnHost ? callAs(op, 'dense', view, dtypeCode(op, view.dtype)) : await view.cpu();
  view.dispose();
  return dense;
}

const isSaveable = (value: unknown): value is Tensor | PackedWeight =>
  value instanceof Tensor || value instanceof PackedWeight;

/** Lends `use` the contents as they are before the first wait. The caller may then change or dispose its tensors. */
async function withContents<T>(
  op: string,
  tensors: unknown,
  options: SaveOptions | undefined,
  use: (format: FormatName | undefined, contents: Contents) => Promise<T>,
): Promise<T> {
  const { format, metadata = {} } = checkOptions(op, options, ['format', 'metadata']);
  if (format !== undefined) checkFormatName(op, format);
  const record = isSaveable(tensors) ? { '': tensors } : tensors;
  if (!isPlainObject(record)) fail('ARGUMENT', op, `needs a tensor or an object of tensors, got ${describe(tensors)}`);
  const views: Handle[] = [];
  try {
    const entries = Object.entries(record).map(([name, value]): Entry => {
      checkText(op, 'a name', name);
      if (!isSaveable(value)) fail('ARGUMENT', op, `${quote(name)} must be a tensor, got ${describe(value)}`);
      addressOf(op, value);
      if (value instanceof PackedWeight) {
        if (value.device === 'gpu')
          fail('DEVICE', op, `${quote(name)} is a packed weight on the GPU; save the CPU's copy, or its unpack()`);
        const weight = described(callAs(op, 'shareWeight', value)).keep();
        views.push(weight);
        return entryOfWeight(name, weight);
      }
      const { dtype, shape, requiresGrad } = value;
      const view = callAs(op, 'preserve', value).keep();
      views.push(view);
      const read = (): Promise<Tensor> => Promise.resolve().then(() => takeDense(op, name, view));
      return { name, dtype, shape, requiresGrad, read };
    });
    return await use(format, { metadata: checkMetadata(op, metadata), entries });
  } finally {
    for (const view of views) view.dispose();
  }
}

async function writeTo(sink: ByteSink, format: FormatName, contents: Contents): Promise<void> {
  checkContents(contents);
  for (const entry of format === 'ften' ? [] : contents.entries) {
    if (entry.encoding === undefined) continue;
    const problem = `is quantised as ${entry.encoding}, which ${format} cannot hold`;
    refuse('DTYPE', `${titleOf(entry)} ${problem}; save its unpack(), or use the ften format`);
  }
  const [writing] = await Promise.all([loadFormat(format), init()]);
  await writing.write(sink, contents);
}

/**
 * @internal Lends `use` a function that writes entries, one at a time, and starts afresh if it is called again. The file
 * is replaced only once `use` has succeeded. Calls for one file take turns, so wait for nothing before calling this.
 */
export async function writeFile<T>(
  op: string,
  path: string | { readonly href: string },
  use: (write: (format: FormatName | undefined, contents: Contents) => Promise<void>) => Promise<T>,
): Promise<T> {
  const address = hrefOf(path);
  if (typeof address !== 'string' || address === '') fail('ARGUMENT', op, `needs a path first, got ${describe(path)}`);
  const rethrow = (error: unknown): never => {
    throw withLabel(op, labelOf(path), error);
  };
  try {
    const target = pathOf(address) ?? refuse('IO', 'only a path in Node can be written; use save() for the bytes');
    return await replaceFile(target, (newSink) =>
      // Errors are labelled at once, since `use` may be reading another file.
      use((format, contents) =>
        newSink()
          .then((sink) => writeTo(sink, format ?? formatOfPath(target) ?? 'ften', contents))
          .catch(rethrow),
      ),
    );
  } catch (error) {
    return rethrow(error);
  }
}

/** The bytes of a file that holds the tensors as they are now. They may be changed or disposed as soon as this is called. */
export async function save(tensors: Saveable, options?: SaveOptions): Promise<Uint8Array<ArrayBuffer>> {
  return withContents('save', tensors, options, async (format, contents) => {
    const sink = new MemorySink();
    try {
      await writeTo(sink, format ?? 'ften', contents);
      return sink.finish();
    } catch (error) {
      throw withLabel('save', '', error);
    }
  });
}

/**
 * In Node, streams the tensors, as they are now, to a file: by default in the format that its extension names, or else as
 * `.ften`. An existing file is replaced only when the new one is whole, and keeps its owner and permissions; a read-only
 * one is refused. Links are followed. Calls for one file take effect in the order in which they were made.
 */
export async function saveFile(
  path: string | { readonly href: string },
  tensors: Saveable,
  options?: SaveOptions,
): Promise<void> {
  return withContents('saveFile', tensors, options, (format, contents) =>
    writeFile('saveFile', path, (write) => write(format, contents)),
  );
}
