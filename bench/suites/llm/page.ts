// What each library's page gives the suite.

/** A greedy continuation of a prompt. */
export interface Reply {
  /** Its text, or its tokens from a library that has no tokenizer. */
  answer: string | number[];
  /** Milliseconds from the call to each token. */
  arrivals: number[];
}

export interface ModelPage {
  load: (url: string, threads: number, context: number) => Promise<void>;
  generate: (prompt: { ids: number[]; text: string }, count: number) => Promise<Reply>;
}

/** Times a stream of tokens, each as its text or its id. */
export async function replyOf(stream: () => AsyncIterable<string | number>): Promise<Reply> {
  const [pieces, arrivals]: [(string | number)[], number[]] = [[], []];
  const start = performance.now();
  for await (const piece of stream()) {
    arrivals.push(performance.now() - start);
    pieces.push(piece);
  }
  return { answer: typeof pieces[0] === 'number' ? (pieces as number[]) : pieces.join(''), arrivals };
}
