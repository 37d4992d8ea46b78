import { byId, onSubmit, part, reveal } from '../shared/dom.js';
import { Remote } from '../shared/remote.js';
import { Status } from '../shared/status.js';
import type { Api } from './worker.js';

const status = new Status('status');
const printed = part('printed');

/** Each run has a new worker, which also ends a loop in the last one. */
function run(isByUser: boolean): void {
  status.attempt({ what: 'The code failed' }, async ({ signal, onProgress }) => {
    printed.textContent = '';
    onProgress();
    await new Remote<Api>(signal).call('run', byId('code', HTMLTextAreaElement).value, (line) => {
      printed.append(`${line}\n`);
    });
    if (isByUser) reveal(printed);
    return 'You can edit it, and run it again.';
  });
}

onSubmit('example', () => {
  run(true);
});
run(false);
