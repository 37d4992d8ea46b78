/* global process */
import { readFileSync } from 'node:fs';

import { runTasks } from './tasks.js';

const results = await runTasks(process.argv[2], JSON.parse(readFileSync('samples.json', 'utf8')));
const binaries = process.report.getReport().sharedObjects.filter((path) => path.includes('onnxruntime'));
console.log(JSON.stringify({ results, binaries }));
