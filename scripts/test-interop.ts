// Checks files, services and results against the real programs. Arguments go to Jest.
// The tests set up their own Python environments and Go modules, which are cached after the first run.
import { createRequire } from 'node:module';

import { run } from './lib/shell.js';

const jest = createRequire(import.meta.url).resolve('jest/bin/jest');
// One file at a time, so that no two install into the same folder at once.
run(process.execPath, [jest, ...process.argv.slice(2), '--runInBand', '--selectProjects', 'interop']);
