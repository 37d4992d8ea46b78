// The protocol's routes.
import { describe, fail, quote } from '../errors.js';
import {
  handlerOf,
  Refusal,
  reply,
  SERVING_OPTIONS,
  type Handler,
  type Protocol,
  type ServingOptions,
} from '../http/serving.js';
import { checkOptions, isPlainObject } from '../options.js';
import { unescaped } from '../text.js';
import { infer } from './inference.js';
import { BINARY_EXTENSION, describeTensors, JSON_LENGTH_HEADER } from './protocol.js';
import { checkModel, type Served, type ServedModel } from './served.js';

const ROUTE =
  /\/v2(?:\/health\/(?<probe>live|ready)|\/models\/(?<name>[^/]+)(?:\/versions\/(?<version>[^/]+))?(?:\/(?<action>ready|infer))?)?\/?$/;

const json = (status: number, fields: object): Response =>
  reply(status, JSON.stringify(fields), { 'content-type': 'application/json' });

/** @internal */
export const OPEN_INFERENCE: Protocol = {
  refusal: (status, error) => json(status, { error }),
  exposedHeader: JSON_LENGTH_HEADER,
};

function find(models: ReadonlyMap<string, Served>, name: string, version: string | undefined): Served {
  const served = models.get(name);
  if (!served) throw new Refusal(404, `there is no model ${quote(name)}`);
  if (version !== undefined && version !== served.version)
    throw new Refusal(404, `the model ${quote(name)} has no version ${quote(version)}, but ${quote(served.version)}`);
  return served;
}

async function readiness(models: readonly Served[], fields: object): Promise<Response> {
  const answers = await Promise.all(models.map(async ({ model }) => (await model.ready?.()) ?? true));
  const ready = answers.every(Boolean);
  return json(ready ? 200 : 503, { ...fields, ready });
}

async function answer(models: ReadonlyMap<string, Served>, request: Request, maxBytes: number): Promise<Response> {
  const { pathname } = new URL(request.url);
  const route: Partial<Record<string, string>> | undefined = ROUTE.exec(pathname)?.groups;
  if (!route) throw new Refusal(404, `there is no route ${quote(pathname)}; a model is at /v2/models/NAME`);
  const { probe, name, version, action } = route;
  const allow = action === 'infer' ? 'POST' : 'GET, HEAD';
  if (!allow.includes(request.method)) throw new Refusal(405, `this route takes ${allow}`, { allow });

  if (probe) return probe === 'live' ? json(200, { live: true }) : readiness([...models.values()], {});
  if (name === undefined)
    return json(200, { name: 'flattensor', version: PACKAGE_VERSION, extensions: [BINARY_EXTENSION] });
  const served = find(models, unescaped(name), version && unescaped(version));
  if (action === 'infer') return infer(served, request, maxBytes);
  if (action === 'ready') return readiness([served], { name: served.name });
  return json(200, {
    name: served.name,
    versions: [served.version],
    platform: 'flattensor',
    inputs: describeTensors(served.inputs),
    outputs: describeTensors(served.outputs),
  });
}

/**
 * Serves models by name, at `/v2/models/NAME` under any prefix. For `node:http`, pass the result to
 * {@link toNodeListener}.
 */
export function createHandler(models: Readonly<Record<string, ServedModel>>, options?: ServingOptions): Handler {
  const op = 'createHandler';
  if (!isPlainObject(models)) fail('ARGUMENT', op, `needs an object of models by name, got ${describe(models)}`);
  const served = new Map(Object.entries(models).map(([name, model]) => [name, checkModel(op, name, model)]));
  return handlerOf(OPEN_INFERENCE, checkOptions(op, options, SERVING_OPTIONS), (request, maxBytes) =>
    answer(served, request, maxBytes),
  );
}
