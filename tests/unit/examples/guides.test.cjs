const { expectGuideToRun } = require('../../support/project/guides.cjs');

const PAGES = [
  'complex',
  'files',
  'fuse',
  'graphpipe',
  'guide',
  'linalg',
  'memory',
  'nn',
  'numerics',
  'porting',
  'signals',
  'training',
];

test.each(PAGES)('the code in %s.md runs, and gives each value that follows a "// =>"', (page) =>
  expectGuideToRun(`${page}.md`),
);
