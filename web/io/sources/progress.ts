/** What `onProgress` is told. */
export interface Progress {
  /** The bytes read so far, after any decompression by the transport. It only rises. */
  loaded: number;
  /** The bytes to read in all, if that is known yet. In the last report it equals `loaded`. */
  total?: number;
}

/** @internal Keeps reports honest, also across a load that starts again. */
export class ProgressMeter {
  #loaded = -1;
  #isComplete = false;

  constructor(private readonly listener: ((progress: Progress) => void) | undefined) {}

  report(received: number, total: number | undefined): void {
    const loaded = Math.min(received, total ?? received);
    if (loaded <= this.#loaded || (loaded === 0 && total === undefined)) return;
    this.#loaded = loaded;
    this.#isComplete = loaded === total;
    this.listener?.(total === undefined ? { loaded } : { loaded, total });
  }

  complete(total: number): void {
    if (this.#isComplete && total <= this.#loaded) return;
    const loaded = Math.max(total, this.#loaded);
    this.listener?.({ loaded, total: loaded });
  }
}
