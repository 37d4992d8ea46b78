// The card of panel.html, which shows the tensor that is chosen in the list. Both stand in an element called "contents".
import { byId, part, reveal } from '../shared/dom.js';
import { showChart, showFacts, showImage, showTable, showTicks } from '../shared/figures.js';
import { count } from '../shared/format.js';
import type { Remote } from '../shared/remote.js';
import { Status } from '../shared/status.js';
import { type Entry, nameOf, showList } from './list.js';
import type { Summary, TensorApi } from './summary.js';
import type { Values } from './values.js';

/** So that a bin with one value in it shows. */
const LEAST_BAR = 0.02;

const status = new Status('tensor-status');
const [row, column] = [byId('row', HTMLInputElement), byId('column', HTMLInputElement)];
const canvas = (id: string) => byId(id, HTMLCanvasElement);

function showFigures({ histogram, min, max, picture }: NonNullable<Summary['figures']>): void {
  const tallest = Math.max(...histogram);
  const points = histogram.flatMap((size, bin) =>
    [bin, bin + 1].map((edge): [number, number] => [
      edge / histogram.length,
      size && Math.max(size / tallest, LEAST_BAR),
    ]),
  );
  showChart(part('histogram'), { points, across: [min, max], up: ['0', count(tallest)] });
  const { image, scale, photo, caption, isToScale } = picture;
  showImage(canvas('heat-map'), image);
  part('heat-map').classList.toggle('to-scale', isToScale);
  part('heat-map').style.aspectRatio = isToScale ? '' : String(Math.min(Math.max(image.width / image.height, 1), 8));
  showImage(canvas('scale'), scale);
  showTicks(part('scale-ticks'), [min, max]);
  part('legend').textContent = `${caption}${photo ? ' Below, they are red, green and blue.' : ''}`;
  part('as-photo').hidden = !photo;
  if (photo) showImage(canvas('as-photo'), photo);
}

function showValues({ table, caption, last }: Values): void {
  showTable(part('values'), table);
  part('span').textContent = caption;
  [row.max, column.max] = [String(last.row), String(last.column)];
  column.disabled = last.column === 0;
}

function showSummary({ facts, figures, values }: Summary): void {
  showFacts(part('statistics'), facts);
  part('figures').hidden = !figures;
  if (figures) showFigures(figures);
  part('table').hidden = !values;
  if (values) showValues(values);
  row.value = column.value = '0';
}

/** Lists a worker's tensors, and shows each as it is chosen. */
export function showTensors(worker: Remote<TensorApi>, entries: Entry[]): void {
  part('contents').hidden = false;
  part('tensor').hidden = entries.length === 0;
  part('corner').oninput = () => {
    status.attempt({ what: 'The values cannot be shown' }, async ({ signal }) => {
      const values = await worker.call('values', { row: row.valueAsNumber, column: column.valueAsNumber });
      if (!signal.aborted) showValues(values);
      return '';
    });
  };
  showList(entries, (index, isByUser) => {
    status.attempt({ what: 'This tensor cannot be read' }, async ({ signal, onProgress }) => {
      part('name').textContent = nameOf(entries[index] as Entry);
      showSummary({ facts: {} });
      onProgress();
      if (isByUser) reveal(part('tensor-head'));
      const summary = await worker.call('describe', index, onProgress);
      signal.throwIfAborted();
      showSummary(summary);
      if (isByUser) reveal(part('tensor-head'));
      return '';
    });
  });
}

/** Drops what is under way, whose worker is about to end. */
export function forgetTensors(): void {
  status.cancel();
  part('contents').hidden = true;
}
