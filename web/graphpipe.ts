/**
 * Calls and serves models over GraphPipe, a protocol of FlatBuffers on HTTP.
 * @module flattensor/graphpipe
 */
import './tensor/tensor.js';

export { GraphPipeClient, type ClientOptions, type InferOptions } from './graphpipe/client.js';
export { createHandler, type Handler, type HandlerOptions, type InferContext } from './graphpipe/handler.js';
export type { ModelMetadata, ModelMetadataInit, PortMetadata, Tensors } from './graphpipe/metadata.js';
export { toNodeListener, type NodeRequest, type NodeResponse } from './graphpipe/node-listener.js';
