import { tensor, tidy } from 'flattensor';

import { type Digits, PIXELS } from '../mnist/digits.js';
import { logits, type Weights } from './model.js';

/** The network's answer for each digit, and the share of them that are right. */
export function score({ count, images, labels }: Digits, weights: Weights): { answers: number[]; accuracy: number } {
  return tidy(() => {
    const answers = logits(tensor(images, { shape: [count, PIXELS] }).div(255), weights).argmax(-1);
    return { answers: [...answers.data], accuracy: answers.eq(tensor(labels)).mean().item() };
  });
}
