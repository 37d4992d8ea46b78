const { describeSite, openModel, textsOf, waitForStatus } = require('../support/browser/demo-site.cjs');
const { requireTypeScript } = require('../support/project/typescript.cjs');

const { chat } = requireTypeScript('demo/models/catalog.ts').MODELS;
const { copyOf, download } = requireTypeScript('demo/models/node.ts');

const FILES = ['config.json', 'generation_config.json', 'tokenizer.json', 'tokenizer_config.json', 'model.safetensors'];

beforeAll(() => Promise.all(FILES.map((file) => download(chat.repository, file))));

describeSite('the chat page', { mounts: { '/model/': copyOf(chat.repository) } }, (site) => {
  test('answers a question that follows from the last one', async () => {
    const page = await openModel(site, 'chat', { isolated: true });
    await page.fill('#temperature', '0');
    await page.fill('#tokens', '12');
    for (const question of ['What is the capital of France?', 'And of Italy?']) {
      await page.fill('#message', question);
      await page.click('#send');
      await page.locator('#send').waitFor();
      await waitForStatus(page, /a second/, 'reply-status');
    }
    expect(await textsOf(page, '.assistant')).toEqual([expect.stringMatching(/Paris/), expect.stringMatching(/Rome/)]);
  });
});
