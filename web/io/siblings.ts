// Finds a file that another names: among those that the caller gave, or in the first one's folder and nowhere else.
import { pathBeside, pathOf } from '#files';

import { quote, reworded, TensorError } from '../errors.js';
import { bytesOf } from '../typed-arrays.js';
import { refuseStandIn } from './detect.js';
import { refuse } from './format.js';
import { requestOf, type Lender, type Loading } from './loading.js';
import { ownAddress, urlOf } from './sources/locate.js';
import type { FileSource } from './types.js';

/**
 * A root, a parent (Windows ignores trailing dots and spaces), a backslash, a scheme or drive, a control, or an escape
 * that a server might turn into one of those.
 */
// eslint-disable-next-line no-control-regex
const WAY_OUT = /^(\/|$)|(^|\/)\.[. ]+(\/|$)|\\|^[^/]*:|[\0-\x1f]|%(2[5ef]|5c|00)/i;

/** Without the steps that lead nowhere. */
export const normalizePath = (location: string): string =>
  location
    .split('/')
    .filter((step, index) => step !== '.' && (step !== '' || index === 0))
    .join('/');

/** The file of this name in the folder of `model`. */
async function findBeside(model: FileSource, name: string): Promise<FileSource> {
  if (WAY_OUT.test(name)) refuse('FORMAT', "it is not a plain path inside the model's folder");
  const url = urlOf(model);
  if (url) {
    const found = new URL(name.split('/').map(encodeURIComponent).join('/'), url);
    const request = requestOf(model);
    if (!request) return found;
    const { headers, cache, credentials, mode, redirect, referrer, referrerPolicy } = request;
    return new Request(found, { headers, cache, credentials, mode, redirect, referrer, referrerPolicy });
  }
  const path = ownAddress(model) && pathOf(ownAddress(model));
  return path ? pathBeside(path, name) : refuse('ARGUMENT', 'the model has no URL or path to find it beside');
}

/** The caller's headers may hold a token for the model's server, which another must not see. */
function locateGiven(loading: Loading, source: FileSource): Lender {
  const [own, other] = [urlOf(loading.source), urlOf(source)];
  return loading.locate(source, own && own.origin !== other?.origin ? { headers: undefined } : {});
}

/** Lends the file of this name. Its errors name the file, as a `kind`, and the remedy if it was not found. */
export function siblingOf(loading: Loading, kind: string, name: string): Lender {
  const { lenders, externalData } = loading;
  const given = externalData.find(([key]) => normalizePath(key) === name);
  const key = given && bytesOf(given[1]) ? given[1] : name;
  return async (use, extent) => {
    let isFound = given !== undefined;
    try {
      const lend =
        lenders.get(key) ??
        (given ? locateGiven(loading, given[1]) : loading.locate(await findBeside(loading.source, name)));
      lenders.set(key, lend);
      return await lend(async (reader, origin) => {
        await refuseStandIn(reader);
        isFound = true;
        return use(reader, origin);
      }, extent);
    } catch (error) {
      if (!(error instanceof TensorError)) throw error;
      const remedy = isFound ? '' : `; to say where it is, pass externalData: { ${quote(name)}: source }`;
      const message = error.message.replace(/^(\w+: )?/, () => `file: its ${kind} ${quote(name)}: `);
      throw reworded(error, message + remedy);
    }
  };
}
