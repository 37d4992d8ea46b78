const { LAYER_CASES } = require('../../support/onnx/layer-cases.cjs');
const { testAgainstNative } = require('./native.cjs');

testAgainstNative(LAYER_CASES);
