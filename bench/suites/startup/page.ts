interface Library {
  firstResult: (a: number[], b: number[], model: string) => Promise<number[]>;
}

/** The milliseconds from importing a library to holding the sum of two vectors. */
export async function timeFirstResult([script, ...dependencies]: string[], model: string): Promise<number> {
  const start = performance.now();
  const load = (specifier: string) => import(specifier) as Promise<Library>;
  const [{ firstResult }] = await Promise.all([load(script), ...dependencies.map(load)]);
  const sum = await firstResult([1, 2, 3, 4], [10, 20, 30, 40], model);
  const elapsed = performance.now() - start;
  if (sum.join() !== '11,22,33,44') throw new Error(`The first result was ${sum.join()}.`);
  return elapsed;
}
