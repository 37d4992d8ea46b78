// The form of a model's inputs and outputs.
import type { ValueInfo } from 'flattensor/onnx';

import { create, part } from '../shared/dom.js';
import { showFacts } from '../shared/figures.js';
import { showShape } from '../shared/format.js';
import { RANDOM, type Settings, sizeNameOf } from './settings.js';

export interface InputForm {
  read(): Settings;
  /** Marks the inputs that come from a file. */
  supply(names: string[], file: string): void;
}

function kindOf({ dtype, shape, isSequence, isOptional }: ValueInfo): string {
  const words = [isOptional && 'optional', isSequence && 'sequence of', dtype ?? 'any dtype'];
  return [...words, shape ? showShape(shape) : 'of any shape'].filter(Boolean).join(' ');
}

function firstValueOf({ dtype = 'float32', isOptional }: ValueInfo): string {
  if (isOptional || dtype === 'string') return '';
  return dtype.includes('float') ? RANDOM : '1';
}

function addField(parent: string, title: string, settings: Record<string, string | boolean>): HTMLInputElement {
  const input = Object.assign(create('input', ''), settings);
  part(parent).append(create('label', 'field', create('span', '', title), input));
  return input;
}

export function showForm(inputs: readonly ValueInfo[], outputs: readonly ValueInfo[]): InputForm {
  for (const id of ['inputs', 'sizes']) part(id).replaceChildren();
  const sizeNames = inputs.flatMap((info) =>
    (info.shape ?? []).flatMap((size, axis) => (typeof size === 'string' ? [sizeNameOf(info, axis)] : [])),
  );
  const sizes = [...new Set(sizeNames)].map((name) => ({
    name,
    field: addField('sizes', name, { type: 'number', min: '0', value: '1', required: true }),
  }));
  const values = inputs.map((info) => ({
    info,
    field: addField('inputs', `${info.name}: ${kindOf(info)}`, { type: 'text', value: firstValueOf(info) }),
  }));
  part('sizes').hidden = sizes.length === 0;
  showFacts(part('outputs'), Object.fromEntries(outputs.map((info) => [info.name, kindOf(info)])));
  return {
    read: () => ({
      sizes: Object.fromEntries(sizes.map(({ name, field }) => [name, field.valueAsNumber])),
      values: values.map(({ field }) => field.value),
    }),
    supply(names, file) {
      for (const { info, field } of values) {
        if (field.disabled) field.value = firstValueOf(info);
        field.disabled = names.includes(info.name);
        if (field.disabled) field.value = `from ${file}`;
      }
    },
  };
}
