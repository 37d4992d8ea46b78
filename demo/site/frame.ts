// The HTML that every page stands in. Links are relative, so that the site works under any path.
import { DEMOS, HOME, type Page } from './pages.js';

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 9 9' fill='%230f8b8d'%3E" +
  "%3Cpath d='M0 0h4v4H0zM5 0h4v4H5zM0 5h4v4H0z'/%3E%3C/svg%3E";

interface Frame {
  /** The way to the site's top folder. */
  root: string;
  /** The folder of the tab that is marked. */
  section: string;
  title: string;
  main: string;
  footer: string;
  script?: string;
}

/**
 * It shows at once if the script fails, and after a while if it stalls or never runs. Its style is its own, since the
 * style sheet may have failed too. The script removes it as it starts.
 */
const NOT_STARTED = `<style>#not-started{position:fixed;inset:auto 0 0;z-index:1;margin:0;padding:1rem;background:#b3261e;color:#fff;animation:wait 10s step-end}@keyframes wait{from{visibility:hidden}to{visibility:hidden}}</style>
<p id="not-started" role="alert">This page has not started: its script did not load. Check the connection and that JavaScript is on, and that the address ends with a slash. <a href="" style="color:inherit">Try again</a></p>`;

const scriptTag = (source: string) =>
  `<script type="module" src="${source}" onerror="document.getElementById('not-started').style.animation='none'"></script>`;

export function frame({ root, section, title, main, footer, script }: Frame): string {
  const link = (folder: string, name: string) =>
    `<a href="${root}${folder}/"${folder === section ? ' aria-current="page"' : ''}>${name}</a>`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · flattensor</title>
<link rel="icon" href="${ICON}">
<link rel="stylesheet" href="${root}style.css">
</head>
<body class="${section === 'manual' ? 'wide' : ''}">
<header>
<a class="brand" href="${root}"><img src="${ICON}" alt="">flattensor</a>
<nav class="demos" aria-label="Demos">${DEMOS.map(({ folder, tab }) => link(folder, tab)).join('')}</nav>
<nav aria-label="Documentation">${link('manual', 'Manual')}${link('reference', 'Reference')}</nav>
</header>
${main}
<footer>${footer}</footer>
${script ? NOT_STARTED + scriptTag(script) : ''}
</body>
</html>
`;
}

function tiles(): string {
  const cards = DEMOS.map(
    ({ folder, title, summary }) => `<a class="card" href="${folder}/"><h3>${title}</h3><p>${summary}</p></a>`,
  );
  return `<h2>Demos</h2><div class="tiles">${cards.join('')}</div>`;
}

/** The home page lies in the top folder, and each other in its own. */
export function framePage(page: Page, content: string): string {
  const { folder, title, summary, credit = '' } = page;
  const isHome = page === HOME;
  return frame({
    root: isHome ? './' : '../',
    section: folder,
    title,
    main: `<main><h1>${title}</h1><p class="summary">${summary}</p>${content}${isHome ? tiles() : ''}</main>`,
    footer: `Everything is computed on this device. ${credit}`,
    script: isHome ? 'home/page.js' : 'page.js',
  });
}

/** For a site at the top of its origin, since the address that was asked for may have any depth. */
export const NOT_FOUND = frame({
  root: '/',
  section: '',
  title: 'No such page',
  main: '<main><h1>No such page</h1><p>Nothing is at this address. <a href="/">Go to the first page.</a></p></main>',
  footer: '',
});
