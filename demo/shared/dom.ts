/** The element with this id, which must be of this type. */
export function byId<T extends Element>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`The page has no ${type.name} called ${id}.`);
  return element;
}

/** A new element. A string becomes a text node, so it is never read as markup. */
export function create(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

export function contextOf(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const context = canvas.getContext('2d', { willReadFrequently: true });
  if (!context) throw new Error('This browser cannot draw on a canvas.');
  return context;
}

/** Calls `receive` with the files that are chosen in `input`, or dropped anywhere on the page. */
export function onFiles(input: HTMLInputElement, receive: (files: [File, ...File[]]) => void): void {
  const highlight = (isOn: boolean) => input.closest('.card')?.classList.toggle('dropping', isOn);
  const deliver = ([first, ...rest]: Iterable<File>) => {
    if (first) receive([first, ...rest]);
  };
  input.addEventListener('change', () => {
    deliver(input.files ?? []);
  });
  addEventListener('dragleave', () => highlight(false));
  for (const type of ['dragover', 'drop'] as const) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      highlight(type === 'dragover');
      if (type === 'drop') deliver(event.dataTransfer.files);
    });
  }
}

export function onSubmit(form: HTMLFormElement, submit: () => void): void {
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    submit();
  });
}
