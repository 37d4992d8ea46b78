// A training step of two networks, against the libraries that can train without a GPU.
import type { Page } from '../../lib/host.js';
import { formatRatio, formatThreads, formatTiming, messageOf } from '../../lib/report.js';
import { measure, type Timing } from '../../lib/sampler.js';
import type { Context } from '../../lib/suite.js';
import type { Jobs, Network, TrainingPage } from './page.js';

export const NETWORKS: Record<Network, string> = { mlp: 'MLP 784-256-128-10', cnn: 'convolutional network' };
const PEERS = [
  { id: 'tfjs-wasm', name: 'TensorFlow.js wasm' },
  { id: 'tfjs-cpu', name: 'TensorFlow.js cpu' },
  { id: 'jax', name: 'jax-js' },
];
export const OUR_JOBS = ['step', 'forward', 'forwardAndBackward'] as const;
const LEAST_LEAD = 2;
const MOST_BACKWARD_COST = 3.5;

interface Row {
  ours: Timing[];
  peers: (Timing | undefined)[];
}

/** The fall in the loss comes from the gradients and the optimiser, so it checks those. */
export function agree(ours: number[], theirs: number[]): boolean {
  const fall = (losses: number[]) => losses[0] - losses[losses.length - 1];
  return Math.abs(ours[0] / theirs[0] - 1) < 1e-4 && Math.abs(fall(ours) / fall(theirs) - 1) < 0.01;
}

async function runNetwork(context: Context, network: Network, threads: number, notes: string[]): Promise<Row> {
  const { options, host, report } = context;
  const open = (id: string) => host.open<TrainingPage>(new URL(`libraries/${id}.ts`, import.meta.url), threads);
  const timer = (page: Page<TrainingPage>, job: keyof Jobs) => (count: number) => page.call('time', job, count);
  const ours = await open('flattensor');
  const losses = await ours.call('prepare', network, threads);
  const running = [];
  for (const peer of PEERS.filter(({ id, name }) => options.wantsLibrary(id) || options.wantsLibrary(name))) {
    const page = await open(peer.id);
    try {
      const theirs = await page.call('prepare', network, threads);
      if (!agree(losses, theirs))
        report.fail(`${network}: losses ${String(losses)}, but ${peer.name} has ${String(theirs)}`);
      running.push({ peer, page });
    } catch (error) {
      notes.push(`${peer.name} cannot train the ${NETWORKS[network]}: ${messageOf(error)}`);
      await page.close();
    }
  }
  const timers = [...OUR_JOBS.map((job) => timer(ours, job)), ...running.map(({ page }) => timer(page, 'step'))];
  const timings = await measure(timers, { ...options.plan, restMs: threads > 1 ? 25 : 0, patienceMs: 800 });
  await Promise.all([ours, ...running.map(({ page }) => page)].map((page) => page.close()));
  const byPeer = new Map(running.map(({ peer }, index) => [peer, timings[OUR_JOBS.length + index]]));
  return { ours: timings.slice(0, OUR_JOBS.length), peers: PEERS.map((peer) => byPeer.get(peer)) };
}

async function runThreads(context: Context, threads: number): Promise<void> {
  const { options, report } = context;
  const setting = formatThreads(threads);
  const notes = [
    'A step is the cross-entropy of a batch of 64, its gradients, an update by Adam, and reading the loss.',
    "The libraries start from the same weights, and their first losses must agree. jax-js's step is one `jit`.",
  ];
  const [steps, passes]: string[][][] = [[], []];
  for (const [network, name] of Object.entries(NETWORKS).filter(([, title]) => options.wantsRow(title))) {
    const row = await runNetwork(context, network as Network, threads, notes);
    const [step, forward, both] = row.ours;
    const times = row.peers.flatMap((timing) => timing?.median ?? []);
    const lead = times.length === 0 ? NaN : Math.min(...times) / step.median;
    const cost = both.median / forward.median;
    steps.push([name, ...[step, ...row.peers].map(formatTiming), formatRatio(lead)]);
    passes.push([name, formatTiming(forward), formatTiming(both), formatRatio(cost)]);
    report.record(`${name}, ${setting}`, row);
    report.ratioTarget(`step of the ${name}, ${setting}`, LEAST_LEAD, lead);
    const goal = `≤ ${String(MOST_BACKWARD_COST)}x forward`;
    report.target(`both passes of the ${name}, ${setting}`, goal, formatRatio(cost), cost <= MOST_BACKWARD_COST);
  }
  report.table(
    `A training step, ${setting}`,
    ['network', 'flattensor', ...PEERS.map(({ name }) => name), 'lead'],
    steps,
    notes,
  );
  report.table(
    `The cost of gradients, ${setting}`,
    ['network', 'forward in noGrad', 'forward and backward', 'ratio'],
    passes,
  );
}

export async function run(context: Context): Promise<void> {
  for (const threads of context.options.threads) await runThreads(context, threads);
}
