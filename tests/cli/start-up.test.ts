import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

const PROBE = `
  const launcher = require(${JSON.stringify(resolve('bin/launch.cjs'))});
  process.on('exit', () => {
    const loose = [...launcher.chunks.keys()].filter((name) => !(name in launcher.index.packOf));
    const cached = launcher.packs.filter(Boolean).map(({ script }) => script.cachedDataRejected === false);
    const packages = Object.keys(require.cache).filter((path) => /dist.zod|node_modules.(?!better-sqlite3)/.test(path));
    require('node:fs').writeFileSync('loaded.json', JSON.stringify({ loose, cached: [...new Set(cached)], packages }));
  });`;

test.each(['run', 'validate'])('%s loads only cached code, and no package but the driver of the history', (command) => {
  const made = project({ 'one.yaml': 'workflow: one\ntasks: {t: {command: "true"}}', 'probe.cjs': PROBE });
  execFileSync(process.execPath, ['--require', './probe.cjs', resolve('bin/millrace.cjs'), command, 'one.yaml'], {
    cwd: made.path('.'),
  });
  expect(JSON.parse(made.read('loaded.json'))).toEqual({ loose: [], cached: [true], packages: [] });
});
