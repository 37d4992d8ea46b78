// Every operator, by family.
import type { Operator, Operators } from '../node.js';
import { ACTIVATIONS, FUSED_ACTIVATIONS } from './activations.js';
import { ARITHMETIC } from './arithmetic.js';
import { ATTENTION, FUSED_ATTENTION } from './attention.js';
import { BIT_PACKING } from './bit-packing.js';
import { BLOCK_QUANTIZED, FUSED_BLOCK_QUANTIZED } from './block-quantized.js';
import { CONTRIB_ATTENTION } from './contrib-attention.js';
import { CONTROL_FLOW } from './control-flow.js';
import { CONVOLUTION, FUSED_CONVOLUTION } from './convolution.js';
import { CREATION } from './creation.js';
import { INDEXING } from './indexing.js';
import { FUSED_INTEGER_PRODUCTS, INTEGER_PRODUCTS } from './integer-products.js';
import { LINEAR_ATTENTION } from './linear-attention.js';
import { LOSSES } from './losses.js';
import { N_GRAMS } from './n-grams.js';
import { FUSED_NORMS, NORMS } from './norms.js';
import { POOLING } from './pooling.js';
import { FUSED_PRODUCTS, PRODUCTS } from './products.js';
import { QLINEAR } from './qlinear.js';
import { QUANTIZATION } from './quantization.js';
import { QUANTIZED_LSTM } from './quantized-lstm.js';
import { FUSED_RECURRENT, RECURRENT } from './recurrent.js';
import { REDUCTIONS } from './reductions.js';
import { RESIZING } from './resizing.js';
import { ROTARY } from './rotary.js';
import { SCATTERING } from './scattering.js';
import { SEQUENCES } from './sequences.js';
import { SHAPING } from './shaping.js';
import { SIGNALS } from './signals.js';
import { SPREADING } from './spreading.js';
import { STRINGS } from './strings.js';
import { VISION } from './vision.js';

const tableOf = (...families: Operators[]): ReadonlyMap<string, Operator> => new Map(families.flatMap(Object.entries));

/** What a model may name. */
export const OPERATORS = tableOf(
  ACTIVATIONS,
  ARITHMETIC,
  ATTENTION,
  BIT_PACKING,
  BLOCK_QUANTIZED,
  CONTRIB_ATTENTION,
  CONTROL_FLOW,
  CONVOLUTION,
  CREATION,
  INDEXING,
  INTEGER_PRODUCTS,
  LINEAR_ATTENTION,
  LOSSES,
  N_GRAMS,
  NORMS,
  POOLING,
  PRODUCTS,
  QLINEAR,
  QUANTIZATION,
  QUANTIZED_LSTM,
  RECURRENT,
  REDUCTIONS,
  RESIZING,
  ROTARY,
  SCATTERING,
  SEQUENCES,
  SHAPING,
  SIGNALS,
  SPREADING,
  STRINGS,
  VISION,
);

/** What only rewrites make. */
export const FUSED = tableOf(
  FUSED_ACTIVATIONS,
  FUSED_ATTENTION,
  FUSED_BLOCK_QUANTIZED,
  FUSED_CONVOLUTION,
  FUSED_INTEGER_PRODUCTS,
  FUSED_NORMS,
  FUSED_PRODUCTS,
  FUSED_RECURRENT,
);
