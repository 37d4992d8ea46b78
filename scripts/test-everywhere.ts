// npm run test:everywhere [-- NAME…]. Small apps install the package, and other browsers run the library's suite.
import { findProgram } from './lib/shell.js';
import { jestPasses, runSteps, skipLoudly, type Step } from './lib/steps.js';

const APPS = ['vite', 'jest', 'webpack', 'esbuild', 'plain', 'next', 'runtimes', 'git'];
/** What other browsers run: the library's own pages, and an app with a bundler and one without. */
const BROWSER_TESTS = ['tests/browser/(library|remote|language-model)', 'tests/everywhere/(plain|vite).test'];

const appStep =
  (name: string): Step =>
  () =>
    jestPasses([`tests/everywhere/${name}.test`, '--runInBand', '--selectProjects', 'everywhere']);

function browserStep(name: string, variable: string, programs: string[]): Step {
  return () => {
    const program = process.env[variable] ?? findProgram(...programs);
    if (!program) return skipLoudly(`${name}. Put ${programs.join(' or ')} on PATH, or set ${variable} to its path.`);
    const variables = { FLATTENSOR_TEST_BROWSER: name, [variable]: program };
    return jestPasses([...BROWSER_TESTS, '--runInBand', '--selectProjects', 'browser', 'everywhere'], variables);
  };
}

await runSteps(
  {
    ...Object.fromEntries(APPS.map((name) => [name, appStep(name)])),
    firefox: browserStep('firefox', 'FLATTENSOR_FIREFOX', ['firefox-esr', 'firefox']),
    webkit: browserStep('webkit', 'FLATTENSOR_WEBKIT', ['WebKitWebDriver']),
  },
  process.argv.slice(2),
);
