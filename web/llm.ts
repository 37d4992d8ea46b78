/**
 * Runs language models, from a GGUF file or a Hub folder.
 * @module flattensor/llm
 */
export type { GenerateOptions, Piece } from './llm/generation.js';
export { loadLanguageModel, type LanguageModelOptions } from './llm/load.js';
export type { LanguageModel, Prompt } from './llm/model.js';
export type { SamplingOptions } from './llm/sampling.js';
export type { Message } from './llm/text/template.js';
