import * as graphpipe from './dist/browser/graphpipe.js';
import * as flattensor from './dist/browser/index.js';
import * as nn from './dist/browser/nn.js';
import * as remote from './dist/browser/remote.js';
import { mainJob } from './job.js';

const runJob = (options) => mainJob(flattensor, nn, '/', options);
const violations = [];
addEventListener('securitypolicyviolation', ({ blockedURI }) => violations.push(blockedURI));
Object.assign(globalThis, { flattensor, graphpipe, remote, runJob, violations });

// This is a worker's script as well.
if (!globalThis.document) onmessage = ({ data }) => runJob(data).then(postMessage, (error) => postMessage(`${error}`));
