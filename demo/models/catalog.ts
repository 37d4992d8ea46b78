// The published models that the demos run.

export interface Published {
  /** Its name on the Hugging Face Hub. */
  repository: string;
  megabytes: number;
  hasTokenizer: boolean;
}

export const MODELS = {
  minilm: { repository: 'sentence-transformers/all-MiniLM-L6-v2', megabytes: 91, hasTokenizer: true },
  resnet: { repository: 'timm/resnet18.a1_in1k', megabytes: 47, hasTokenizer: false },
  gpt2: { repository: 'distilbert/distilgpt2', megabytes: 353, hasTokenizer: true },
} satisfies Record<string, Published>;

export type ModelName = keyof typeof MODELS;

export const hubUrl = (repository: string): string => `https://huggingface.co/${repository}/resolve/main/`;

/** timm's repository does not name ImageNet's classes. The config.json of this one does, in the same order. */
export const LABELS_REPOSITORY = 'microsoft/resnet-50';

/** What a copy of that file is called in a folder of the user's own. */
export const LABELS_FILE = 'labels.json';
