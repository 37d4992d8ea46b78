// Prints the lines of some text files that are nearest in meaning to a query.
import { readFileSync } from 'node:fs';

import { printable, runCommand } from '../models/command.js';
import { SAMPLES } from './samples.js';
import { passagesOf, Searcher } from './searcher.js';

await runCommand({
  model: 'minilm',
  usage: 'tsx demo/search/search.ts QUERY [FILE...]',
  settings: { count: 5 },
  async run({ operands: [query, ...files], settings, folder, precision }) {
    const documents = files.length > 0 ? files.map((file) => readFileSync(file, 'utf8')) : SAMPLES;
    const searcher = await Searcher.open(folder, precision);
    Array.from(searcher.index(passagesOf(documents.join('\n'))));
    for (const { score, text } of searcher.search(query, settings.count)) {
      console.log(`${score.toFixed(3).padStart(6)}  ${printable(text)}`);
    }
  },
});
