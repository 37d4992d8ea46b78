// The parser of the Open Inference Protocol's messages, through a handler that sends back what it has read.
const fc = require('fast-check');
const { createHandler } = require('flattensor/remote');

const { usage } = require('../../support/checks/expect.cjs');
const { check } = require('../../support/checks/fuzzing.cjs');
const { binaryMessage, ECHO } = require('../../support/remote/samples.cjs');

const handler = createHandler({ m: ECHO });
const post = (init) => handler(new Request('http://127.0.0.1/v2/models/m/infer', { method: 'POST', ...init }));

const INPUTS = [
  {
    name: 'a',
    datatype: 'FP64',
    shape: [2, 2],
    data: [
      [1.5, -2e-7],
      [30, 4],
    ],
  },
  { name: 'b', datatype: 'BYTES', shape: [2], data: ['x"]', '\\é'] },
  { name: 'c', datatype: 'INT16', shape: [1], data: [-300] },
];
const IN_BYTES = [
  { name: 'd', datatype: 'BYTES', shape: [2], parameters: { binary_data_size: 9 } },
  { name: 'e', datatype: 'UINT16', shape: [1, 1], parameters: { binary_data_size: 2 } },
];

const edits = fc.array(
  fc.tuple(fc.nat(), fc.nat(2), fc.oneof(fc.constantFrom(...Buffer.from('[]{}",:\\-.e019 ')), fc.nat(255))),
  { minLength: 1, maxLength: 3 },
);

/** Each edit inserts, replaces or drops a byte. */
function edited(bytes, changes) {
  const result = [...bytes];
  for (const [place, kind, byte] of changes)
    result.splice(place % result.length, kind ? 1 : 0, ...(kind < 2 ? [byte] : []));
  return Buffer.from(result);
}

test('whatever JSON a tensor is among, and however that is indented, it is read as JSON.parse reads it', () => {
  const lists = fc.oneof(
    fc.tuple(fc.constant('FP64'), fc.array(fc.double({ noNaN: true, noDefaultInfinity: true }))),
    fc.tuple(fc.constant('BYTES'), fc.array(fc.string({ unit: 'binary' }))),
  );
  return check(lists, fc.jsonValue({ maxDepth: 5 }), fc.nat(4), async ([datatype, data], extra, indent) => {
    const input = { name: 'x', shape: [data.length], datatype, data };
    const body = JSON.stringify({ extra, inputs: [{ extra, ...input }] }, undefined, indent);
    expect((await (await post({ body })).json()).outputs).toEqual([JSON.parse(JSON.stringify(input))]);
  });
});

test('damaged JSON is refused, or read as JSON.parse reads it', () =>
  check(edits, async (changes) => {
    const body = edited(Buffer.from(JSON.stringify({ inputs: INPUTS })), changes);
    const response = await post({ body });
    if (response.status === 400) return;
    const valuesOf = (tensors) =>
      Object.fromEntries(tensors.map(({ name, data }) => [name, [data].flat(9).map(String)]));
    const reply = (await response.text()).replaceAll(/(-?)Infinity/g, '$11e999');
    expect(valuesOf(JSON.parse(reply).outputs)).toEqual(valuesOf(JSON.parse(body).inputs));
  }));

test('a damaged binary message is answered or refused, and nothing leaks', () => {
  const { body, headers } = binaryMessage({ inputs: IN_BYTES }, [1, 0, 0, 0, 97, 0, 0, 0, 0, 1, 2]);
  return check(edits, fc.boolean(), async (changes, hasHeader) => {
    const before = usage();
    const { status } = await post({ body: edited(body, changes), headers: hasHeader ? headers : {} });
    expect([200, 400]).toContain(status);
    expect(usage()).toEqual(before);
  });
});
