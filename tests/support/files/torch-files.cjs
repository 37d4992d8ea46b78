// Writes pickles, and PyTorch's files around them, also in shapes that PyTorch never makes.
const { crc32 } = require('node:zlib');

const { bytes, i64, u16, u32 } = require('./foreign-files.cjs');

const latin1 = (text) => Buffer.from(text, 'latin1');

/** Pickle instructions: text, bytes, and `{ value }` for a value that is written in that place. */
class Raw {
  constructor(...parts) {
    this.parts = parts;
  }
}

const raw = (...parts) => new Raw(...parts);
const values = (list) => list.map((value) => ({ value }));
const tuple = (...items) => raw('(', ...values(items), 't');
const named = (name) => raw(`c${name.replace(/\.(?=\w+$)/, '\n')}\n`);
const called = (name, ...given) => raw({ value: named(name) }, { value: tuple(...given) }, 'R');

/** An instance of a class. Its `state`, and any `entries` as a dict, may refer to it. */
class Instance {
  constructor(name, state, entries) {
    Object.assign(this, { name, state, entries });
  }
}
const instance = (name, state = {}, entries = undefined) => new Instance(name, state, entries);

const STORAGE_CLASSES = { Float32Array: 'Float', Float64Array: 'Double', Int32Array: 'Int', Uint8Array: 'Byte' };

class Stored {
  constructor(array, type) {
    Object.assign(this, { array, type });
  }
}
const storageOf = (array, type = `torch.${STORAGE_CLASSES[array.constructor.name]}Storage`) => new Stored(array, type);

const rowMajor = (shape) => shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));

/** A view of a typed array, or of a storage. Those of one array share its storage. */
function tensorOf(array, { shape = [array.length], strides = rowMajor(shape), offset = 0, dtype, flags } = {}) {
  const storage =
    array instanceof Stored ? array : storageOf(array, dtype ? 'torch.storage.UntypedStorage' : undefined);
  const given = [storage, offset, tuple(...shape), tuple(...strides), false, called('collections.OrderedDict')];
  const extras = [...(dtype ? [named(`torch.${dtype}`)] : []), ...(flags ? [flags] : [])];
  return called(`torch._utils._rebuild_tensor_v${dtype ? 3 : 2}`, ...given, ...extras);
}

/** A pickle of protocol 2, and the arrays of its storages, whose keys are their places. */
function pickleOf(root, { isLegacy = false } = {}) {
  const [parts, memo, arrays] = [[latin1('\x80\x02')], new Map(), new Map()];
  const put = (...more) => parts.push(...more.map((part) => (typeof part === 'string' ? latin1(part) : part)));
  const remember = (value) => put('r', u32(memo.set(value, memo.size).size - 1));
  const putEntries = (dict) => {
    put('(');
    for (const pair of dict instanceof Map ? dict : Object.entries(dict)) pair.forEach(write);
    put('u');
  };
  function write(value) {
    if (memo.has(value)) return put('j', u32(memo.get(value)));
    if (value === null || typeof value === 'boolean') return put({ null: 'N', true: '\x88', false: '\x89' }[value]);
    if (typeof value === 'string') return put('X', u32(Buffer.byteLength(value)), bytes(value));
    if (typeof value === 'bigint' || Number.isInteger(value)) return put('\x8a\x08', i64(value));
    if (typeof value === 'number') return put('G', bytes(Float64Array.of(value)).reverse());
    if (value instanceof Stored) {
      if (!arrays.has(value.array)) arrays.set(value.array, String(arrays.size));
      const id = ['storage', named(value.type), arrays.get(value.array), 'cuda:0', value.array.length];
      return write(raw({ value: tuple(...id, ...(isLegacy ? [null] : [])) }, 'Q'));
    }
    if (value instanceof Raw) {
      for (const part of value.parts) 'value' in Object(part) ? write(part.value) : put(part);
      return remember(value);
    }
    if (value instanceof Instance) {
      write(named(value.name));
      put(')\x81');
      remember(value);
      if (value.entries) putEntries(value.entries);
      write(value.state);
      return put('b');
    }
    put(Array.isArray(value) ? ']' : '}');
    remember(value);
    if (!Array.isArray(value)) return putEntries(value);
    for (let start = 0; start < value.length; start += 1000) {
      put('(');
      value.slice(start, start + 1000).forEach(write);
      put('e');
    }
  }
  write(root);
  return { pickle: bytes(parts, '.'), arrays: [...arrays.keys()] };
}

/** Lays out `[name, data]` pairs as PyTorch's writer does: padded, stored, and each followed by its sizes. */
function zipOf(members, { hasCrcs = true, isWide = false } = {}) {
  const [locals, directory] = [[], []];
  let offset = 0;
  for (const [name, contents] of members) {
    const [path, data] = [bytes(name), bytes(contents)];
    const crc = hasCrcs ? crc32(data) : 0;
    const padding = -(offset + 34 + path.length) & 63;
    const extra = bytes('FB', u16(padding), 'Z'.repeat(padding));
    const header = bytes('PK\x03\x04', u16(0, 0x808, 0), u32(0, 0, 0, 0), u16(path.length, extra.length), path, extra);
    const descriptor = bytes('PK\x07\x08', u32(crc), (isWide ? i64 : u32)(data.length, data.length));
    const sizes = u32(0, crc, data.length, data.length);
    directory.push(bytes('PK\x01\x02', u16(0, 0, 0x808, 0), sizes, u16(path.length, 0, 0, 0, 0), u32(0, offset), path));
    locals.push(header, data, descriptor);
    offset += header.length + data.length + descriptor.length;
  }
  const [listing, count] = [bytes(directory), members.length];
  return bytes(locals, listing, 'PK\x05\x06', u16(0, 0, count, count), u32(listing.length, offset), u16(0));
}

/** The members of what torch.save writes. */
function membersOf(object, { byteOrder = 'little' } = {}) {
  const { pickle, arrays } = pickleOf(object);
  const storages = arrays.map((array, key) => [`data/${key}`, array]);
  const members = [['data.pkl', pickle], ['.format_version', '1'], ['byteorder', byteOrder], ...storages];
  return [...members, ['version', '3\n']].map(([name, data]) => [`archive/${name}`, data]);
}

const torchFile = (object, options) => zipOf(membersOf(object, options), options);

/** Its storages are in reverse, since PyTorch's order there has nothing to do with the pickle's. */
function legacyFile(object) {
  const { pickle, arrays } = pickleOf(object, { isLegacy: true });
  const magic = raw('\x8a\x0a', Buffer.from('6cfc9c46f9206aa85019', 'hex'));
  const keys = arrays.map((_, key) => String(key)).reverse();
  const [start, list] = [[magic, 1001, { little_endian: true }], [keys]].map((some) =>
    some.map((value) => pickleOf(value).pickle),
  );
  return bytes(
    start,
    pickle,
    list,
    keys.map((key) => [i64(arrays[key].length), arrays[key]]),
  );
}

/** As libtorch writes a module: the storages first. */
function scriptFile(attributes, { name = '__torch__.Module', constants = [] } = {}) {
  const members = Object.entries({ data: instance(name, attributes), constants: tuple(...constants) });
  return zipOf(
    members.flatMap(([stem, object]) => {
      const { pickle, arrays } = pickleOf(object);
      return [...arrays.map((array, key) => [`m/${stem}/${key}`, array]), [`m/${stem}.pkl`, pickle]];
    }),
  );
}

const TORCH_FORMS = { zip: torchFile, legacy: legacyFile };

module.exports = {
  called,
  instance,
  legacyFile,
  membersOf,
  named,
  raw,
  scriptFile,
  storageOf,
  tensorOf,
  TORCH_FORMS,
  torchFile,
  tuple,
  zipOf,
};
