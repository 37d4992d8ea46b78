// The messages that describe: pairs of texts, versions of domains, and the types of inputs and outputs.
import { checkLimit } from '../limits.js';
import type { Declaration, DeclaredType } from './model.js';
import type { Message, Wire } from './wire.js';

const PAIR = { key: 1, value: 2 } as const;
const OPSET = { domain: 1, version: 2 } as const;
const VALUE_INFO = { name: 1, type: 2 } as const;
const TYPE_KINDS: Partial<Record<number, DeclaredType['kind']>> = {
  1: 'tensor',
  4: 'sequence',
  5: 'map',
  7: 'opaque',
  8: 'sparse tensor',
  9: 'optional',
};
const TENSOR_TYPE = { elementType: 1, shape: 2 } as const;
const SIZE = { value: 1, symbol: 2 } as const;
/** The only field of a shape, and of the type of a sequence or an optional. */
const ITEM = 1;

export const domainOf = (name: string): string => (name === 'ai.onnx' ? '' : name);

export function pairMessage(wire: Wire, use: (key: string, value: string) => void): Message {
  let [key, value] = ['', ''];
  return {
    take(field): undefined {
      if (field === PAIR.key) key = wire.text();
      if (field === PAIR.value) value = wire.text();
    },
    end() {
      use(key, value);
    },
  };
}

export function opsetMessage(wire: Wire, opsets: Map<string, number>): Message {
  let [domain, version] = ['', 0];
  return {
    take(field): undefined {
      if (field === OPSET.domain) domain = domainOf(wire.text());
      if (field === OPSET.version) version = wire.number();
    },
    end: () => opsets.set(domain, version),
  };
}

function sizeMessage(wire: Wire, shape: (number | string | null)[]): Message {
  checkLimit('axes', shape.push(null), 'an input or output');
  return {
    take(field): undefined {
      const size = field === SIZE.value ? wire.number() : field === SIZE.symbol ? wire.text() : undefined;
      // Some exporters write -1 or an empty name for a size that they do not know.
      if (size !== undefined) shape[shape.length - 1] = size === '' || Number(size) < 0 ? null : size;
    },
  };
}

function tensorTypeMessage(wire: Wire, use: (type: DeclaredType) => void): Message {
  let elementType = 0;
  let shape: (number | string | null)[] | undefined;
  return {
    take(field) {
      if (field === TENSOR_TYPE.elementType) elementType = wire.number();
      if (field !== TENSOR_TYPE.shape) return undefined;
      const sizes = (shape ??= []);
      return { take: (part) => (part === ITEM ? sizeMessage(wire, sizes) : undefined) };
    },
    end() {
      use({ kind: 'tensor', elementType, ...(shape && { shape }) });
    },
  };
}

export function typeMessage(wire: Wire, use: (type: DeclaredType) => void): Message {
  return {
    take(field) {
      const kind = TYPE_KINDS[field];
      if (kind === 'tensor') return tensorTypeMessage(wire, use);
      if (kind) use({ kind });
      if (kind !== 'sequence' && kind !== 'optional') return undefined;
      const useItem = (of: DeclaredType): void => {
        use({ kind, of });
      };
      return { take: (part) => (part === ITEM ? typeMessage(wire, useItem) : undefined) };
    },
  };
}

export function declarationMessage(wire: Wire, list: Declaration[]): Message {
  const declaration: { name: string; type?: DeclaredType } = { name: '' };
  list.push(declaration);
  return {
    take(field) {
      if (field === VALUE_INFO.name) declaration.name = wire.text();
      return field === VALUE_INFO.type ? typeMessage(wire, (type) => (declaration.type = type)) : undefined;
    },
  };
}
