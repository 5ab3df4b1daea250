import { closeSync, mkdirSync, openSync, rmSync, symlinkSync, utimesSync, writeSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CompleteFiles } from '../../src/connectors/local/complete-files.ts';
import { FolderWatch } from '../../src/connectors/local/folder-watch.ts';
import { waitForFile } from '../../src/tasks/wait-for-file.ts';
import { project } from '../support/project.ts';
import { until, workflow } from './support.ts';

test('waits find paths and patterns, in folders that come later', async () => {
  const home = workflow(
    `
    tasks:
      plain: {wait: {file: "in/report (1) [a].csv", settle: 20ms}}
      deep: {wait: {file: "later/**/*.{csv,tsv}", settle: 20ms, delete: true}}
      make: {after: [plain], command: "mkdir -p later/a/b; touch later/.hidden.csv later/no.txt later/a/b/x.tsv"}
      use: {after: [deep], command: "echo {pipeline:file} > seen"}
      one: {wait: {file: jobs/*, delete: true, settle: 20ms}}
      two: {wait: {file: jobs/*, delete: true, settle: 20ms}}
      never: {wait: {file: never}, timeout: 200ms}
      folder: {wait: {file: in}}`,
    { 'in/report (1) [a].csv': '', 'jobs/1': '', 'jobs/2': '' },
  );
  const { tasks } = await home.run();
  expect(tasks.plain.outputs).toEqual({ file: 'in/report (1) [a].csv' });
  expect([home.read('seen'), home.has('later/a/b/x.tsv')]).toEqual(['later/a/b/x.tsv\n', false]);
  expect([tasks.one.outputs.file, tasks.two.outputs.file].sort()).toEqual(['jobs/1', 'jobs/2']);
  expect(tasks.never.status).toBe('FAILED');
  expect(tasks.folder.error).toContain('write in/*');
});

test.runIf(process.platform === 'linux')('a file is not whole while it is open for writing', async () => {
  const home = project({ 'real/read': 'x' });
  symlinkSync('real', home.path('in'));
  symlinkSync('written', home.path('real/link'));
  const [writer, reader] = [openSync(home.path('real/written'), 'w'), openSync(home.path('real/read'), 'r')];
  const paths = ['in/read', 'in/written', 'in/link', 'in/none', 'in'].map(home.path);
  const files = new CompleteFiles(0);
  await until(() => files.judge(paths).complete.length > 0);
  expect(files.judge(paths)).toMatchObject({ complete: [{ path: paths[0] }], open: [paths[1], paths[2]] });
  writeSync(writer, 'all');
  closeSync(writer);
  await until(() => files.judge(paths).complete.length === 3);
  expect(files.judge(paths).complete[1].stats.size).toBe(3);
  closeSync(reader);
});

test('a file that has just changed is not whole, whatever date it was given', () => {
  const home = project({ copied: 'x' });
  utimesSync(home.path('copied'), 0, 0);
  expect(new CompleteFiles(60_000).judge([home.path('copied')]).settling).toHaveLength(1);
});

test('a watch outlives its folder', async () => {
  const home = project({ 'in/old': '' });
  const watch = new FolderWatch();
  const { signal } = new AbortController();
  watch.add(home.path('in'));
  rmSync(home.path('in'), { recursive: true });
  mkdirSync(home.path('in'));
  await watch.changed(signal);
  const second = new FolderWatch((path) => path.endsWith('new'));
  second.add(home.path('in'));
  home.write('in/new', '');
  await expect(second.changed(signal)).resolves.toBeUndefined();
  watch.close();
  second.close();
});

test.each(['before', 'after', 'after, and a new file came'])(
  'a crash %s the deletion loses no arrival',
  async (when) => {
    const home = project({ flag: 'first' });
    const options = { file: 'flag', deletes: true, settle: 0 };
    const context = { root: home.root, signal: new AbortController().signal, log() {} };
    let kept: unknown;
    async function keep(note) {
      kept = note;
      if (when === 'before') throw new Error('crash');
    }
    await waitForFile(options, { ...context, keep }).catch(() => undefined);
    expect(home.has('flag')).toBe(when === 'before');
    if (when.endsWith('came')) home.write('flag', 'second');
    expect(await waitForFile(options, { ...context, kept })).toBe('flag');
    expect(home.has('flag')).toBe(when.endsWith('came'));
  },
);
