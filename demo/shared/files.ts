// Files that the user chooses or drops.
import { byId, part } from './dom.js';

export type Files = [File, ...File[]];

/** As the loaders take the files that another one names. */
export const byName = (files: File[]): Record<string, File> =>
  Object.fromEntries(files.map((file) => [file.name, file]));

function deliver([first, ...rest]: Iterable<File>, receive: (files: Files) => void): void {
  if (first) receive([first, ...rest]);
}

export function onChosen(id: string, receive: (files: Files) => void): void {
  const input = byId(id, HTMLInputElement);
  input.addEventListener('change', () => {
    const files = [...(input.files ?? [])];
    // Choosing the file that an input already holds is no change, even if it has been edited since.
    input.value = '';
    deliver(files, receive);
  });
}

/** As `onChosen`, and also for files that are dropped anywhere on the page. */
export function onChosenOrDropped(id: string, receive: (files: Files) => void): void {
  onChosen(id, receive);
  const highlight = (isOn: boolean) => part(id).closest('.card')?.classList.toggle('dropping', isOn);
  addEventListener('dragleave', () => highlight(false));
  for (const type of ['dragover', 'drop'] as const) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      highlight(type === 'dragover');
      if (type === 'drop') deliver(event.dataTransfer.files, receive);
    });
  }
}
