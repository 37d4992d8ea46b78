// Runs the example, as the user has edited it.
import { Tensor } from 'flattensor';

import { shortened } from '../shared/format.js';
import { serve } from '../shared/remote.js';

/** A loop that prints for ever would otherwise freeze the page. */
const MOST_LINES = 200;

function show(value: unknown): string {
  if (value instanceof Tensor || value instanceof Error) return value.toString();
  if (Object(value) !== value) return String(value);
  return JSON.stringify(value, (_, item: unknown) => {
    if (typeof item === 'bigint') return String(item);
    return ArrayBuffer.isView(item) ? Array.from(item as Uint8Array) : item;
  });
}

/** A worker has no import map. */
const withUrls = (code: string) =>
  code.replace(/(?<=\b(?:from|import)[\s(]*)(['"])flattensor(?:\/(\w+))?\1/g, (_, __, entry: string | undefined) =>
    JSON.stringify(new URL(`../flattensor/browser/${entry ?? 'index'}.js`, import.meta.url)),
  );

const api = {
  async run(code: string, print: (line: string) => void) {
    let lines = 0;
    console.log = (...values: unknown[]) => {
      if (++lines <= MOST_LINES) print(shortened(values.map(show).join(' ')));
      else if (lines === MOST_LINES + 1) print('The lines after these are left out.');
    };
    await import(URL.createObjectURL(new Blob([withUrls(code)], { type: 'text/javascript' })));
  },
};

export type Api = typeof api;
serve(api);
