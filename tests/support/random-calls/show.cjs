const { inspect } = require('node:util');

const { Tensor } = require('flattensor');

function show(value) {
  if (Array.isArray(value)) return `[${value.map(show).join(', ')}]`;
  if (Object.getPrototypeOf(value ?? 0) === Tensor.prototype) {
    try {
      return `${value.dtype}[${value.shape}]/[${value.strides}]${value.requiresGrad ? ' with grad' : ''}`;
    } catch {
      return 'a disposed or false tensor';
    }
  }
  if (Object.getPrototypeOf(value ?? 0) !== Object.prototype)
    return inspect(value, { breakLength: Infinity, depth: 0, maxArrayLength: 8 });
  return `{${Object.entries(value).map(([key, member]) => `${key}: ${show(member)}`)}}`;
}

const showCall = (name, args) => `${name}(${args.map(show).join(', ')})`;

module.exports = { showCall };
