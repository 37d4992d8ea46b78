// CNTK's protobuf messages. Each function but `dictionary` makes a DictionaryValue.
const { bytes } = require('./foreign-files.cjs');

const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);
const number = (field, value) => bytes(varint(field * 8), varint(value));
const nested = (field, ...parts) => bytes(varint(field * 8 + 2), varint(bytes(parts).length), parts);

const dictionary = (record) =>
  bytes(
    number(1, 2),
    Object.entries(record).map(([key, value]) => nested(2, nested(1, key), nested(2, value))),
  );

const flag = (value) => bytes(number(2, 1), number(3, Number(value)));
const text = (value) => bytes(number(2, 6), nested(8, value));
const vector = (items) =>
  bytes(
    number(2, 9),
    nested(
      11,
      items.map((item) => nested(1, item)),
    ),
  );
const inner = (record) => bytes(number(2, 10), nested(12, dictionary(record)));

/** `sizes` are CNTK's, with the fastest first. */
function array(sizes, values, { dataType = 1, field = 4, storage = 0 } = {}) {
  const data = values ? nested(field, nested(1, values)) : [];
  return bytes(
    number(2, 11),
    nested(13, number(1, dataType), number(2, storage), nested(3, nested(1, sizes.map(varint))), data),
  );
}

/** Each variable is [uid, name, needsGradient, value]. */
function model(variables, others = {}) {
  const describe = ([uid, name, needsGradient, value]) =>
    inner({
      ...(value && { value }),
      uid: text(uid),
      ...(name && { name: text(name) }),
      needs_gradient: flag(needsGradient),
    });
  return dictionary({ inputs: vector(variables.map(describe)), ...others, type: text('CompositeFunction') });
}

module.exports = { array, dictionary, flag, inner, model, nested, number, text, varint, vector };
