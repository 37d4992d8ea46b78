// Builds the site into build/demo, or into the folder that is named.
import { rmSync } from 'node:fs';

import { buildSite, SITE } from './site/build.js';

const [folder = SITE] = process.argv.slice(2);
if (folder === SITE) rmSync(SITE, { recursive: true, force: true });
await buildSite(folder);
console.log(`The site is in ${folder}`);
