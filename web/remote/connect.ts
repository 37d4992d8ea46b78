import { fail } from '../errors.js';
import { CLIENT_OPTIONS, type ClientOptions } from '../http/calling.js';
import { checkFlag, checkOptions, isList } from '../options.js';
import { init } from '../runtime/init.js';
import { checkSignal } from '../waiting.js';
import { readJson } from './json.js';
import { RemoteModel, type Encoding } from './model.js';
import { BINARY_EXTENSION, infosOf } from './protocol.js';
import { checkError, failWithStatus, looseJson, Server, type Signal } from './server.js';

/** Options of {@link connect}. */
export interface ConnectOptions extends ClientOptions {
  /**
   * Whether tensors travel as bytes, or as JSON. By default they go as bytes to a server that lists that extension, or
   * once it has answered in bytes.
   */
  binary?: boolean;
  /**
   * Whether null in JSON stands for NaN, in both directions, as it does for MLServer. By default a null is a `FORMAT`
   * error, since such a server writes an infinity as null too.
   */
  nullIsNaN?: boolean;
  /** Aborts the connecting. Each run has a signal of its own. */
  signal?: AbortSignal;
}

const OP = 'connect';

async function readMetadata(server: Server, signal: Signal): Promise<Record<string, unknown>> {
  const label = server.label(OP);
  const [{ ok, status }, body] = await server.getPatiently(OP, server.paths.model, signal);
  if (!ok) failWithStatus(label, status, body);
  const bytes = body.take();
  const fields = looseJson(bytes);
  checkError(label, status, fields);
  if (typeof fields.name === 'string') return fields;
  // For its error, if this is no JSON at all.
  readJson(label, bytes);
  return fail('FORMAT', label, "the reply has no name, so it is not a model's metadata");
}

/** A gateway may route only the model's own paths, and then JSON will do. */
async function askForEncoding(server: Server, signal: Signal): Promise<Encoding> {
  const { name, extensions } = await server.get(OP, server.paths.root, signal).then(
    ([, body]) => looseJson(body.take()),
    (): Record<string, unknown> => ({}),
  );
  signal?.throwIfAborted();
  if (isList(extensions) && extensions.includes(BINARY_EXTENSION)) return 'binary';
  return name === 'kserve' ? 'binary for float16' : 'undecided';
}

/**
 * Reads the metadata of a model on a server, at a URL such as `https://host/v2/models/NAME`, which may end in
 * `/versions/V`.
 */
export async function connect(url: string | URL, options?: ConnectOptions): Promise<RemoteModel> {
  const known = checkOptions(OP, options, [...CLIENT_OPTIONS, 'binary', 'nullIsNaN', 'signal']);
  const { binary, nullIsNaN = false, signal, ...reaching } = known;
  const server = new Server(url, reaching);
  if (binary !== undefined) checkFlag(OP, 'binary', binary);
  checkFlag(OP, 'nullIsNaN', nullIsNaN);
  checkSignal(OP, signal);
  const [{ name, platform, versions, inputs, outputs }] = await Promise.all([readMetadata(server, signal), init()]);
  const label = server.label(OP);
  const described = {
    name: name as string,
    platform: typeof platform === 'string' ? platform : '',
    versions: Object.freeze(isList(versions) ? versions.map(String) : []),
    inputs: infosOf(label, 'inputs', inputs),
    outputs: infosOf(label, 'outputs', outputs),
  };
  const encoding = binary === undefined ? await askForEncoding(server, signal) : binary ? 'binary' : 'json';
  return new RemoteModel(described, server, encoding, nullIsNaN);
}
