// The MNIST database of handwritten digits, by Yann LeCun, Corinna Cortes and Christopher J. C. Burges.

/** The width and height of a digit, in pixels. */
export const SIDE = 28;
export const PIXELS = SIDE * SIDE;

/** 60,000 digits to train on, or 10,000 by other writers to test on. */
export type Split = 'train' | 'test';

export interface Digits {
  count: number;
  /** `[count, 28, 28]`, from 0 (paper) to 255 (ink). */
  images: Uint8Array;
  /** `[count]`, from 0 to 9. */
  labels: Uint8Array;
}
