// Runs a small workflow, then saves what V8 compiled for it as the bundle's code cache.
const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { cacheFile, load, script } = require('../bin/launch.cjs');

const folder = mkdtempSync(join(tmpdir(), 'millrace-build-'));
writeFileSync(
  join(folder, 'warm.yaml'),
  `workflow: warm
variables: {count: {type: integer, default: 0}, name: text}
tasks:
  first: {assign: {count: $$count + 1}}
  second: {after: {first: $$count > 0}, command: 'echo "{pipeline:name}"', timeout: 1m}
  third: {after: [second], command: echo done}
`,
);
process.env.MILLRACE_ENV = '';
process.argv.splice(2, Infinity, 'run', 'warm', '--project', folder);
load('main');
process.on('exit', () => {
  writeFileSync(cacheFile, script.createCachedData());
  rmSync(folder, { recursive: true });
});
