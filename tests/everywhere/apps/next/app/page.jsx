'use client';

import { useEffect } from 'react';

// Imported at the top, so that it is also loaded when the server renders this page.
import { startJobs } from '../src/page.js';

export default function Page() {
  useEffect(() => startJobs(() => new Worker(new URL('../src/worker.js', import.meta.url), { type: 'module' })), []);
  return <p>flattensor</p>;
}
