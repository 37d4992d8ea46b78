// Builds dist/. With FLATTENSOR_QUICK_BUILD set, the link is unoptimised and types are left out.
import { join } from 'node:path';

import { bundle, writeDeclarations } from './lib/bundle.js';
import { generateConstants } from './lib/generate.js';
import { projectRoot } from './lib/shell.js';
import { buildWithCMake } from './lib/toolchain.js';

const isQuick = Boolean(process.env.FLATTENSOR_QUICK_BUILD);
const wasmFolder = join(projectRoot, 'build', 'wasm');

buildWithCMake(wasmFolder, 'wasm', { LINK_LEVEL: isQuick ? '-O1' : '-Oz' });
generateConstants();
await bundle(wasmFolder);
if (!isQuick) writeDeclarations();
