// The progress bar and status line of status.html.
import type { RuntimeInfo } from 'flattensor';

import { byId } from './dom.js';
import { byteSize, messageOf } from './format.js';

export interface Progress {
  loaded: number;
  total?: number;
}

const bar = byId('progress', HTMLProgressElement);
const line = byId('status', HTMLElement);
let lastStatus = '';

function show(state: 'busy' | 'ready' | 'failed', text: string): void {
  bar.hidden = state !== 'busy';
  line.className = `status note ${state}`;
  line.ariaBusy = String(state === 'busy');
  line.textContent = text;
}

export function showProgress({ loaded, total }: Progress = { loaded: 0 }): void {
  if (total) bar.value = loaded / total;
  else bar.removeAttribute('value');
  show('busy', `Loading… ${loaded ? byteSize(loaded) : ''}${total ? ` of ${byteSize(total)}` : ''}`);
}

export function showStatus(text: string): void {
  show('ready', (lastStatus = text));
}

/** Puts back what the line said before a failure, when the user tries something else. */
export function clearFailure(): void {
  if (line.classList.contains('failed')) show('ready', lastStatus);
}

export function showReady(what: string, { simd, threads }: RuntimeInfo): void {
  showStatus(`${what} ready: ${simd} SIMD on ${threads === 1 ? 'one thread' : `${String(threads)} threads`}.`);
}

export function showFailure(error: unknown, what = 'That did not work', advice = ''): void {
  show('failed', `${what}: ${messageOf(error).replace(/\.$/, '')}. ${advice}`);
}
