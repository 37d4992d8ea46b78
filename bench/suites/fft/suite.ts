// Fourier transforms on one thread.
import { numericTable, reportLeads } from '../../lib/numeric/table.js';
import type { Context } from '../../lib/suite.js';
import { BATCH_ROWS, COMPLEX_ROWS, REAL_ROWS } from './rows.js';

const LIBRARIES = new URL('libraries/', import.meta.url);

export async function run(context: Context): Promise<void> {
  reportLeads(context, 'fft', 2, await numericTable(context, 'Complex input', LIBRARIES, COMPLEX_ROWS));
  reportLeads(context, 'rfft', 2, await numericTable(context, 'Real input', LIBRARIES, REAL_ROWS));
  await numericTable(context, 'Batches', LIBRARIES, BATCH_ROWS);
}
