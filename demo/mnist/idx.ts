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

export const FILES: Record<Split, { images: string; labels: string }> = {
  train: { images: 'train-images-idx3-ubyte', labels: 'train-labels-idx1-ubyte' },
  test: { images: 't10k-images-idx3-ubyte', labels: 't10k-labels-idx1-ubyte' },
};

/** An IDX file has a four-byte type, then four bytes for each axis. */
const IMAGES_START = 16;
const LABELS_START = 8;

/** Views the digits in the bytes of a split's two IDX files. */
export function parseDigits(imageFile: Uint8Array, labelFile: Uint8Array): Digits {
  const images = imageFile.subarray(IMAGES_START);
  const labels = labelFile.subarray(LABELS_START);
  if (images.length !== labels.length * PIXELS) throw new Error('The MNIST images and labels differ in number.');
  return { count: labels.length, images, labels };
}
