import { runJobs } from './src/jobs.js';

async function run(folder) {
  const entries = {};
  for (const [name, url] of Object.entries(JSON.parse(self.name).imports)) entries[name] = await import(url);
  return runJobs(entries, folder);
}

onmessage = ({ data }) => run(data).then(postMessage, (error) => postMessage(String(error)));
