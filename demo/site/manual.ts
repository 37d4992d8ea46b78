// The manual: the README and all that it leads to, as pages. Each keeps its path in the project.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';

import hljs from 'highlight.js';
import { Marked, marked, type Token, type Tokens } from 'marked';
import { gfmHeadingId } from 'marked-gfm-heading-id';
import { markedHighlight } from 'marked-highlight';

import { projectRoot } from '../../scripts/lib/shell.js';
import { frame } from './frame.js';

const FIRST = 'README.md';
const IMAGE = /\.(svg|png)$/;
const ELSEWHERE = /^(\w+:|#)/;

const read = (file: string) => readFileSync(join(projectRoot, file), 'utf8');

function pageOf(file: string): string {
  if (IMAGE.test(file)) return file;
  return `${file.replace(/README\.md$/, 'index').replace(/\.md$/, '')}.html`;
}

const highlighting = markedHighlight(
  (code, language) => hljs.highlight(code, { language: hljs.getLanguage(language) ? language : 'text' }).value,
);

/** A source file that the manual links to is shown as one block of code. */
const asMarkdown = (file: string) =>
  file.endsWith('.md') ? read(file) : `# ${file}\n\n~~~~${posix.extname(file).slice(1)}\n${read(file)}~~~~`;

const isLink = (token: Token): token is Tokens.Link | Tokens.Image => token.type === 'link' || token.type === 'image';

/** The links of the README's last table. */
function readContents(): Tokens.Link[] {
  const links: Tokens.Link[] = [];
  const tables = marked.lexer(read(FIRST)).filter(({ type }) => type === 'table');
  void marked.walkTokens(tables.slice(-1), (token) => {
    if (token.type === 'link') links.push(token as Tokens.Link);
  });
  return links;
}

function render(file: string, contents: Tokens.Link[], follow: (file: string) => void): string {
  const folder = posix.dirname(file);
  const linkTo = (target: string) => posix.relative(folder, pageOf(target));
  const article = new Marked(gfmHeadingId(), highlighting, {
    walkTokens(token) {
      if (!isLink(token) || ELSEWHERE.test(token.href)) return;
      token.href = token.href.replace(/^[^#]+/, (path) => {
        follow(posix.join(folder, path));
        return linkTo(posix.join(folder, path));
      });
    },
  });
  const source = asMarkdown(file);
  const items = [{ href: FIRST, text: 'Overview' }, ...contents].map(
    ({ href, text }) => `<a href="${linkTo(href)}"${href === file ? ' aria-current="page"' : ''}>${text}</a>`,
  );
  const html = (article.parse(source) as string).replace(/<table>.*?<\/table>/gs, '<div class="scroller">$&</div>');
  return frame({
    root: `${posix.relative(posix.join('manual', folder), '.')}/`,
    section: 'manual',
    title: /^# (.*)/.exec(source)?.[1]?.replaceAll('`', '') ?? file,
    main: `<main class="manual"><a class="skip" href="#contents">Contents</a><article>${html}</article><nav id="contents" aria-label="Manual">${items.join('')}</nav></main>`,
    footer: 'MIT licence.',
  });
}

/** A link to a file that the project lacks is an error. */
export function writeManual(folder: string): void {
  const contents = readContents();
  const files = new Set([FIRST]);
  for (const file of files) {
    const path = join(folder, pageOf(file));
    mkdirSync(dirname(path), { recursive: true });
    if (IMAGE.test(file)) copyFileSync(join(projectRoot, file), path);
    else
      writeFileSync(
        path,
        render(file, contents, (target) => files.add(target)),
      );
  }
}
