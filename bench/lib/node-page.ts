// Stands in for a browser page in Node: a process that calls the exports of one module for its parent.

export type Exports = Record<string, (...args: unknown[]) => unknown>;

export interface Call {
  url: string;
  name: string;
  args: unknown[];
}

export interface Answer {
  value?: unknown;
  error?: string;
}

async function answer({ url, name, args }: Call): Promise<Answer> {
  try {
    return { value: await ((await import(url)) as Exports)[name](...args) };
  } catch (error) {
    return { error: String(error) };
  }
}

process.on('message', (call: Call) => void answer(call).then((reply) => process.send?.(reply)));
process.on('disconnect', () => process.exit());
