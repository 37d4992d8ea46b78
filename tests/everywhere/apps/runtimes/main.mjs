import process from 'node:process';

import { run } from './src/run.js';

console.log(JSON.stringify(await run(process.argv[2])));
