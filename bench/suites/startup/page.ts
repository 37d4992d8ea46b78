interface Library {
  firstResult: (a: number[], b: number[], model: string) => Promise<number[]>;
}

/** The milliseconds from importing a library to holding the sum of two vectors. */
export async function timeFirstResult(script: string, model: string): Promise<number> {
  const start = performance.now();
  const { firstResult } = (await import(script)) as Library;
  const sum = await firstResult([1, 2, 3, 4], [10, 20, 30, 40], model);
  const elapsed = performance.now() - start;
  if (sum.join() !== '11,22,33,44') throw new Error(`The first result was ${sum.join()}.`);
  return elapsed;
}
