import '@tensorflow/tfjs-backend-cpu';
import { enableProdMode, setBackend } from '@tensorflow/tfjs-core';

import { trainingPage } from '../page.js';
import { tensorFlowJobs } from '../tfjs-jobs.js';

export const { prepare, time } = trainingPage(() => {
  enableProdMode();
  return setBackend('cpu');
}, tensorFlowJobs);
