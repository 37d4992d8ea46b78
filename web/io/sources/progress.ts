/** What `onProgress` is told. */
export interface Progress {
  /** The bytes read so far, after any decompression by the transport. It only rises. */
  loaded: number;
  /** The bytes to read in all, if that is known yet. In the last report it equals `loaded`. */
  total?: number;
}

/** @internal Keeps reports honest, also across a load that starts again. */
export class ProgressMeter {
  /** Where a load has several files: the bytes of those that are finished, and of those that are still to come. */
  behind = 0;
  ahead = 0;
  /** What the file that is being read counts for, if that was settled before it was opened. */
  share: number | undefined;
  /** Set while the file may yet name others, so that its size is no total. */
  isOpenEnded = false;
  #loaded = -1;
  #isComplete = false;

  constructor(private readonly listener: ((progress: Progress) => void) | undefined) {}

  restart(): void {
    this.behind = this.ahead = 0;
    this.share = undefined;
  }

  /** Takes the figures of the file that is being read. */
  report(received: number, ownTotal: number | undefined): void {
    const fileTotal = this.isOpenEnded ? undefined : (this.share ?? ownTotal);
    const loaded = this.behind + Math.min(received, fileTotal ?? received);
    const total = fileTotal === undefined ? undefined : this.behind + fileTotal + this.ahead;
    if (loaded <= this.#loaded || (loaded === 0 && total === undefined)) return;
    this.#loaded = loaded;
    this.#isComplete = loaded === total;
    this.listener?.(total === undefined ? { loaded } : { loaded, total });
  }

  endFile(bytes: number): void {
    this.behind += this.share ?? bytes;
    this.share = undefined;
  }

  complete(): void {
    if (this.#isComplete && this.behind <= this.#loaded) return;
    const loaded = Math.max(this.behind, this.#loaded);
    this.listener?.({ loaded, total: loaded });
  }
}
