// The counterpart of node.ts, for engines with no file system.
import { refuse } from '../format.js';
import type * as Node from './node.js';

export const HIDES_HEADERS: typeof Node.HIDES_HEADERS = true;

export const pathOf: typeof Node.pathOf = () => undefined;

export const resolveUrl: typeof Node.resolveUrl = (address) => {
  const { document, location } = globalThis as Partial<typeof globalThis>;
  return new URL(address, document?.baseURI ?? location?.href);
};

const needsNode = (): never => refuse('IO', 'paths need Node; in a browser, use save() and offer its bytes as a Blob');

export const openPath: typeof Node.openPath = needsNode;

export const pathBeside: typeof Node.pathBeside = needsNode;

export const replaceFile: typeof Node.replaceFile = needsNode;
