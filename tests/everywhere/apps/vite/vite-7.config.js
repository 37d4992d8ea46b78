import config from './vite.config.js';

// Before version 8, a worker of the app's own cannot otherwise hold a dynamic import. The format 'es' can, but its
// chunks import the worker's own script, which WebKit then runs a second time.
export default { ...config, worker: { rollupOptions: { output: { inlineDynamicImports: true } } } };
