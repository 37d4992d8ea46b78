// A decoder, as config.json and transformers' names describe it.
import { quote } from '../../errors.js';
import { refuse } from '../../io/format.js';
import type { Activation } from '../../nn/linear.js';
import { FAMILIES, GEMMA_LOCAL_BASE, GEMMA_PERIOD, readLayers, type Design, type Reach } from '../design.js';
import { llama3, yarn, yarnGain, type Rotation } from '../rotation.js';
import { COUNT, FLAG, INDEX, lacks, listOf, MAGNITUDE, POSITIVE, RECORD, rowOf, Settings, TEXT } from '../settings.js';
import type { Layout, Norm, Projection } from '../weights.js';
import type { Json } from './folder.js';

interface ModelType {
  readonly family: keyof typeof FAMILIES;
  /** The values that transformers gives to keys that are missing, where those differ by type. */
  readonly defaults: Json;
  /** Whether a layer has the sliding window, if `layer_types` does not say. A type without this has no window. */
  readonly slides?: (settings: Settings, layer: number) => boolean;
  readonly biased?: readonly Projection[];
}

const QWEN = {
  defaults: { max_position_embeddings: 32_768, sliding_window: 4096, use_sliding_window: false },
  slides: (settings: Settings, layer: number) => layer >= (settings.find('max_window_layers', INDEX) ?? 28),
};

const MODEL_TYPES: Record<string, ModelType> = {
  llama: { family: 'llama', defaults: { max_position_embeddings: 2048 } },
  mistral: {
    family: 'llama',
    defaults: { max_position_embeddings: 131_072, num_key_value_heads: 8, sliding_window: 4096 },
    slides: () => true,
  },
  qwen2: { ...QWEN, family: 'qwen2', biased: ['query', 'key', 'value'] },
  qwen3: { ...QWEN, family: 'qwen3', defaults: { ...QWEN.defaults, head_dim: 128 } },
  gemma3_text: {
    family: 'gemma3',
    defaults: {
      max_position_embeddings: 131_072,
      num_attention_heads: 8,
      num_key_value_heads: 4,
      head_dim: 256,
      query_pre_attn_scalar: 256,
      sliding_window: 4096,
      rope_theta: 1_000_000,
      tie_word_embeddings: true,
    },
    slides: (settings, layer) => (layer + 1) % (settings.find('sliding_window_pattern', COUNT) ?? GEMMA_PERIOD) !== 0,
  },
};

const ACTIVATIONS: Record<string, Activation> = {
  silu: 'silu',
  swish: 'silu',
  gelu: 'gelu',
  gelu_new: 'geluTanh',
  gelu_pytorch_tanh: 'geluTanh',
  relu: 'relu',
};

const PARTS: Record<Projection | Norm, string> = {
  attentionNorm: 'input_layernorm',
  query: 'self_attn.q_proj',
  key: 'self_attn.k_proj',
  value: 'self_attn.v_proj',
  queryNorm: 'self_attn.q_norm',
  keyNorm: 'self_attn.k_norm',
  mixer: 'self_attn.o_proj',
  mixedNorm: 'post_attention_layernorm',
  hiddenNorm: 'pre_feedforward_layernorm',
  gate: 'mlp.gate_proj',
  up: 'mlp.up_proj',
  down: 'mlp.down_proj',
  downNorm: 'post_feedforward_layernorm',
};

/** Any tool may leave a note in config.json, so an unknown key is refused only if it names a part of the arithmetic. */
const ARITHMETIC =
  /rope|rotary|alibi|expert|softcap|multiplier|scal(e|ing|ar)|clip|window|(attention_|dual_)chunk|quantiz|compression|bidirectional|per_layer|qk_\w*norm/;

/** `parameters` is a `rope_scaling`, or the `rope_parameters` of transformers 5, which also hold the base. */
function rotationOf(parameters: Json, usualBase: number, trained: number): Rotation {
  const settings = new Settings(parameters, 'rope_parameters.');
  const base = settings.find('rope_theta', POSITIVE) ?? usualBase;
  const context = settings.find('original_max_position_embeddings', COUNT) ?? trained;
  const get = (key: string) => settings.get(key, POSITIVE);
  const find = (key: string) => settings.find(key, POSITIVE);
  const scalings = {
    default: () => ({ base }),
    linear: () => ({ base, factor: get('factor') }),
    llama3: () =>
      llama3({ base, factor: get('factor'), context, turns: [get('low_freq_factor'), get('high_freq_factor')] }),
    yarn() {
      const factor = find('factor') ?? trained / context;
      const [weight, weightOfAll] = ['mscale', 'mscale_all_dim'].map((key) => settings.find(key, MAGNITUDE));
      const gain = weight && weightOfAll ? yarnGain(factor, weight) / yarnGain(factor, weightOfAll) : yarnGain(factor);
      const turns = [find('beta_slow') ?? 1, find('beta_fast') ?? 32] as const;
      return yarn({ base, factor, context, turns }, find('attention_factor') ?? gain, settings.find('truncate', FLAG));
    },
  };
  const oldType = settings.find('type', TEXT);
  const type = settings.find('rope_type', TEXT) ?? oldType ?? 'default';
  const rotation = rowOf<() => Rotation>(scalings, 'the RoPE scaling', type)();
  settings.allow('partial_rotary_factor', 1);
  settings.skip('finetuned');
  settings.refuseUnread();
  return rotation;
}

function reachesOf(settings: Settings, { family, slides }: ModelType, trained: number): Reach[] {
  const [scaling, parameters = {}] = ['rope_scaling', 'rope_parameters'].map((key) => settings.find(key, RECORD));
  const base = settings.find('rope_theta', POSITIVE) ?? 10_000;
  const original = settings.find('original_max_position_embeddings', COUNT);
  const global: { window: number; rotation: Rotation } = { window: Infinity, rotation: { base } };
  const isOn = settings.find('use_sliding_window', FLAG) ?? true;
  const local = { ...global, window: (isOn ? settings.find('sliding_window', COUNT) : undefined) ?? Infinity };
  if (family === 'gemma3') {
    const byType = new Settings(parameters, 'rope_parameters.');
    const localBase = settings.find('rope_local_base_freq', POSITIVE) ?? GEMMA_LOCAL_BASE;
    global.rotation = rotationOf({ ...byType.find('full_attention', RECORD), ...scaling }, base, trained);
    local.rotation = rotationOf(byType.find('sliding_attention', RECORD) ?? {}, localBase, trained);
    byType.refuseUnread();
  } else {
    const chosen = { ...(scaling ?? parameters), ...(original && { original_max_position_embeddings: original }) };
    global.rotation = local.rotation = rotationOf(chosen, base, trained);
  }

  if (!slides && local.window < trained) lacks('the setting "sliding_window", in this architecture,');
  const layers = readLayers(settings, 'num_hidden_layers');
  const types = settings.find('layer_types', listOf(TEXT));
  settings.skip('sliding_window', 'max_window_layers', 'sliding_window_pattern', '_sliding_window_pattern');
  if (!types) return layers.map((layer) => (slides?.(settings, layer) ? local : global));
  if (types.length !== layers.length) refuse('FORMAT', 'its layer_types do not have one entry for each layer');
  return types.map((type) => rowOf({ full_attention: global, sliding_attention: local }, 'the layer type', type));
}

function designOf(settings: Settings, type: ModelType): Design {
  const family = FAMILIES[type.family];
  const isGemma = type.family === 'gemma3';
  const width = settings.get('hidden_size', COUNT);
  const heads = settings.get('num_attention_heads', COUNT);
  const depth = settings.find('head_dim', COUNT) ?? Math.floor(width / heads);
  const context = settings.get('max_position_embeddings', COUNT);
  const activation = settings.find(isGemma ? 'hidden_activation' : 'hidden_act', TEXT);
  return {
    ...family,
    activation: activation === undefined ? family.activation : rowOf(ACTIVATIONS, 'the activation', activation),
    width,
    innerWidth: settings.get('intermediate_size', COUNT),
    heads,
    keyHeads: settings.find('num_key_value_heads', COUNT) ?? heads,
    depth,
    context,
    eps: settings.find('rms_norm_eps', MAGNITUDE) ?? 1e-6,
    scoreDivisor: isGemma ? settings.get('query_pre_attn_scalar', POSITIVE) : depth,
    logitCap: isGemma ? settings.find('final_logit_softcapping', MAGNITUDE) : undefined,
    isInterleaved: false,
    layers: reachesOf(settings, type, context),
  };
}

function layoutMaker(settings: Settings, { family, biased = [] }: ModelType): (names: ReadonlySet<string>) => Layout {
  const isTied = settings.find('tie_word_embeddings', FLAG) ?? false;
  const withBias = new Set<Projection>([
    ...biased,
    ...(family !== 'qwen2' && settings.find('attention_bias', FLAG)
      ? (['query', 'key', 'value', 'mixer'] as const)
      : []),
    ...(settings.find('mlp_bias', FLAG) ? (['gate', 'up', 'down'] as const) : []),
  ]);
  const parts = family === 'gemma3' ? PARTS : { ...PARTS, hiddenNorm: PARTS.mixedNorm };
  const [table, head] = ['model.embed_tokens.weight', 'lm_head.weight'];
  return (names) => ({
    // A tied table may be stored under either name, or under both.
    table: isTied && !names.has(table) && names.has(head) ? head : table,
    head: isTied ? undefined : head,
    norm: 'model.norm.weight',
    partOf: (layer, part) => `model.layers.${String(layer)}.${parts[part]}`,
    hasBias: (_, part) => withBias.has(part),
    hasCentredNorms: family === 'gemma3',
    isRedundant: (name) => name === head || name.endsWith('.rotary_emb.inv_freq'),
  });
}

export function describeConfig(config: Json): { design: Design; layoutOf: (names: ReadonlySet<string>) => Layout } {
  const type = rowOf(MODEL_TYPES, 'the architecture', new Settings(config).get('model_type', TEXT));
  const settings = new Settings({ ...type.defaults, ...config });
  for (const name of settings.find('architectures', listOf(TEXT)) ?? []) {
    if (!/^(llama|mistral|qwen[23]|gemma3)ForCausalLM$/i.test(name)) lacks(`the architecture ${quote(name)}`);
  }
  const described = { design: designOf(settings, type), layoutOf: layoutMaker(settings, type) };
  settings.allow('partial_rotary_factor', 1);
  settings.allow('is_causal', true);
  settings.refuseUnread(ARITHMETIC);
  return described;
}
