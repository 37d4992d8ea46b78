import { run } from './run.js';

onmessage = ({ data }) => run(data).then(postMessage, (error) => postMessage(String(error)));
