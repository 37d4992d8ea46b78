import type { LoadOptions } from 'flattensor';

import { byId, contextOf, onFiles, onSubmit } from '../shared/dom.js';
import { showArea, showFacts } from '../shared/figures.js';
import { count } from '../shared/format.js';
import { coalesced, Remote } from '../shared/remote.js';
import { showFailure, showProgress, showStatus } from '../shared/status.js';
import type { Summary } from './summary.js';
import type { Api, Choice } from './worker.js';

type Entry = Awaited<ReturnType<Api['list']>>['tensors'][number];

const url = byId('url', HTMLInputElement);
const formats = byId('format', HTMLSelectElement);
const list = byId('tensors', HTMLSelectElement);
const part = (id: string) => byId(id, HTMLElement);
let worker: Remote<Api> | undefined;

const figure = (value: number) => String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(4)));
const shapeOf = ({ shape }: Entry) => `[${shape.join(', ')}]`;
const nameOf = ({ name }: Entry) => name || '(no name)';

function showFigures({ distribution: { histogram, min, max }, heatMap }: NonNullable<Summary['figures']>): void {
  const tallest = Math.max(...histogram);
  const corners = histogram.flatMap((size, bin) =>
    [bin, bin + 1].map((edge): [number, number] => [edge / histogram.length, size / tallest]),
  );
  showArea(byId('histogram', SVGPathElement), corners);
  part('low').textContent = figure(min);
  part('high').textContent = figure(max);

  const canvas = Object.assign(byId('heat-map', HTMLCanvasElement), { width: heatMap.columns, height: heatMap.rows });
  contextOf(canvas).putImageData(new ImageData(new Uint8ClampedArray(heatMap.colours), heatMap.columns), 0, 0);
  const sampling = heatMap.isSampled ? ' Evenly spaced values are shown.' : '';
  part('legend').textContent = `Blue is negative and orange is positive.${sampling}`;
}

function showTensor(entry: Entry, { strings, notFinite, figures }: Summary): void {
  const numbers = figures?.distribution;
  part('name').textContent = nameOf(entry);
  showFacts(part('statistics'), {
    dtype: entry.dtype,
    shape: shapeOf(entry),
    elements: count(entry.shape.reduce((product, size) => product * size, 1)),
    ...(numbers && {
      min: figure(numbers.min),
      max: figure(numbers.max),
      mean: figure(numbers.mean),
      deviation: figure(numbers.deviation),
    }),
    ...(notFinite ? { 'NaN or infinite': count(notFinite) } : {}),
  });
  part('strings').hidden = !strings;
  part('strings').textContent = strings?.join('\n') ?? '';
  part('figures').hidden = !figures;
  if (figures) showFigures(figures);
  part('tensor').hidden = false;
}

async function open(source: Choice['source']): Promise<void> {
  worker?.close();
  const remote = (worker = new Remote<Api>());
  part('contents').hidden = part('tensor').hidden = true;
  showProgress();
  const chosenFormat = (formats.value || undefined) as LoadOptions['format'];
  const { format, metadata, tensors, skipped = [] } = await remote.call('list', { source, format: chosenFormat });
  list.replaceChildren();
  for (const entry of tensors) list.add(new Option(`${nameOf(entry)} · ${entry.dtype} ${shapeOf(entry)}`));
  showFacts(part('skipped'), Object.fromEntries(skipped.map(({ name, reason }) => [name, `Skipped: ${reason}`])));
  part('skipped').hidden = skipped.length === 0;
  showFacts(part('metadata'), metadata);
  part('metadata').hidden = Object.keys(metadata).length === 0;
  part('contents').hidden = false;

  const showSelected = coalesced(async () => {
    const entry = tensors[list.selectedIndex];
    if (entry) showTensor(entry, await remote.call('describe', { source, format, name: entry.name }, showProgress));
    const name = typeof source === 'string' ? source : source.name;
    showStatus(`${name}: ${format}, with ${count(tensors.length)} ${tensors.length === 1 ? 'tensor' : 'tensors'}.`);
  }, showFailure);
  list.onchange = showSelected;
  list.selectedIndex = 0;
  showSelected();
}

function tryToOpen(source: Choice['source']): void {
  formats.onchange = () => {
    tryToOpen(source);
  };
  open(source).catch((error: unknown) => {
    showFailure(error, 'The file did not open');
  });
}

onFiles(byId('file', HTMLInputElement), ([file]) => {
  tryToOpen(file);
});
onSubmit(byId('opening', HTMLFormElement), () => {
  tryToOpen(url.value);
});
url.value = new URL('../digits/digits.ften', location.href).href;
tryToOpen(url.value);
