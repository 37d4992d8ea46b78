// The `flattensor` command.
import { messageOf, printable } from '../errors.js';
import '../tensor/tensor.js';
import { parseCommand, UsageError } from './arguments.js';
import { chat } from './chat.js';
import { convert } from './convert.js';
import { HELP } from './help.js';
import { showFile } from './inspect.js';
import { runModel } from './run.js';
import { serve } from './serve/serve.js';

export { compute } from './serve/compute.js';

const EXIT = { failure: 1, usage: 2, SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;
const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM'] as const;

/** A signal stops the work in good order, so that no temporary file stays. A second one ends the process at once. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of SIGNALS) {
    process.once(name, () => {
      process.exitCode = EXIT[name];
      controller.abort(new Error('interrupted'));
    });
  }
  return controller.signal;
}

async function run(args: string[]): Promise<void> {
  const command = parseCommand(args);
  if (command.name === 'convert') await convert(command, interruption());
  else if (command.name === 'run') await runModel(command, interruption);
  else if (command.name === 'serve') await serve(command, interruption());
  else if (command.name === 'chat') await chat(command);
  else if (command.name === 'inspect') process.stdout.write(await showFile(command));
  else process.stdout.write(command.name === 'help' ? HELP : `${PACKAGE_VERSION}\n`);
}

/** Runs the command line, and sets the process's exit code. */
export async function main(args: string[]): Promise<void> {
  const report = (error: unknown): void => {
    const isUsage = error instanceof UsageError;
    process.stderr.write(`flattensor: ${printable(messageOf(error))}${isUsage ? '; see flattensor --help' : ''}\n`);
    process.exitCode ??= isUsage ? EXIT.usage : EXIT.failure;
  };
  // A reader such as `head` may close the pipe when it has seen enough.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') report(error);
  });
  await run(args).catch(report);
}
