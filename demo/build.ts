// Builds the pages into build/demo, or into the folder that is named.
import { rmSync } from 'node:fs';

import { buildSite, SITE } from './site.js';

const [folder = SITE] = process.argv.slice(2);
if (folder === SITE) rmSync(SITE, { recursive: true, force: true });
await buildSite(folder);
console.log(`The pages are in ${folder}`);
