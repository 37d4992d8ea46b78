const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const { LEFT_OUT } = require('../../support/random-calls/callees.cjs');
const { MAX_BYTES_LOST, reportOf } = require('../../support/random-calls/report.cjs');

/** It comes from the types, so it also has the classes that no entry exports as a value. */
const API = readFileSync(join(__dirname, '../../package/api-report.txt'), 'utf8');

/** The functions and methods of the public API, named as callees are. */
function declaredCallees() {
  const names = new Set();
  let [prefix, owner] = [];
  for (const line of API.slice(0, API.indexOf('// Used above')).split('\n')) {
    const entry = /^\/\/ flattensor\/?(\w*)$/.exec(line)?.[1];
    if (entry !== undefined) prefix = entry && `${entry}.`;
    if (/^\S/.test(line)) owner = /^class (\w+)/.exec(line)?.[1];
    const name = owner ? /^ {4}(?:static )?(\w+)[<(]/.exec(line)?.[1] : /^function (\w+)/.exec(line)?.[1];
    if (name && name !== 'constructor' && !LEFT_OUT.includes(owner ?? name))
      names.add(prefix + (owner ? `${owner}.${name}` : name));
  }
  return [...names];
}

const MOST_STARTS = 60;
let report;
beforeAll(() => void (report = reportOf('starve', 1, MOST_STARTS)));

test('a call whose allocations fail in turn says so, leaks nothing, and then gives its usual result', () => {
  expect(report.findings).toEqual([]);
  expect(report.bytesLost).toBeLessThan(MAX_BYTES_LOST);
});

test('every public function and method is called, with arguments that work', () => {
  const declared = declaredCallees();
  expect(declared).toEqual(expect.arrayContaining(['fuse', 'fft.rfft', 'llm.LanguageModel.generate']));
  expect(declared.filter((name) => !report.callees.includes(name))).toEqual([]);
  // Give each of these a start, in tests/support/random-calls.
  expect(report.withoutArguments).toEqual([]);
});

test('every format is loaded', () => {
  const formats = /^type FormatName = (.*)/m.exec(API)[1].match(/\w+/g);
  expect(report.formats.toSorted()).toEqual(formats.toSorted());
});

test('each entry that can run here meets a shortage', () => {
  const entriesOf = (names) => [...new Set(names.map((name) => /^([a-z]+)\./.exec(name)?.[1] ?? 'main'))].sort();
  const all = entriesOf(report.callees).filter((entry) => entry !== 'webgpu');
  expect(entriesOf(Object.keys(report.shortages))).toEqual(all);
});
