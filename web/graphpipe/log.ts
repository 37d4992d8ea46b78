/** Tells the server's own log of a failure whose cause its client must not see. */
export function logError(error: unknown): void {
  console.error('A GraphPipe request failed:', error);
}
