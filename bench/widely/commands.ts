// Every command, as a whole process, in a grown project.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { commands } from '../../src/cli/commands/list.ts';
import { createDatabase, postgresPrograms, startPostgres } from '../../tests/support/postgres-server.ts';
import { millrace, timeProcess } from '../measure.ts';
import { startServer, TOKEN } from '../start-server.ts';
import { callMillrace, failed, isWanted, printColumns, requireCases, secondsOf, sizesUpTo, times } from './cases.ts';
import { exportOf } from './exports.ts';
import { allowingStatus1, contentsOf, type GrownProject, inGrownProject, LARGE_PROJECT } from './grown-project.ts';

const NEED_A_CLUSTER = ['worker', 'workers', 'cluster', 'flow release'];

interface Setting extends GrownProject {
  /** Times the command with these arguments after the case's own. */
  time(more?: string[], env?: object): Promise<number>;
}

/** A command line, and how it is timed if it needs more than the project. */
type Case = string | [line: string, time: (setting: Setting) => Promise<number>];

const onBigRun = ({ time, run }: Setting) => time([run]);

const onWaitingRun =
  (...more: string[]) =>
  async ({ folder, time }: Setting) => {
    const child = spawn(millrace[0], [millrace[1], 'run', 'workflows/waiting.yaml'], {
      cwd: folder,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const ended = once(child, 'close');
    await once(child.stdout, 'data');
    await sleep(200);
    return time(['last', ...more]).finally(() => child.kill() && ended);
  };

async function onDeadLetter({ folder, time }: Setting): Promise<number> {
  const [{ id }] = JSON.parse(await callMillrace(folder, 'flow', 'dead', 'flows/failing.yaml', '--json'));
  return time([id]);
}

async function withPostgres(time: (url: string) => Promise<number>): Promise<number> {
  if (!postgresPrograms()) return Number.NaN;
  const server = await startPostgres();
  return time(await createDatabase(server.url)).finally(server.stop);
}

const importing = (product: keyof typeof exportOf): Case => [
  `import ${product}`,
  ({ folder, size, time }) => {
    const [name, text] = exportOf[product](size);
    writeFileSync(join(folder, name), text);
    return time([name, '--out', `.imported-${product}`]);
  },
];

const serve = (folder: string) => startServer(folder, [...millrace, 'serve', '--port', '0']);

const CASES: Case[] = [
  ...['init .new', 'schema', 'validate', 'list', 'test', 'graph big', 'graph big --format svg', 'variables big'],
  ...['run small', 'run big --dry-run', 'run big', 'preview sifting checked', 'runs', 'runs --json'],
  ['logs', onBigRun],
  ['stop', onWaitingRun()],
  ['abort', onWaitingRun()],
  ['raise', onWaitingRun('go')],
  [
    'resume',
    async ({ folder, time }) => {
      await callMillrace(folder, 'run', 'workflows/faulty.yaml').catch(allowingStatus1);
      return time(['last']);
    },
  ],
  ...[
    'connect shop',
    'tables shop',
    'tables shop t1',
    'copy shop copies --table *1 --mode incremental --cursor id',
    'state copies',
  ],
  ['query rows.csv', ({ time }) => time(['SELECT * FROM rows'])],
  ['query rows.csv --json', ({ time }) => time(['SELECT * FROM rows'])],
  ['slots', ({ time }) => withPostgres((url) => time([url]))],
  'flow dead failing',
  ['flow trace failing', onDeadLetter],
  ['flow content failing', onDeadLetter],
  ['flow drop failing', onDeadLetter],
  ...['flow replay failing --all', 'flow queues failing', 'flow queues failing save'],
  ...Object.keys(exportOf).map(importing),
  ...['users add ops', 'tokens add ci', 'secrets', 'backup state.tgz', 'restore state.tgz'],
  ['store copy', ({ time }) => withPostgres((url) => time([], { MILLRACE_STORE: url }))],
  ['serve', ({ folder }) => secondsOf(async () => (await serve(folder)).stop())],
  [
    'backfill small',
    async ({ folder, size, time }) => {
      const server = await serve(folder);
      const range = ['--from', `${2020 - Math.min(size / 10, 1000)}-01-01`, '--to', '2020-01-01'];
      return time([...range, '--server', server.url], { MILLRACE_TOKEN: TOKEN }).finally(server.stop);
    },
  ],
];

const lineOf = (test: Case): string => (typeof test === 'string' ? test : test[0]);

function timeCase(test: Case, project: GrownProject): Promise<number> {
  const time: Setting['time'] = (more = [], env = {}) => {
    const options = { cwd: project.folder, env: { ...process.env, ...env }, timeout: 60_000 };
    return secondsOf(() => timeProcess([...millrace, ...lineOf(test).split(' '), ...more], options));
  };
  return typeof test === 'string' ? time() : test[1]({ ...project, time });
}

export async function timeCommands(): Promise<void> {
  const declared = commands().flatMap((command) =>
    command.commands.length > 0 ? command.commands.map((inner) => `${command.name()} ${inner.name()}`) : command.name(),
  );
  const timed = CASES.flatMap((test) =>
    times(2, (words) =>
      lineOf(test)
        .split(' ', words + 1)
        .join(' '),
    ),
  );
  requireCases('commands', declared, [...timed, ...NEED_A_CLUSTER]);
  const wanted = CASES.filter((test) => isWanted('commands', lineOf(test)));
  if (wanted.length === 0) return;
  const entries = wanted.map((test): [string, number[]] => [lineOf(test), []]);
  for (const size of sizesUpTo(LARGE_PROJECT)) {
    await inGrownProject(size, async (project) => {
      for (const [at, test] of wanted.entries()) entries[at][1].push(await timeCase(test, project).catch(failed));
    });
  }
  printColumns('Command', entries);
  console.log(`\nThe large project: ${contentsOf(sizesUpTo(LARGE_PROJECT)[1])}.`);
  console.log(`Not timed, as they need a cluster: ${NEED_A_CLUSTER.join(', ')}.`);
}
