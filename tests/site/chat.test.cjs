const {
  choose,
  describeSite,
  expectOnScreen,
  PHONE,
  textsOf,
  waitForStatus,
} = require('../support/browser/demo-site.cjs');
const { bigramModel, bytesOf, recitingModel } = require('../support/llm/models.cjs');
const { ggufOf, hubFiles } = require('../support/llm/sources.cjs');
const { folderWith, hubWith } = require('./stand-ins.cjs');

const REPLY = '<b>中🙂!';
const MODEL = recitingModel(bytesOf(REPLY));
const ENDLESS = bigramModel(() => ({ [bytesOf('a')[0]]: 0 }));
ENDLESS.config.max_position_embeddings = 2 ** 20;
const folder = folderWith({ ...hubFiles(MODEL), 'a/config.json': Buffer.from('{}') });

async function ask(page, message, ending = /a second/) {
  await page.fill('#message', message);
  await page.press('#message', 'Enter');
  await page.locator('#send').waitFor();
  await waitForStatus(page, ending, 'reply-status');
  return textsOf(page, '#turns li');
}

describeSite('the chat page', {}, (site) => {
  async function openWith(files, options) {
    const page = await site.open('chat/', options);
    await choose(page, '#model-files', files);
    await waitForStatus(page, /model is ready/);
    return page;
  }

  test("talks with SmolLM2's folder on the Hub, as text, on a phone's screen", async () => {
    const prepare = hubWith({ 'HuggingFaceTB/SmolLM2-135M-Instruct': hubFiles(MODEL) });
    const page = await site.open('chat/', { ...PHONE, prepare });
    expect(await ask(page, 'Early', /load a model first/)).toEqual([]);
    await page.click('#load');
    await waitForStatus(page, /model is ready/);
    await ask(page, '<i>One');
    expect(await ask(page, 'Two')).toEqual(['<i>One', REPLY, 'Two', REPLY]);
    await expectOnScreen(page, '#turns li:last-child', '#reply-status', '#message');
    await page.check('#int8');
    await waitForStatus(page, /model is ready/);
    expect(await ask(page, 'Three')).toHaveLength(6);
    await page.click('#restart');
    expect(await ask(page, 'Four')).toEqual(['Four', REPLY]);
  });

  test('takes a folder from the device, and says what one lacks', async () => {
    const page = await site.open('chat/');
    await choose(page, '#model-files', { 'config.json': '{}', 'model.safetensors': '' });
    await waitForStatus(page, /no tokenizer\.json/);
    await page.setInputFiles('#folder', folder);
    await waitForStatus(page, /model is ready/);
    expect(await ask(page, 'Hello')).toEqual(['Hello', REPLY]);
  });

  test('sends the earlier turns, and hands back a message that the context cannot hold', async () => {
    const page = await openWith({ 'tiny.gguf': ggufOf(MODEL) });
    const long = '?'.repeat(600);
    await ask(page, long);
    expect(await ask(page, long, /no reply.*1,?024/)).toEqual([long, REPLY]);
    expect(await page.inputValue('#message')).toBe(long);
  });

  test('says when a reply is cut off, and stops when told', async () => {
    const page = await openWith(hubFiles(ENDLESS));
    await page.fill('#tokens', '5');
    expect(await ask(page, 'Go', /5 tokens.*cut off/)).toEqual(['Go', 'aaaaa']);
    await page.fill('#tokens', '1000000');
    await page.fill('#message', 'Go on');
    await page.click('#send');
    await page.locator('#turns li:nth-child(4)', { hasText: 'aaa' }).waitFor();
    await page.click('#stop');
    await waitForStatus(page, /Stopped/, 'reply-status');
  });
});
