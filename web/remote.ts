/**
 * Calls and serves models over the Open Inference Protocol, which Triton, KServe and MLServer speak.
 * @module flattensor/remote
 */
import './tensor/tensor.js';

export { toNodeListener, type NodeRequest, type NodeResponse } from './http/node-listener.js';
export type { Handler, ServingOptions } from './http/serving.js';
export { connect, type ConnectOptions } from './remote/connect.js';
export { createHandler } from './remote/handler.js';
export type { RemoteModel, RemoteRunOptions } from './remote/model.js';
export type { ServedModel } from './remote/served.js';
export type { ValueInfo } from './tensor/declared.js';
