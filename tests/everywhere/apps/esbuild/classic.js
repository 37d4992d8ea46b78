import { startJobs } from './src/page.js';

startJobs(() => new Worker('classic-worker.js'), '/');
