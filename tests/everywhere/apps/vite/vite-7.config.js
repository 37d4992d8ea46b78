import config from './vite.config.js';

// Before version 8, a worker of the app's own cannot otherwise hold a dynamic import.
export default { ...config, worker: { format: 'es' } };
