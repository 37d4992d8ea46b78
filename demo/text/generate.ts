// Continues a prompt, printing each token as it comes.
import { printable, runCommand } from '../models/command.js';
import { Writer, type Written } from './writer.js';

await runCommand({
  model: 'gpt2',
  usage: 'tsx demo/text/generate.ts PROMPT',
  settings: { temperature: 0.8, 'top-k': 40, seed: 1, tokens: 60 },
  async run({ operands, settings: { temperature, 'top-k': topK, seed, tokens }, folder, precision }) {
    const writer = await Writer.open(folder, precision);
    const prompt = operands.join(' ');
    process.stdout.write(printable(prompt));
    let last: Written = { text: '', tokens: 0, tokensPerSecond: 0 };
    for (const written of writer.write(prompt, { temperature, topK, seed, maxTokens: tokens })) {
      process.stdout.write(printable(written.text.slice(last.text.length)));
      last = written;
    }
    console.log();
    console.error(`${String(last.tokens)} tokens, ${last.tokensPerSecond.toFixed(1)} a second`);
  },
});
