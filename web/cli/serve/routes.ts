// Both protocols on one port. Each thread of `flattensor serve` has these routes, over the model or a stand-in.
import type { DType } from '../../dtype.js';
import { quote } from '../../errors.js';
import { createHandler as createGraphPipeHandler, GRAPHPIPE, type HandlerOptions } from '../../graphpipe/handler.js';
import type { PortMetadata } from '../../graphpipe/metadata.js';
import { refuseRequest, reply, type Handler, type Protocol } from '../../http/serving.js';
import type { OnnxModel } from '../../onnx/model.js';
import { createHandler, OPEN_INFERENCE } from '../../remote/handler.js';
import { sizesOf } from '../../remote/protocol.js';
import { tidy } from '../../runtime/handle.js';
import { checkDeclared, type ValueInfo } from '../../tensor/declared.js';
import type { Tensor } from '../../tensor/tensor.js';

export interface Signature {
  readonly inputs: readonly ValueInfo[];
  readonly outputs: readonly ValueInfo[];
}

interface Model extends Signature, Pick<OnnxModel, 'run'> {
  ready?(): boolean;
}

const STAND_INS: Partial<Record<DType, DType>> = { bool: 'uint8', bfloat16: 'float32' };
/** The dtype in which GraphPipe carries one that it lacks. */
const carrierOf = (dtype: DType | undefined): DType | undefined => dtype && (STAND_INS[dtype] ?? dtype);

const pathOf = ({ url }: Request): string => new URL(url).pathname;
const isOpenInference = (request: Request): boolean => /\/v2(?:\/|$)/.test(pathOf(request));

export const EITHER_PROTOCOL: Protocol = {
  ...OPEN_INFERENCE,
  refusal: (status, message, request) =>
    (isOpenInference(request) ? OPEN_INFERENCE : GRAPHPIPE).refusal(status, message, request),
};

const portsOf = (infos: readonly ValueInfo[]): Partial<PortMetadata>[] =>
  infos.map(({ name, dtype, shape }) => ({ name, dtype: carrierOf(dtype), shape: sizesOf(shape) }));

function inferOverGraphPipe(model: Model): HandlerOptions['infer'] {
  return (given, { named, inputNames, outputNames }) =>
    tidy(() => {
      if (inputNames.length < given.length)
        refuseRequest(`it has ${String(given.length)} inputs, but the model takes ${String(model.inputs.length)}`);
      const inputs = { ...named };
      for (const info of model.inputs) {
        const [x, carrier] = [named[info.name], carrierOf(info.dtype)];
        if (!x) continue;
        checkDeclared({ ...info, dtype: carrier }, x);
        if (info.dtype !== carrier) inputs[info.name] = x.astype(info.dtype as DType);
      }
      const names = outputNames.length > 0 ? outputNames : model.outputs.map(({ name }) => name);
      const results = model.run<Tensor | null>(inputs, { outputs: outputNames.length > 0 ? names : undefined });
      return names.map((name) => {
        const y = results[name] ?? refuseRequest(`output ${quote(name)} is empty, which GraphPipe cannot say`);
        return STAND_INS[y.dtype] ? y.astype(carrierOf(y.dtype) as DType) : y;
      });
    });
}

export function routesFor(name: string, model: Model): Handler {
  // The thread that reads the bodies holds them to the limit.
  const options = { maxBytes: Infinity };
  const openInference = createHandler({ [name]: model }, options);
  const graphPipe = createGraphPipeHandler({
    ...options,
    metadata: { name, version: '1', inputs: portsOf(model.inputs), outputs: portsOf(model.outputs) },
    infer: inferOverGraphPipe(model),
  });
  return async (request) => {
    if (isOpenInference(request)) return openInference(request);
    // graphpipe-go's probes.
    const probe = /^\/control\/is_(alive|ready)$/.exec(pathOf(request))?.[1];
    if (!probe) return graphPipe(request);
    const isWell = probe === 'alive' || model.ready?.() !== false;
    return reply(isWell ? 200 : 503, isWell ? 'ok\n' : 'not ready\n', { 'content-type': 'text/plain' });
  };
}
