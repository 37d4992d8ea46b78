// Tensors for the Open Inference Protocol.
const { tensor, tidy } = require('flattensor');

const { bitsOf, DTYPES_OF, mapValues, sampleTensor } = require('../files/foreign-tensors.cjs');

const DTYPES = [...DTYPES_OF.graphpipe, 'bool', 'bfloat16'];

/** Values that JSON.parse or JSON.stringify would change, and others at the ends of their ranges. */
const EXTREMES = {
  int64: [-(2n ** 63n), 2n ** 63n - 1n, 2n ** 53n + 1n, -(2n ** 53n) - 1n],
  uint64: [2n ** 64n - 1n, 2n ** 63n + 1n, 0n],
  float16: [-0, 2 ** -24, 65504],
  float32: [-0, 2 ** -149, 3.4028234663852886e38, 0.1, 1e20],
  float64: [-0, Number.MIN_VALUE, Number.MAX_VALUE, 0.1, 1e20, 2 ** 53 + 2],
  string: ['"]}', '\\', '\n\t\x7f', '\u2028', '12345678901234567890', 'NaN', '"data":[1]'],
};

/** A row of each dtype, by its name, with the extremes among its values. */
const sampleRows = (dtypes) =>
  tidy(() =>
    Object.fromEntries(
      dtypes.map((dtype) => [
        dtype,
        tensor([[...sampleTensor(dtype, [9]).toArray(), ...(EXTREMES[dtype] ?? [])]], { dtype }),
      ]),
    ),
  );

/** Runs a remote model on the inputs that `make` gives, and returns what `describe` makes of each output. */
async function runWith(model, make, options, describe = (x) => x.toArray()) {
  let reply;
  // The inputs are gone before the request is sent.
  tidy(() => void (reply = model.run(make(), options)));
  return mapValues(await reply, (output) => {
    const described = describe(output);
    output.dispose();
    return described;
  });
}

const bitsOfAll = (make) => tidy(() => mapValues(make(), bitsOf));

/** A message of the binary extension, as the options of a Request or a Response. */
function binaryMessage(fields, ...parts) {
  const json = Buffer.from(JSON.stringify(fields));
  const body = Buffer.concat([json, ...parts.map((part) => Buffer.from(part.buffer ?? part))]);
  return { body, headers: { 'inference-header-content-length': String(json.length) } };
}

/** The opposite, for a Request or a Response. */
async function splitMessage(message) {
  const bytes = Buffer.from(await message.arrayBuffer());
  const length = Number(message.headers.get('inference-header-content-length') ?? bytes.length);
  return { fields: JSON.parse(bytes.subarray(0, length)), rest: [...bytes.subarray(length)] };
}

const ECHO = { inputs: [], outputs: [], run: (inputs) => inputs };

module.exports = { binaryMessage, bitsOfAll, DTYPES, ECHO, runWith, sampleRows, splitMessage };
