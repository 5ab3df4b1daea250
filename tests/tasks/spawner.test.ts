import { describe, expect, test } from 'vitest';
import { onCluster } from '../support/cluster.ts';
import { eventually, isAlive, writtenPid } from '../support/processes.ts';
import { project } from '../support/project.ts';

const CROWDING = 'until test -e taken; do sleep 0.1; done';

/** `busy` goes on until a spawner has taken over from the run's own process, whose id `own` notes. */
const afterMany = (tasks) =>
  project({
    'wf.yaml': JSON.stringify({
      workflow: 'wf',
      stop_grace: '300ms',
      tasks: {
        own: { command: 'echo $PPID > own' },
        ...Object.fromEntries(['a', 'b', 'c'].map((name) => [name, { command: CROWDING }])),
        busy: {
          after: ['own'],
          command: 'read own < own; test $PPID != $own && touch taken',
          retry: { attempts: 2000, delay: '5ms' },
        },
        ...Object.fromEntries(
          Object.entries(tasks).map(([name, task]) => [name, { after: ['busy', 'a', 'b', 'c'], ...task }]),
        ),
      },
    }),
  });

const SLEEPER = { command: 'echo $PPID > spawner; test -e pid && exit; sleep 600 & echo $! > pid; wait' };

describe.runIf(process.platform === 'linux' && !onCluster)('commands that a spawner starts', () => {
  test('give their outputs, logs and failures as any others', async () => {
    const folder = afterMany({
      gives: { command: { run: 'echo "got=$WORD $MILLRACE_TASK" > "$MILLRACE_OUTPUT"', env: { WORD: 'é' } } },
      floods: { command: 'seq 400000; printf "last é"' },
      fails: { command: 'echo fine; printf "no such luck" >&2; exit 3' },
      dies: { command: 'kill -9 $$' },
      lingers: { command: 'sleep 5 & echo $PPID > spawner' },
      nowhere: { command: { run: 'true', cwd: 'gone' } },
      nothing: { command: { run: 'true', shell: 'no-such-shell' } },
    });
    const { tasks } = (await folder.millrace('run', 'wf', '--json')).json();
    expect(tasks).toMatchObject({
      gives: { outputs: { got: 'é gives' } },
      floods: { status: 'SUCCEEDED' },
      fails: { error: expect.stringContaining('exited with status 3: no such luck') },
      dies: { error: expect.stringContaining('was killed by SIGKILL') },
      lingers: { status: 'SUCCEEDED' },
      nowhere: { error: expect.stringContaining('gone does not exist') },
      nothing: { error: expect.stringContaining('There is no program "no-such-shell"') },
    });
    const log = (await folder.millrace('logs', 'last', 'floods')).stdout;
    expect(log.match(/ \d+$/gm).map(Number)).toEqual(Array.from({ length: 400_000 }, (_, index) => index + 1));
    expect(log).toContain('last é');
    expect(folder.read('spawner')).not.toBe(folder.read('own'));
    expect(isAlive(Number(folder.read('spawner')))).toBe(false);
  });

  test('end with their groups when the run is stopped', async () => {
    const folder = afterMany({ slow: SLEEPER });
    const run = folder.start(['run', 'wf', '--json']);
    const pid = await writtenPid(folder, 'pid');
    for (const each of [run.child.pid, Number(folder.read('spawner'))]) process.kill(each, 'SIGINT');
    expect((await run.ended).json().tasks.slow.status).toBe('STOPPED');
    expect(isAlive(pid)).toBe(false);
  });

  test('are ended and fail when it is killed, and later ones run', async () => {
    const folder = afterMany({ slow: SLEEPER, later: { after: { slow: 'always' }, command: 'true' } });
    const run = folder.start(['run', 'wf', '--json']);
    const pid = await writtenPid(folder, 'pid');
    process.kill(Number(folder.read('spawner')), 'SIGKILL');
    expect((await run.ended).json().tasks).toMatchObject({
      slow: { status: 'FAILED', error: expect.stringContaining('was cut off') },
      later: { status: 'SUCCEEDED' },
    });
    expect(isAlive(pid)).toBe(false);
  });

  test('are ended by the resume after a crash, which the spawner does not outlive', async () => {
    const folder = afterMany({ slow: SLEEPER });
    const run = folder.start(['run', 'wf']);
    const pid = await writtenPid(folder, 'pid');
    run.child.kill('SIGKILL');
    await eventually(() => !isAlive(Number(folder.read('spawner'))));
    expect(isAlive(pid)).toBe(true);
    expect((await folder.millrace('resume', 'last')).code).toBe(0);
    expect(isAlive(pid)).toBe(false);
  });
});
