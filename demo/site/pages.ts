// The pages that run something.

export interface Page {
  /** Holds `page.html`, `page.ts` and perhaps the scripts of other threads. */
  folder: string;
  tab: string;
  title: string;
  summary: string;
  credit?: string;
}

const MNIST = 'The MNIST digits are by Yann LeCun, Corinna Cortes and Christopher J. C. Burges.';

export const HOME: Page = {
  folder: 'home',
  tab: 'Home',
  title: 'Tensors for the web',
  summary:
    'flattensor is a JavaScript library for browsers and Node. It fetches tensors over HTTP, and computes on them with ' +
    'WebAssembly SIMD or WebGPU. It has the operations of NumPy and the layers and gradients of PyTorch, and runs ONNX ' +
    'models and language models as they are.',
  credit: MNIST,
};

export const DEMOS: Page[] = [
  {
    folder: 'chat',
    tab: 'Chat',
    title: 'Chat with a model',
    summary: 'Talk to SmolLM2, or to a Llama, Qwen or Gemma of your own, from a Hub folder or a GGUF file.',
    credit: 'SmolLM2 is by Hugging Face, under Apache-2.0. What it writes may be false or offensive.',
  },
  {
    folder: 'run',
    tab: 'Run',
    title: 'Run a model',
    summary: 'Drop an ONNX file to see its inputs and outputs, run it, and find where its time goes.',
  },
  {
    folder: 'speech',
    tab: 'Speech',
    title: 'Find speech',
    summary: 'Silero marks the voice in a recording or the microphone, over its spectrogram.',
    credit:
      'Silero VAD is by the Silero Team, under the MIT licence. The sample is spoken by a synthetic voice of Piper.',
  },
  {
    folder: 'search',
    tab: 'Search',
    title: 'Search by meaning',
    summary: 'MiniLM finds the passages that answer a query, even when they share no word with it.',
    credit: 'all-MiniLM-L6-v2 is by Sentence Transformers, and its ONNX files are by Xenova, under Apache-2.0.',
  },
  {
    folder: 'photos',
    tab: 'Photos',
    title: 'Name a photo',
    summary: 'ResNet-18 picks the five likeliest of a thousand classes, for a photo or a live camera.',
    credit:
      'resnet18.a1_in1k is by Ross Wightman, and its class names are from microsoft/resnet-50, both under Apache-2.0.',
  },
  {
    folder: 'digits',
    tab: 'Digits',
    title: 'Draw a digit',
    summary: 'A two-layer network, fetched as one .ften file, reads your drawing as you make it.',
    credit: MNIST,
  },
  {
    folder: 'training',
    tab: 'Training',
    title: 'Train a network',
    summary: 'Watch a convolutional network learn digits, then try it and keep its weights.',
    credit: MNIST,
  },
  {
    folder: 'viewer',
    tab: 'Viewer',
    title: 'Look inside a file',
    summary: 'Open a tensor file and see the statistics, picture and values of each tensor.',
  },
];
