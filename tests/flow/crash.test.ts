import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../support/project.ts';

const KILLS = 100;
const LANES = 2;
const OTHER_FILE_SYSTEM = '/dev/shm';

const flow = (input, output) => `
  flow: crashing
  processors:
    get: {get_file: {input_directory: ${input}, settle_time: 0s}, routes: {success: sort}}
    sort:
      route_on_attribute: {properties: {lines: "\${filename:endsWith('.txt')}"}}
      routes: {unmatched: save, lines: split}
    split: {split_text: {line_split_count: 1}, routes: {splits: {to: name, back_pressure: 2}, original: save}}
    name: {update_attribute: {properties: {filename: "\${filename}.\${fragment.index}"}}, routes: {success: [save, merge]}}
    merge:
      merge_content: {merge_strategy: Defragment, demarcator: "+"}
      routes: {merged: rename, original: end}
    rename: {update_attribute: {properties: {filename: "\${filename}.merged"}}, routes: {success: save}}
    save: {put_file: {directory: ${output}}, routes: {success: end}}`;

const crashingAt = (point) => ({
  CRASH_AT: String(point),
  NODE_OPTIONS: `--require "${join(import.meta.dirname, 'crash-at.cjs')}"`,
});

/** Kills one flow again and again. Files keep coming, and a consumer takes what has been written. */
async function lane(seed, inputIn, outputIn) {
  const folder = project();
  const elsewhere = existsSync(OTHER_FILE_SYSTEM) ? mkdtempSync(join(OTHER_FILE_SYSTEM, 'millrace-test-')) : '';
  onTestFinished(() => rmSync(elsewhere, { recursive: true, force: true }));
  const at = (where, name) => join(where === 'here' ? folder.root : elsewhere, name);
  const [input, output, taken] = [at(inputIn, 'input'), at(outputIn, 'output'), at(outputIn, 'taken')];
  for (const path of [input, output, taken]) mkdirSync(path);
  folder.write('flow.yaml', flow(input, output));

  const expected = new Map();
  const doubled = [];
  const consume = () => {
    for (const name of readdirSync(output).filter((each) => !each.startsWith('.'))) {
      if (existsSync(join(taken, name))) doubled.push(name);
      copyFileSync(join(output, name), join(taken, name));
      rmSync(join(output, name));
    }
  };
  let kills = 0;
  const rounds = fc.sample(fc.noBias(fc.tuple(fc.integer({ min: 1, max: 90 }), fc.boolean())), {
    seed,
    numRuns: 4 * KILLS,
  });
  for (const [round, [point, consumes]] of rounds.entries()) {
    if (kills === KILLS / LANES) break;
    if (readdirSync(input).length === 0) {
      const files = {
        [`${round}.bin`]: `small ${round}`,
        [`${round}.big`]: `${round} `.repeat(150_000),
        [`${round}.txt`]: `a${round}\nb\nc`,
      };
      const derived = { 1: `a${round}`, 2: 'b', 3: 'c', merged: `a${round}+b+c` };
      for (const [name, text] of Object.entries(files)) {
        writeFileSync(join(input, name), text);
        expected.set(name, text);
      }
      for (const [suffix, text] of Object.entries(derived)) expected.set(`${round}.txt.${suffix}`, text);
    }
    const { code, output: log } = await folder.start(['run', 'flow.yaml'], { env: crashingAt(point) }).ended;
    if (code === null) kills++;
    else expect(code, log).toBe(0);
    if (consumes) consume();
  }
  const last = await folder.millrace('run', 'flow.yaml', '--json');
  consume();

  expect(kills).toBe(KILLS / LANES);
  expect(last.json(), last.stderr).toMatchObject({ status: 'SUCCEEDED', queued: 0, deadLetters: 0 });
  expect(doubled).toEqual([]);
  expect(readdirSync(taken).sort()).toEqual([...expected.keys()].sort());
  expect([...expected].filter(([name, text]) => readFileSync(join(taken, name), 'utf8') !== text)).toEqual([]);
  for (const path of [input, output, folder.path('.millrace/default/flows/crashing/content')])
    expect(readdirSync(path)).toEqual([]);
}

test('100 kills on one file system lose nothing and double nothing', { timeout: 300_000 }, async () => {
  await Promise.all([lane(1, 'here', 'here'), lane(2, 'here', 'here')]);
});

test('100 kills across two file systems lose nothing and double nothing', { timeout: 300_000 }, async ({ skip }) => {
  const isOther = existsSync(OTHER_FILE_SYSTEM) && statSync(OTHER_FILE_SYSTEM).dev !== statSync(project().root).dev;
  if (!process.env.CI) skip(!isOther, `${OTHER_FILE_SYSTEM} is not a second file system`);
  expect(isOther).toBe(true);
  await Promise.all([lane(3, 'elsewhere', 'here'), lane(4, 'here', 'elsewhere')]);
});

test.each([
  ['a copy', 'small'],
  ["the store's own file", 'large'.repeat(100_000)],
])('%s is not written again if it was named and then deleted, and is if it was only touched', async (_, content) => {
  const folder = project({ 'flow.yaml': flow('input', 'output'), 'input/a': content });
  const crash = async (point) =>
    expect((await folder.start(['run', 'flow.yaml'], { env: crashingAt(point) }).ended).code).toBeNull();
  await crash('after linkSync');
  rmSync(folder.path('output/a'));
  folder.write('input/b', content);
  await crash('before linkSync');
  execFileSync('chmod', ['-R', 'u+r', folder.root]);
  expect((await folder.millrace('run', 'flow.yaml', '--json')).json()).toMatchObject({ queued: 0, deadLetters: 0 });
  expect(readdirSync(folder.path('output'))).toEqual(['b']);
});
