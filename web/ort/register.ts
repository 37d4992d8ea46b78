// flattensor/ort/register. transformers.js takes onnxruntime-node by `require`, which from now on gives flattensor/ort.
import Module from 'node:module';

// eslint-disable-next-line @typescript-eslint/unbound-method -- It is called on the same `this`.
const { require: load } = Module.prototype;

// Node has public hooks for `require` only from version 22.15.
Module.prototype.require = function (this: Module, id: string): unknown {
  return id === 'onnxruntime-node' ? load.call(module, './ort.cjs') : load.call(this, id);
};
