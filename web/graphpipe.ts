/**
 * Calls and serves models over GraphPipe, a protocol of FlatBuffers on HTTP.
 * @module flattensor/graphpipe
 */
import './tensor/tensor.js';

export { GraphPipeClient, type InferOptions } from './graphpipe/client.js';
export { createHandler, type HandlerOptions, type InferContext } from './graphpipe/handler.js';
export type { ModelMetadata, ModelMetadataInit, PortMetadata, Tensors } from './graphpipe/metadata.js';
export type { ClientOptions } from './http/calling.js';
export { toNodeListener, type NodeRequest, type NodeResponse } from './http/node-listener.js';
export type { Handler, ServingOptions } from './http/serving.js';
