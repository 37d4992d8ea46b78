import { startJobs } from './page.js';

startJobs(() => new Worker(new URL('./worker.js', import.meta.url), { type: 'module' }));
