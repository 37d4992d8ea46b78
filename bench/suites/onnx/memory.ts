// Our peak WASM memory beside each model's size.
import { statSync } from 'node:fs';
import { join } from 'node:path';

import { modelFolder } from '../../../tests/onnx/prepare.js';
import { formatMegabytes, formatRatio, messageOf } from '../../lib/report.js';
import type { Context } from '../../lib/suite.js';
import type * as MemoryPage from './memory-page.js';
import { MAIN, partsOf } from './rows.js';

const MOST_OVER_WEIGHTS = 1.5;
const VARIED = ['minilm', 'minilm-quantized', 'mobilenetv3-script'];
const VARIED_RUNS = 1000;

const HEADER = ['model', 'file', 'after loading', 'over the file', 'after a run', 'after 1,000 smaller runs'];

export async function measureMemory({ options, host, report }: Context): Promise<void> {
  const lines = [];
  for (const model of MAIN.filter((row) => options.wantsRow(`memory of ${row}`)).flatMap(partsOf)) {
    const folder = modelFolder(model);
    const file = statSync(join(folder, 'model.onnx')).size;
    const page = await host.open<typeof MemoryPage>(new URL('memory-page.ts', import.meta.url));
    try {
      const sizes = await page.call('measureMemory', host.urlOf(folder), VARIED.includes(model) ? VARIED_RUNS : 0);
      const { start, loaded, ran, varied } = sizes;
      const ratio = (loaded - start) / file;
      lines.push([
        model,
        formatMegabytes(file),
        formatMegabytes(loaded),
        formatRatio(ratio),
        formatMegabytes(ran),
        formatMegabytes(varied),
      ]);
      report.record(`memory of ${model}`, { file, ...sizes });
      report.target(
        `${model}: memory over its file`,
        `under ${formatRatio(MOST_OVER_WEIGHTS)}`,
        formatRatio(ratio),
        ratio < MOST_OVER_WEIGHTS,
      );
      if (varied)
        report.target(`${model}: growth over 1,000 runs`, 'none', formatMegabytes(varied - ran), varied === ran);
    } catch (error) {
      report.fail(`memory of ${model}: ${messageOf(error)}`);
    }
    await page.close();
  }
  const note = 'Memory never shrinks, so each size is a peak. The ratio leaves out what there is before loading.';
  if (lines.length > 0) report.table('WASM memory', HEADER, lines, [note]);
}
