import * as flattensor from 'flattensor';
import * as fft from 'flattensor/fft';
import * as graphpipe from 'flattensor/graphpipe';
import * as linalg from 'flattensor/linalg';
import * as llm from 'flattensor/llm';
import * as nn from 'flattensor/nn';
import * as onnx from 'flattensor/onnx';
import * as optim from 'flattensor/optim';
import * as ort from 'flattensor/ort';
import * as remote from 'flattensor/remote';

import { runJobs } from './jobs.js';

const entries = {
  flattensor,
  'flattensor/fft': fft,
  'flattensor/graphpipe': graphpipe,
  'flattensor/linalg': linalg,
  'flattensor/llm': llm,
  'flattensor/nn': nn,
  'flattensor/onnx': onnx,
  'flattensor/optim': optim,
  'flattensor/ort': ort,
  'flattensor/remote': remote,
};

// One entry comes on demand. All in one chunk, they would pass the size at which bundlers warn.
export const run = async (folder) =>
  runJobs({ ...entries, 'flattensor/webgpu': await import('flattensor/webgpu') }, folder);
