import * as ft from 'flattensor';
import { connect } from 'flattensor/remote';

import { timerOf } from '../../lib/sampler.js';

const jobs = new Map<string, () => Promise<unknown>>();

function check(got: Float32Array, sent: Float32Array): void {
  if (got.length !== sent.length || got.some((value, index) => value !== sent[index]))
    throw new Error('The reply differs from what was sent.');
}

export async function prepareFetch(name: string, url: string, bytes: number): Promise<void> {
  const body = Float32Array.from({ length: bytes / 4 }, Math.random);
  const job = async (): Promise<ArrayBuffer> => (await fetch(url, { method: 'POST', body })).arrayBuffer();
  check(new Float32Array(await job()), body);
  jobs.set(name, job);
}

export async function prepareModel(name: string, url: string, bytes: number, binary: boolean): Promise<void> {
  const model = await connect(url, { binary });
  const x = ft.uniform([bytes / 4]);
  const { y } = await model.run({ x });
  check(y.assertDtype('float32').toTypedArray(), x.toTypedArray());
  y.dispose();
  jobs.set(name, async () => {
    (await model.run({ x })).y.dispose();
  });
}

export const time = (name: string, count: number): Promise<number> => timerOf(() => jobs.get(name)?.())(count);
