// The list of list.html, from which one tensor is chosen.
import { byId, create, part } from '../shared/dom.js';
import { count, counted, showShape } from '../shared/format.js';

export interface Entry {
  name: string;
  dtype: string;
  shape: readonly number[];
  encoding?: string;
}

const MOST_ROWS = 1000;
const NATURAL_ORDER = new Intl.Collator('en', { numeric: true });

export const nameOf = ({ name }: Entry): string => name || '(no name)';

/** Lists entries in natural order, and chooses the first. `choose` hears an entry's place among those given. */
export function showList(entries: Entry[], choose: (index: number, isByUser: boolean) => void): void {
  const filter = byId('filter', HTMLInputElement);
  const sorted = [...entries.entries()].sort(([, a], [, b]) => NATURAL_ORDER.compare(a.name, b.name));
  let chosen = sorted[0]?.[0];

  function rowOf([index, entry]: [number, Entry]): HTMLElement {
    const button = Object.assign(create('input', ''), { type: 'radio', name: 'tensor', checked: index === chosen });
    button.addEventListener('change', () => {
      choose((chosen = index), true);
    });
    const kind = create('span', 'note', `${entry.encoding ?? entry.dtype} ${showShape(entry.shape)}`);
    return create('label', '', button, create('span', 'name', nameOf(entry)), kind);
  }

  function showRows(): void {
    const wanted = filter.value.trim().toLowerCase();
    const found = sorted.filter(([, { name }]) => name.toLowerCase().includes(wanted));
    part('tensors').replaceChildren(...found.slice(0, MOST_ROWS).map(rowOf));
    const more = found.length > MOST_ROWS ? `, of which the first ${count(MOST_ROWS)} are listed` : '';
    part('listed').textContent =
      `${wanted ? `${count(found.length)} of ` : ''}${counted(entries.length, 'tensor')}${more}`;
  }

  filter.oninput = showRows;
  filter.value = '';
  showRows();
  if (chosen !== undefined) choose(chosen, false);
}
