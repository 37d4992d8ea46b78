// Builds dist/. With FLATTENSOR_QUICK_BUILD set, the link is unoptimised and types are left out.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { arrangeBinaries, BINARIES, bundle, writeDeclarations } from './lib/bundle.js';
import { fingerprint } from './lib/fingerprint.js';
import { copyCompiledTypes, generateConstants } from './lib/generate.js';
import { buildWasm } from './lib/toolchain.js';

const isQuick = Boolean(process.env.FLATTENSOR_QUICK_BUILD);

const wasmFolder = buildWasm(isQuick ? '-O1' : '-Oz');
generateConstants();
copyCompiledTypes(wasmFolder);

// dist/ is counted too, so that it is made afresh if anything else has added, changed or removed a file there.
const linked = BINARIES.flatMap((name) => [`${name}.wasm`, `${name}.js`].map((file) => join(wasmFolder, file)));
const state = (): string =>
  fingerprint([...linked, 'web', 'scripts/lib', 'tsconfig.json', 'package.json', 'package-lock.json', 'dist']);
const stamp = join(wasmFolder, 'bundled.txt');
if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== state()) {
  await bundle(wasmFolder);
  if (!isQuick) {
    arrangeBinaries();
    writeDeclarations();
  }
  writeFileSync(stamp, state());
}
