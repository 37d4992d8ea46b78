// The JavaScript of docs/porting.md against its Python, on the same weights.
const { execFileSync } = require('node:child_process');
const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const { expectClose } = require('../../support/checks/expect.cjs');
const { useFolders } = require('../../support/files/files.cjs');
const { root } = require('../../support/project/typescript.cjs');
const { SET_UP_TIMEOUT, torchPython } = require('../torch.cjs');

const guide = readFileSync(join(root, 'docs', 'porting.md'), 'utf8');
const codeIn = (language) =>
  Array.from(guide.matchAll(new RegExp(`^\`{3}${language}\n(.*?)^\`{3}`, 'gms')), ([, block]) => block).join('');
const jsonFrom = (program, args, input) => JSON.parse(execFileSync(program, args, { cwd: root, input }));

const newFolder = useFolders();

test(
  "the porting guide's block gives what its PyTorch original gives",
  () => {
    const weights = JSON.stringify(join(newFolder(), 'block.safetensors'));
    const port = `${codeIn('js')}
(await import('node:fs')).writeFileSync(${weights}, source);
console.log(JSON.stringify({ ids: ids.toArray(), output: expected.flatten().toArray() }));`;
    const { ids, output } = jsonFrom(process.execPath, ['--input-type=module'], port);
    const original = `import torch, torch.nn as nn, torch.nn.functional as F, safetensors.torch
${codeIn('python')}
block = Block()
safetensors.torch.load_model(block, ${weights})
print(block(torch.tensor(${JSON.stringify(ids)})).flatten().tolist())`;
    expectClose(output, jsonFrom(torchPython(), ['-'], original), { rtol: 0, atol: 1e-4 });
  },
  SET_UP_TIMEOUT,
);
