import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

const PROBE = `
  const fs = require('node:fs');
  const [read, { readFileSync }] = [[], fs];
  fs.readFileSync = (path, ...rest) => (read.push(String(path)), readFileSync(path, ...rest));
  process.on('exit', () => fs.writeFileSync('read.json', JSON.stringify([...read, ...Object.keys(require.cache)])));`;

test('a plain run loads no further chunk, and no package but the driver of its history', () => {
  const made = project({ 'one.yaml': 'workflow: one\ntasks: {t: {command: "true"}}', 'probe.cjs': PROBE });
  execFileSync(process.execPath, ['--require', './probe.cjs', resolve('bin/millrace.cjs'), 'run', 'one.yaml'], {
    cwd: made.path('.'),
  });
  const read = JSON.parse(made.read('read.json'));
  expect(read.filter((path) => /millrace\.cjs$/.test(path))).not.toEqual([]);
  expect(read.filter((path) => /dist.(chunks|zod)|node_modules.(?!better-sqlite3)/.test(path))).toEqual([]);
});
