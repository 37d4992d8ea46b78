import { run } from './src/run.js';

globalThis.results = run('/').then((page) => ({ page }));
