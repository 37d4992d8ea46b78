// The models under test, and the script in data/ that makes each.

export interface Recipe {
  script: 'published' | 'encoders' | 'decoders' | 'genai' | 'converted';
  /** The model whose files it starts from. */
  needs?: string;
}

const EXPORTERS = ['script', 'dynamo'];
const ENCODERS = ['resnet18', 'resnet50', 'mobilenetv2', 'mobilenetv3', 'vit', 'detr', 'distilbert'];

const STATIC = ['qdq', 'qlinear'].flatMap((style) =>
  ['u8-channel', 'u8-tensor', 's8-channel', 's8-tensor'].map((scales) => `${style}-${scales}`),
);

const CONVERSIONS = {
  minilm: ['float16', 'fused', 'fused-multi-head', 'q4', 'q4-asymmetric', 'q8-asymmetric'],
  'resnet18-script': [...STATIC, 'dynamic-u8-tensor', 'float16'],
  'mobilenetv2-script': STATIC,
  'mobilenetv3-script': ['qdq-u8-channel', 'qlinear-u8-channel'],
  'distilbert-script': ['qdq-u8-channel', 'dynamic-s8-channel', 'dynamic-u8-tensor'],
};

type Entry = [string, Recipe];

export const MODELS: Record<string, Recipe> = Object.fromEntries([
  ...['minilm', 'minilm-quantized', 'piper', 'kokoro', 'kokoro-quantized'].map((name): Entry => [
    name,
    { script: 'published' },
  ]),
  ...['q4', 'q4-unfused', 'q4f16'].map((form): Entry => [`smollm-${form}`, { script: 'genai' }]),
  ['silero', { script: 'published', needs: 'piper' }],
  ...EXPORTERS.flatMap((how): Entry[] => [
    ...ENCODERS.map((name): Entry => [`${name}-${how}`, { script: 'encoders' }]),
    [`whisper-encoder-${how}`, { script: 'decoders', needs: 'piper' }],
    [`whisper-decoder-${how}`, { script: 'decoders', needs: `whisper-encoder-${how}` }],
    [`gpt2-${how}`, { script: 'decoders' }],
  ]),
  ...Object.entries(CONVERSIONS).flatMap(([needs, conversions]) =>
    conversions.map((conversion): Entry => [`${needs}+${conversion}`, { script: 'converted', needs }]),
  ),
]);

export const isQuantised = (name: string): boolean => /quantized|[qus]8|q4/.test(name);
export const isSpeech = (name: string): boolean => /^(piper|kokoro)/.test(name);
