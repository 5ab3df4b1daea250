// Each test has small file systems of its own, in a mount namespace, so it needs no privilege and fills no real disk.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { EFFORT, idsCsv, moments } from './support.ts';

const UNSHARE = ['--user', '--map-root-user', '--mount'];
const canMount = spawnSync('unshare', [...UNSHARE, 'mount', '-t', 'tmpfs', 'none', '/mnt']).status === 0;
if (!canMount)
  console.warn('SKIPPING the tests of full and read-only disks: this user may not make a mount namespace.');

const ROWS = 30_000;
const FULL = /no space left|disk is full|disk has room/i;
const READ_ONLY = /read-only/i;
const TRACE = /\n\s+at .*:\d+/;

async function onSmallDisks(files) {
  const folder = project({ 'millrace.yaml': '{}', '.millrace/.keep': '', 'out/.keep': '', 'tmp/.keep': '', ...files });
  const mounts = 'for each in .millrace out tmp; do mount -t tmpfs -o size=32m none $each; done; echo; exec cat';
  const holder = spawn('unshare', [...UNSHARE, 'sh', '-ec', mounts], { cwd: folder.root });
  onTestFinished(() => holder.kill());
  await once(holder.stdout, 'data');
  const through = ['nsenter', `--target=${holder.pid}`, '--user', '--mount', '--preserve-credentials', '--wd'];
  const sh = (script) => execFileSync(through[0], [...through.slice(1), 'sh', '-ec', script], { encoding: 'utf8' });
  const launch = (args, { env } = {}) => folder.start(args, { through, env: { ...env, TMPDIR: folder.path('tmp') } });
  const start = (...args) => launch(args);
  return {
    ...{ folder, sh, start, millrace: (...args) => start(...args).ended },
    serve: () => serve({ ...folder, start: launch }),
    /** Leaves so many pages of 4 KB. */
    fill: (disk, pages) =>
      sh(`cat /dev/zero >${disk}/.filler 2>/dev/null || truncate -s -${pages * 4}K ${disk}/.filler`),
    free: (disk) => sh(`rm ${disk}/.filler`),
    remount: (disk, how) => sh(`mount -o remount,bind,${how} ${disk}`),
  };
}

const LOAD = '{replicate: {from: "file:in.csv", to: out, tables: {in: {as: t, mode: append, cursor: id}}}}';
/** A task, and the connection that it writes to. */
const WORK = {
  'a load into SQLite': [LOAD, 'sqlite:out/t.db'],
  'a load into DuckDB': [LOAD, 'duckdb:out/t.duckdb'],
  'a load into CSV': [LOAD, 'file:out/'],
  'a load into Parquet': [LOAD, { url: 'file:out/', format: 'parquet' }],
  'a load into a workbook': [LOAD, { url: 'file:out/', format: 'xlsx' }],
  'a session': ['{session: m}', 'sqlite:out/t.db'],
};
const MAPPING = `
  mapping: m
  steps:
    rows: {source: {file: in.csv}}
    sorted: {from: rows, sort: [v]}
    file: {from: sorted, target: {file: out/sorted.csv}}
    table: {from: sorted, target: {connection: out, table: t}}`;

describe.skipIf(!canMount)(
  'a disk that cannot be written is named as the cause, and once it can, each row arrives once',
  () => {
    const faults = [
      ...['out', 'tmp', '.millrace'].flatMap((disk) =>
        moments(1, disk === '.millrace' ? 60 : 100).map((pages) => [disk, pages - 1]),
      ),
      ...['out', 'tmp', '.millrace'].map((disk) => [disk, 'read-only']),
    ];
    const cases = Object.entries(WORK).flatMap(([name, work]) => faults.map((fault) => [name, ...fault, work]));
    test.each(EFFORT > 1 ? cases : cases.filter((_, at) => at % 5 === 0))(
      '%s, with %s at %s',
      async (_, disk, room, [task, out]) => {
        const made = await onSmallDisks({
          'in.csv': idsCsv(ROWS),
          'mappings/m.yaml': MAPPING,
          'millrace.yaml': JSON.stringify({ connections: { out } }),
          'workflows/w.yaml': `workflow: w\ntasks: {t: ${task}}`,
        });
        if (room === 'read-only') made.remount(disk, 'ro');
        else made.fill(disk, room);
        const first = await made.millrace('run', 'w');
        expect.soft(first.output).not.toMatch(TRACE);
        if (first.code !== 0) expect.soft(first.output).toMatch(room === 'read-only' ? READ_ONLY : FULL);

        if (room === 'read-only') made.remount(disk, 'rw');
        else made.free(disk);
        if (first.code !== 0) {
          const resumed = await made.millrace('resume', 'last');
          const last = resumed.code === 2 ? await made.millrace('run', 'w') : resumed;
          expect(last.code, last.output).toBe(0);
        }
        const found = await made.millrace(
          'query',
          'out',
          'SELECT count(*) AS n, count(DISTINCT id) AS ids FROM t',
          '--json',
        );
        expect(found.json()).toEqual([{ n: ROWS, ids: ROWS }]);
        expect(made.sh('find out tmp -name "*millrace-*"')).toBe('');
      },
    );

    test.each(['.millrace', 'out'])('a flow waits while %s is full', async (disk) => {
      const names = Array.from({ length: 20 }, (_, index) => `${index + 10}.txt`);
      const made = await onSmallDisks({
        'in/.keep': '',
        'flows/f.yaml': `
        flow: f
        processors:
          get: {get_file: {input_directory: in}, routes: {success: change}}
          change: {replace_text: {replacement_strategy: Prepend, replacement_value: "+", evaluation_mode: Entire text}, routes: {success: save}}
          save: {put_file: {directory: out}, routes: {success: end}}`,
      });
      const running = made.start('run', 'f', '--watch');
      made.folder.write('in/first.txt', 'a');
      await eventually(() => made.sh('ls out') !== '');
      made.fill(disk, moments(1, 100)[0]);
      for (const name of names) made.folder.write(`in/${name}`, name.repeat(50_000));
      await eventually(() => FULL.test(running.output()));
      made.free(disk);
      await eventually(() => made.sh('ls out').split('\n').length === names.length + 2).catch(() =>
        expect.fail(running.output()),
      );
      running.child.kill('SIGINT');
      expect((await running.ended).code, running.output()).toBe(0);
      expect(made.sh('ls in; cat out/* | wc -c').trim()).toBe(String(2 + names.length * 300_001));
    });
  },
);

test.skipIf(!canMount)('a server whose disk fills refuses runs, says why, and goes on when there is room', async () => {
  const made = await onSmallDisks({
    'workflows/tick.yaml': 'workflow: tick\nschedule: {every: 1s}\ntasks: {t: {timer: 1ms}}',
    'workflows/w.yaml': `
      workflow: w
      tasks:
        first: {command: "echo >>first; while [ ! -e go ]; do sleep 0.05; done", retry: {attempts: 2, delay: 1ms}}
        second: {after: [first], command: "echo >>second"}`,
  });
  const server = await made.serve();
  const id = await server.run('w');
  await eventually(() => made.folder.has('first'));
  made.fill('.millrace', 0);
  const refusal = await eventually(async () => {
    const { status, json } = await server.call('POST', 'workflows/tick/runs', {});
    return status !== 200 && json.error;
  });
  expect(refusal).toMatch(FULL);
  made.folder.write('go', '');
  await eventually(() => server.output().includes(id) && FULL.test(server.output()));
  made.free('.millrace');
  const ticks = (await server.runs('workflow=tick')).length;
  await eventually(async () => (await server.get(`runs/${id}`)).status === 'SUCCEEDED');
  await eventually(async () => (await server.runs('workflow=tick')).length > ticks);
  expect(made.folder.read('second')).toBe('\n');
});
