// Judges each case that its parent names: worker.ts RUNTIME
import { type RuntimeName, startRuntime } from '../runtimes/runtime.js';
import { judge } from './judge.js';

const starting = startRuntime(process.argv[2] as RuntimeName);
process.on('message', (name: string) => {
  void starting.then(async (runtime) => process.send?.(await judge(runtime, name)));
});
process.on('disconnect', () => process.exit());
