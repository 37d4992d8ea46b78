// A decoder, as llama.cpp's keys and names describe it.
import { refuse } from '../../io/format.js';
import { isList } from '../../options.js';
import { FAMILIES, GEMMA_LOCAL_BASE, GEMMA_PERIOD, readLayers, type Design, type Reach } from '../design.js';
import { yarn, yarnGain, type Rotation } from '../rotation.js';
import {
  COUNT,
  either,
  FLAG,
  INDEX,
  lacks,
  listOf,
  MAGNITUDE,
  POSITIVE,
  rowOf,
  TEXT,
  type Settings,
} from '../settings.js';
import type { Layout, Norm, Projection } from '../weights.js';

type Architecture = keyof typeof FAMILIES;

const PARTS: Record<Projection | Norm, string> = {
  attentionNorm: 'attn_norm',
  query: 'attn_q',
  key: 'attn_k',
  value: 'attn_v',
  queryNorm: 'attn_q_norm',
  keyNorm: 'attn_k_norm',
  mixer: 'attn_output',
  mixedNorm: 'post_attention_norm',
  hiddenNorm: 'ffn_norm',
  gate: 'ffn_gate',
  up: 'ffn_up',
  down: 'ffn_down',
  downNorm: 'post_ffw_norm',
};

/** No key says that Gemma 3 27B scales its scores in another way. llama.cpp knows it by its number of layers. */
const GEMMA_27B_LAYERS = 62;

export function layoutOf(names: ReadonlySet<string>): Layout {
  const ifPresent = (name: string) => (names.has(name) ? name : undefined);
  return {
    table: 'token_embd.weight',
    norm: 'output_norm.weight',
    head: ifPresent('output.weight'),
    divisors: ifPresent('rope_freqs.weight'),
    partOf: (layer, part) => `blk.${String(layer)}.${PARTS[part]}`,
    hasBias: (name) => names.has(name),
  };
}

function rotationOf(settings: Settings, context: number): Rotation {
  const base = settings.find('rope.freq_base', POSITIVE) ?? 10_000;
  // A factor of 0 means none.
  const factor =
    [settings.find('rope.scaling.factor', MAGNITUDE), settings.find('rope.scale_linear', MAGNITUDE)].find(Boolean) ?? 1;
  const gain = settings.find('rope.scaling.attn_factor', POSITIVE) ?? 1;
  const original = settings.find('rope.scaling.original_context_length', COUNT) ?? context;
  const scalings = {
    none: () => ({ base, gain }),
    linear: () => ({ base, factor, gain }),
    yarn() {
      settings.allow('rope.scaling.yarn_ext_factor', 1);
      const few = settings.find('rope.scaling.yarn_beta_slow', POSITIVE) ?? 1;
      const many = settings.find('rope.scaling.yarn_beta_fast', POSITIVE) ?? 32;
      const ownGain = settings.find('rope.scaling.yarn_attn_factor', POSITIVE) ?? yarnGain(factor);
      return yarn({ base, factor, context: original, turns: [few, many] }, gain * ownGain);
    },
  };
  return rowOf<() => Rotation>(scalings, 'the RoPE scaling', settings.find('rope.scaling.type', TEXT) ?? 'linear')();
}

function reachesOf(architecture: Architecture, settings: Settings, context: number): Reach[] {
  const layers = readLayers(settings, 'block_count');
  const global = { window: Infinity, rotation: rotationOf(settings, context) };
  const isGemma = architecture === 'gemma3';
  const localRotation = isGemma
    ? { base: settings.find('rope.freq_base_swa', POSITIVE) ?? GEMMA_LOCAL_BASE }
    : undefined;
  // A period, or for each layer whether it has the window. With a period of 0 they all have.
  const pattern =
    settings.find('attention.sliding_window_pattern', either(INDEX, listOf(FLAG))) ??
    (isGemma ? GEMMA_PERIOD : architecture === 'llama' ? 0 : undefined);
  const window = pattern === undefined ? undefined : settings.find('attention.sliding_window', INDEX);
  if (pattern === undefined || !window) return layers.map(() => global);
  if (typeof pattern !== 'number' && pattern.length !== layers.length)
    refuse('FORMAT', 'its pattern of sliding windows does not have one entry for each layer');
  const local = { window, rotation: localRotation ?? global.rotation };
  const isLocal = (index: number) => (typeof pattern === 'number' ? (index + 1) % pattern !== 0 : pattern[index]);
  return layers.map((index) => (isLocal(index) ? local : global));
}

export function designOf(architecture: Architecture, settings: Settings): Design {
  for (const key of ['feed_forward_length', 'attention.head_count', 'attention.head_count_kv']) {
    if (isList(settings.find(key, either(COUNT, listOf(INDEX))))) lacks(`a ${key} for each layer`);
  }
  const width = settings.get('embedding_length', COUNT);
  const heads = settings.get('attention.head_count', COUNT);
  const depth = settings.find('attention.key_length', COUNT) ?? width / heads;
  const context = settings.get('context_length', COUNT);
  const layers = reachesOf(architecture, settings, context);
  const scale = settings.find('attention.scale', POSITIVE);
  const is27B = architecture === 'gemma3' && layers.length === GEMMA_27B_LAYERS;
  const design = {
    ...FAMILIES[architecture],
    width,
    innerWidth: settings.get('feed_forward_length', COUNT),
    heads,
    keyHeads: settings.find('attention.head_count_kv', COUNT) ?? heads,
    depth,
    context,
    eps: settings.get('attention.layer_norm_rms_epsilon', MAGNITUDE),
    scoreDivisor: scale === undefined ? (is27B ? width / heads : depth) : scale ** -2,
    logitCap: architecture === 'gemma3' ? settings.find('final_logit_softcapping', MAGNITUDE) : undefined,
    // The converter has shuffled the rows of Llama's queries and keys to suit this.
    isInterleaved: architecture === 'llama',
    layers,
  };
  settings.allow('attention.value_length', depth);
  settings.allow('rope.dimension_count', depth);
  settings.allow('attention.causal', true);
  settings.skip('vocab_size', 'rope.scaling.finetuned');
  settings.refuseUnread();
  return design;
}
