// Messages captured from graphpipe-go, in the folder that FLATTENSOR_EXTRA_FIXTURES names.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const { createHandler, GraphPipeClient } = require('flattensor/graphpipe');

const { expectRejection } = require('../../support/files/files.cjs');

const folder = process.env.FLATTENSOR_EXTRA_FIXTURES;
const manifest = folder ? JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8')) : [];
const URL = 'http://127.0.0.1/';

const describeTensor = (x) => ({ dtype: x.dtype, shape: x.shape, values: [x.toArray()].flat(Infinity).map(String) });
const wantedOf = ({ tensors }) =>
  tensors.map(({ dtype, shape, values }) => ({ dtype, shape, values: values.map(String) }));
const answering = (body, status) => new GraphPipeClient(URL, { fetch: async () => new Response(body, { status }) });

const CHECKS = {
  async 'graphpipe-request'(body, fixture) {
    let heard = { kind: 'metadata' };
    const infer = (inputs, { config, inputNames, outputNames }) => {
      heard = { kind: 'infer', config, inputNames, outputNames, tensors: inputs.map(describeTensor) };
      return [];
    };
    const response = await createHandler({ infer })(new Request(URL, { method: 'POST', body }));
    expect([response.status, heard.tensors ?? []]).toEqual([200, wantedOf(fixture)]);
    expect(heard).toMatchObject(fixture.request);
  },
  async 'graphpipe-response'(body, fixture) {
    const infer = () => answering(body, fixture.httpStatus).infer([]);
    if (!fixture.refuse) return expect((await infer()).map(describeTensor)).toEqual(wantedOf(fixture));
    const texts = fixture.errors?.map(({ message }) => message) ?? [fixture.errorText.trim()];
    await expectRejection(infer, 'REMOTE', texts.join('.*'));
  },
  async 'graphpipe-metadata'(body, { file, metadata }) {
    if (!file.endsWith('.json')) return expect(await answering(body).metadata()).toEqual(metadata);
    const response = await createHandler({ metadata, infer: () => [] })(new Request(URL));
    expect(await response.json()).toEqual(JSON.parse(body));
  },
};

(folder ? describe : describe.skip)('messages in FLATTENSOR_EXTRA_FIXTURES', () => {
  const fixtures = manifest.filter(({ format }) => /^graphpipe-(?!tensor)/.test(format));
  test('are listed', () => expect(fixtures.length).toBeGreaterThan(0));
  for (const fixture of fixtures)
    test(fixture.file, () => CHECKS[fixture.format](readFileSync(join(folder, fixture.file)), fixture));
});
