// Every rewrite. Those for one operator are tried in this order.
import type { Rewrites } from '../editor.js';
import { ACTIVATION_REWRITES } from './activations.js';
import { ATTENTION_REWRITES } from './attention.js';
import { BLOCK_WEIGHT_REWRITES } from './block-weights.js';
import { INTEGER_LAYER_REWRITES } from './integer-layers.js';
import { LATE_DEQUANTIZATION } from './late-dequantization.js';
import { LAYER_REWRITES } from './layers.js';
import { LSTM_CELL_REWRITES } from './lstm-cell.js';
import { NORM_REWRITES } from './norms.js';
import { QDQ_REWRITES } from './qdq.js';
import { SIMPLIFICATIONS } from './simplify.js';

export const REWRITES: Rewrites = [
  ...SIMPLIFICATIONS,
  ...LATE_DEQUANTIZATION,
  ...QDQ_REWRITES,
  ...ACTIVATION_REWRITES,
  ...NORM_REWRITES,
  ...ATTENTION_REWRITES,
  ...LSTM_CELL_REWRITES,
  ...BLOCK_WEIGHT_REWRITES,
  ...LAYER_REWRITES,
  ...INTEGER_LAYER_REWRITES,
];
