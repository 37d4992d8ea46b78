import { startTensorFlow } from '../../../lib/peers/tfjs.js';
import { trainingPage } from '../page.js';
import { tensorFlowJobs } from '../tfjs-jobs.js';

export const { prepare, time } = trainingPage(startTensorFlow, tensorFlowJobs);
