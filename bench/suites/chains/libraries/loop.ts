import { numericPage } from '../../../lib/numeric/page.js';
import { loopOf, type Row } from '../rows.js';

const nothing = () => undefined;

export const { prepare, time } = numericPage<Row, Float32Array[]>(nothing, ({ name }) => ({
  run: loopOf(name),
  check: nothing,
  dispose: nothing,
  release: nothing,
}));
