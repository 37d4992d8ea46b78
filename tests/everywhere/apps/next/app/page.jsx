'use client';

import { useEffect } from 'react';

// Imported at the top, so that it is also loaded when the server renders this page.
import { run } from '../src/run.js';

export default function Page() {
  useEffect(() => {
    globalThis.results ??= run('/').then((page) => ({ page }));
  }, []);
  return <p>flattensor</p>;
}
