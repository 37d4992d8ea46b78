// Linear algebra on one thread.
import { numericTable, reportLeads } from '../../lib/numeric/table.js';
import type { Context } from '../../lib/suite.js';
import { BATCH_ROWS, RATE_ROWS, singleRows } from './rows.js';

const LIBRARIES = new URL('libraries/', import.meta.url);

export async function run(context: Context): Promise<void> {
  for (const dtype of ['float64', 'float32'] as const)
    reportLeads(context, dtype, 3, await numericTable(context, `Matrices of ${dtype}`, LIBRARIES, singleRows(dtype)));
  await numericTable(context, 'Batches of tiny matrices', LIBRARIES, BATCH_ROWS);

  const times = (await numericTable(context, 'Beside a product', LIBRARIES, RATE_ROWS)).map(({ ours }) => ours);
  // Elimination has a third of the product's arithmetic.
  context.report.ratioTarget("solve 1000 over matmul's rate", 0.5, times[0] / 3 / times[1]);
}
