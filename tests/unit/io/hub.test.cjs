const flattensor = require('flattensor');
const llm = require('flattensor/llm');
const onnx = require('flattensor/onnx');

const { usage } = require('../../support/checks/expect.cjs');
const { testHubLoads, useHubModels, wordFrom } = require('../../support/files/hub-loads.cjs');

async function readWithoutLeak(...args) {
  const before = usage();
  const word = await wordFrom({ flattensor, llm, onnx }, ...args);
  expect(usage()).toEqual(before);
  return word;
}

testHubLoads(useHubModels(() => readWithoutLeak));
