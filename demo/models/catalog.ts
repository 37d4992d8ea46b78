// The models that the pages and scripts take from the Hugging Face Hub.

/** What becomes of float weights. */
export type Precision = 'unchanged' | 'float32' | 'int8' | 'int4';

export interface Published {
  repository: string;
  /** The megabytes to download for each precision. The first is the default. */
  precisions: Partial<Record<Precision, number>>;
  /** Files that a copy must have, and that the Hub keeps in another repository. */
  borrowed?: Record<string, [repository: string, file: string]>;
}

export const MODELS = {
  chat: { repository: 'HuggingFaceTB/SmolLM2-135M-Instruct', precisions: { unchanged: 271, int8: 271, int4: 271 } },
  search: { repository: 'Xenova/all-MiniLM-L6-v2', precisions: { float32: 91, int8: 24 } },
  photos: {
    repository: 'timm/resnet18.a1_in1k',
    precisions: { float32: 47, int8: 47 },
    // timm's repository does not name ImageNet's classes.
    borrowed: { 'labels.json': ['microsoft/resnet-50', 'config.json'] },
  },
} satisfies Record<string, Published>;

export const hubUrl = (repository: string, file = ''): string =>
  `https://huggingface.co/${repository}/resolve/main/${file}`;

export const placeOnHub = ({ repository, borrowed }: Published, file: string): [repository: string, file: string] =>
  borrowed?.[file] ?? [repository, file];
