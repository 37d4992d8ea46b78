const { mkdirSync, rmSync } = require('node:fs');
const { join } = require('node:path');

const { fillFolder } = require('../support/files/folders.cjs');
const { expectGuideToRun } = require('../support/project/guides.cjs');
const { root } = require('../support/project/typescript.cjs');
const { smolFolder, smolGguf } = require('./support.cjs');

test('the code in llm.md runs, and gives each value that follows a "// =>"', () => {
  const folder = join(root, 'build', 'llm-guide');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  fillFolder(folder, { 'SmolLM2-135M-Instruct-Q8_0.gguf': smolGguf('Q8_0'), 'SmolLM2-135M-Instruct': smolFolder() });
  expectGuideToRun('llm.md', folder);
});
