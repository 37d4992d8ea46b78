const { execFileSync } = require('node:child_process');
const { mkdtempSync, readFileSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const folder = mkdtempSync(join(tmpdir(), 'flattensor-training-'));
afterAll(() => rmSync(folder, { recursive: true }));

function train(...options) {
  const command = ['--import', 'tsx', 'demo/training/train.ts', ...options];
  return execFileSync(process.execPath, command, { cwd: join(__dirname, '..', '..', '..'), encoding: 'utf8' });
}

test('the example reaches 97% on held-out digits, and the same bits when stopped midway', () => {
  const [steady, stopped] = ['steady.ften', 'stopped.ften'].map((name) => join(folder, name));
  const [, percent] = /([\d.]+)% of held-out digits after 500 steps/.exec(
    train('--steps', '500', '--checkpoint', steady),
  );
  expect(Number(percent)).toBeGreaterThanOrEqual(97);

  for (const steps of ['230', '270']) train('--steps', steps, '--checkpoint', stopped);
  expect(readFileSync(stopped).equals(readFileSync(steady))).toBe(true);
}, 180_000);
