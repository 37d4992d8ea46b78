import * as flattensor from 'flattensor';
import * as nn from 'flattensor/nn';

import { mainJob } from './job.js';

export const run = (folder) => mainJob(flattensor, nn, folder, { threads: 2 });
