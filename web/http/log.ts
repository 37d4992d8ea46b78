/** Tells the server's own log of a failure whose cause its client must not see. */
export function logError(error: unknown): void {
  console.error('A request to a model failed:', error);
}
