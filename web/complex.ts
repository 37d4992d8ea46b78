/** An element of a complex tensor. */
export interface Complex {
  re: number;
  im: number;
}

/** @internal */
export const isComplexNumber = (value: unknown): value is Complex =>
  typeof (value as Partial<Complex> | undefined)?.re === 'number' && typeof (value as Complex).im === 'number';

/** @internal Such as `1.5-2i`. */
export function showComplex({ re, im }: Complex, show: (part: number) => string = String): string {
  const imaginary = show(im);
  return `${show(re)}${imaginary.startsWith('-') ? '' : '+'}${imaginary}i`;
}
