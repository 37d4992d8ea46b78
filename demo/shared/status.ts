// The line beside a control that says how its job is going.
import type { Progress } from 'flattensor';

import { create, part, reveal } from './dom.js';
import { byteSize, messageOf } from './format.js';
import './started.js';

export interface Attempt {
  /** Aborts when the next attempt starts. */
  signal: AbortSignal;
  /** Shows a download's progress, and from then on watches for a stall. */
  onProgress: (progress?: Progress) => void;
}

interface Failure {
  /** What did not happen, such as 'The model did not load'. */
  what: string;
  advice?: string;
  /** What "Try again" does in place of repeating the job, or null where it could not help. */
  retry?: (() => void) | null;
}

const STALL_SECONDS = 15;

export class Status {
  readonly #element: HTMLElement;
  readonly #bar = Object.assign(document.createElement('progress'), { ariaLabel: 'Download' });
  readonly #text = create('span', '');
  readonly #retryButton = Object.assign(create('button', '', 'Try again'), { type: 'button' });
  #attempt = new AbortController();
  #stallTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(id: string) {
    this.#element = part(id);
    this.#element.role = 'status';
    this.#element.append(this.#bar, this.#text);
    this.say('');
  }

  say(text: string): void {
    this.#show(text ? 'done' : 'empty', text);
  }

  fail(error: unknown, { what, advice = '', retry }: Failure): void {
    this.#show('failed', `${what}: ${messageOf(error).replace(/\.$/, '')}. ${advice}`, retry);
    reveal(this.#element);
  }

  /** Ends the last attempt, whose outcome is then never shown. */
  cancel(): void {
    this.#attempt.abort();
    this.#attempt = new AbortController();
    this.say('');
  }

  /** Runs a job in place of the last one, and shows the text that it gives, or why it failed. */
  attempt(failure: Failure, job: (attempt: Attempt) => Promise<string>): void {
    this.cancel();
    const { signal } = this.#attempt;
    const repeat = () => {
      this.attempt(failure, job);
    };
    const { retry = repeat } = failure;
    const onProgress = (progress?: Progress) => {
      if (!signal.aborted) this.#showProgress(progress, retry);
    };
    job({ signal, onProgress }).then(
      (text) => {
        if (!signal.aborted) this.say(text);
      },
      (error: unknown) => {
        if (!signal.aborted) this.fail(error, { ...failure, retry });
      },
    );
  }

  #showProgress({ loaded, total }: Progress = { loaded: 0 }, retry: Failure['retry']): void {
    if (total) this.#bar.value = loaded / total;
    else this.#bar.removeAttribute('value');
    this.#show('busy', `Loading… ${loaded ? byteSize(loaded) : ''}${total ? ` of ${byteSize(total)}` : ''}`);
    this.#stallTimer = setTimeout(() => {
      this.#show('stalled', `Nothing has arrived for ${STALL_SECONDS} seconds. Wait, or check the connection.`, retry);
      reveal(this.#element);
    }, STALL_SECONDS * 1000);
  }

  #show(state: 'empty' | 'busy' | 'stalled' | 'done' | 'failed', text: string, retry?: Failure['retry']): void {
    clearTimeout(this.#stallTimer);
    this.#element.className = `status ${state}`;
    this.#element.ariaBusy = String(state === 'busy');
    this.#bar.hidden = state !== 'busy' && state !== 'stalled';
    this.#text.textContent = text;
    if (retry) this.#element.append(this.#retryButton);
    else this.#retryButton.remove();
    this.#retryButton.onclick = retry ?? null;
  }
}
