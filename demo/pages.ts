// The pages, and the frame that they all stand in.

export interface Page {
  /** Holds `page.html`, `page.ts` and perhaps `worker.ts`. */
  folder: string;
  tab: string;
  title: string;
  summary: string;
  credit: string;
}

const MNIST = 'The MNIST digits are by Yann LeCun, Corinna Cortes and Christopher J. C. Burges.';

export const PAGES: Page[] = [
  {
    folder: 'digits',
    tab: 'Digits',
    title: 'Draw a digit',
    summary: 'A two-layer network, fetched as one .ften file, reads your drawing as you make it.',
    credit: MNIST,
  },
  {
    folder: 'search',
    tab: 'Search',
    title: 'Search by meaning',
    summary: 'MiniLM finds the passages that answer a query, even when they share no word with it.',
    credit: 'all-MiniLM-L6-v2 is by Sentence Transformers, under Apache-2.0.',
  },
  {
    folder: 'photos',
    tab: 'Photos',
    title: 'Name a photo',
    summary: 'ResNet-18 picks the five likeliest of a thousand classes, for a photo or a live camera.',
    credit:
      'resnet18.a1_in1k is by Ross Wightman, and its class names are from microsoft/resnet-50, both under Apache-2.0.',
  },
  {
    folder: 'text',
    tab: 'Text',
    title: 'Continue a text',
    summary: 'distilgpt2 writes on from your prompt, one token at a time.',
    credit: 'distilgpt2 is by Hugging Face, under Apache-2.0. What it writes may be false or offensive.',
  },
  {
    folder: 'training',
    tab: 'Training',
    title: 'Train a network',
    summary: 'Watch a convolutional network learn digits, then try it and keep its weights.',
    credit: MNIST,
  },
  {
    folder: 'viewer',
    tab: 'Viewer',
    title: 'Look inside a file',
    summary: 'Open a tensor file and see the statistics, histogram and heat map of each tensor.',
    credit: '',
  },
];

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 9 9' fill='%230f8b8d'%3E" +
  "%3Cpath d='M0 0h4v4H0zM5 0h4v4H5zM0 5h4v4H0z'/%3E%3C/svg%3E";

/** A whole document. Links are relative, so that the site works under any path. The index has no folder. */
export function frame({ folder, title, summary, credit }: Omit<Page, 'tab'>, content: string): string {
  const root = folder ? '../' : './';
  const tabs = PAGES.map(
    (page) => `<a href="${root}${page.folder}/"${page.folder === folder ? ' aria-current="page"' : ''}>${page.tab}</a>`,
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · flattensor</title>
<link rel="icon" href="${ICON}">
<link rel="stylesheet" href="${root}style.css">
${folder ? '<script type="module" src="page.js"></script>' : ''}
</head>
<body>
<header><a class="brand" href="${root}"><img src="${ICON}" alt="">flattensor</a><nav aria-label="Demos">${tabs.join('')}</nav></header>
<main><h1>${title}</h1><p class="summary">${summary}</p>${content}</main>
<footer>Everything is computed on this device. ${credit}</footer>
</body>
</html>
`;
}

export function indexPage(): string {
  const cards = PAGES.map(
    ({ folder, title, summary }) => `<a class="card" href="${folder}/"><h2>${title}</h2><p>${summary}</p></a>`,
  );
  const summary = 'Each demo fetches tensors over HTTP and computes on them with WebAssembly SIMD.';
  return frame(
    { folder: '', title: 'Tensors for the web', summary, credit: '' },
    `<div class="tiles">${cards.join('')}</div>`,
  );
}
