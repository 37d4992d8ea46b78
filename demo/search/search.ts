// Prints the passages of some text files that are nearest in meaning to a query.
import { readFileSync } from 'node:fs';

import { MODELS } from '../models/catalog.js';
import { printable, runCommand } from '../models/command.js';
import { linesOf, textOf } from './passages.js';
import { SAMPLES } from './samples.js';
import { Searcher } from './searcher.js';

await runCommand({
  model: MODELS.search,
  usage: 'tsx demo/search/search.ts QUERY [FILE...]',
  async run({ operands: [query, ...files], count, folder, options }) {
    const documents = files.length > 0 ? files.map((file) => textOf(readFileSync(file), file)) : SAMPLES;
    const searcher = await Searcher.open(folder, options);
    await searcher.index(linesOf(documents.join('\n')));
    for (const { score, text } of await searcher.search(query, count)) {
      console.log(`${score.toFixed(3).padStart(6)}  ${printable(text)}`);
    }
  },
});
