// Short-time spectra, for comparing speech and for Whisper's input.

/** A function that gives the power in each frequency of `size` samples, under a Hann window. */
export function powerSpectrum(size: number): (samples: ArrayLike<number>) => Float64Array {
  const table = (wave: (angle: number) => number) =>
    Float64Array.from({ length: size }, (_, index) => wave((-2 * Math.PI * index) / size));
  const [cos, sin] = [table(Math.cos), table(Math.sin)];
  let [re, im, nextRe, nextIm] = Array.from({ length: 4 }, () => new Float64Array(size));
  return (samples) => {
    for (let index = 0; index < size; index++) re[index] = (samples[index] * (1 - cos[index])) / 2;
    im.fill(0);
    // Stockham's FFT. Element `frequency * stride + offset` is of the transform of every stride-th sample from `offset`.
    for (let length = 1, radix = 2; length < size; length *= radix) {
      while ((size / length) % radix !== 0) radix++;
      const stride = size / length / radix;
      nextRe.fill(0);
      nextIm.fill(0);
      for (let frequency = 0; frequency < length * radix; frequency++) {
        for (let part = 0; part < radix; part++) {
          const turn = (frequency * part * stride) % size;
          const [from, to] = [((frequency % length) * radix + part) * stride, frequency * stride];
          for (let offset = 0; offset < stride; offset++) {
            nextRe[to + offset] += re[from + offset] * cos[turn] - im[from + offset] * sin[turn];
            nextIm[to + offset] += re[from + offset] * sin[turn] + im[from + offset] * cos[turn];
          }
        }
      }
      [re, im, nextRe, nextIm] = [nextRe, nextIm, re, im];
    }
    return re.slice(0, size / 2 + 1).map((real, index) => real ** 2 + im[index] ** 2);
  };
}
