const { pathToFileURL } = require('node:url');

const { useApp } = require('../support/project/installed.cjs');
const { expectReadmeExampleToRun } = require('../support/project/readme.cjs');
const { root } = require('../support/project/typescript.cjs');

// npm clones the last commit and builds it from nothing.
const app = useApp({ from: `git+${pathToFileURL(root).href}`, timeout: 1_800_000 });

test("installed from a git URL, the README's first example runs", () => expectReadmeExampleToRun(app));
