import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

async function runCommand(body, files = {}) {
  const folder = project({ 'wf.yaml': `workflow: wf\ntasks:\n  a: ${JSON.stringify(body)}`, ...files });
  return { folder, task: (await folder.millrace('run', 'wf', '--json')).json().tasks.a };
}

test('commands run in order, each in its own shell, until one fails', async () => {
  const { folder, task } = await runCommand({
    command: ['x=1; cd /', 'echo "x=$x" > trace; echo oops >&2; exit 3', 'touch never'],
  });
  expect(task).toMatchObject({ status: 'FAILED', error: expect.stringMatching(/status 3: oops/) });
  expect([folder.read('trace'), folder.has('never')]).toEqual(['x=\n', false]);
});

test('with ignore_failures all run, and the task succeeds', async () => {
  const { folder, task } = await runCommand({ command: { run: ['false', 'touch after'], ignore_failures: true } });
  expect([task.status, folder.has('after')]).toEqual(['SUCCEEDED', true]);
});

test('the long form sets the shell, the folder and the environment', async () => {
  const command = {
    run: '[[ $WHO == wf ]] && touch here',
    shell: 'bash -e',
    cwd: 'sub',
    env: { WHO: '{pipeline:workflow}' },
  };
  expect((await runCommand({ command }, { 'sub/keep': '' })).folder.has('sub/here')).toBe(true);
});

test('outputs are exact, on one line or several', async () => {
  const given = 'zip=01234\r\nsum=a=b \n\ntext<<END\none\n\ntwo\nEND\n';
  const { task } = await runCommand({ command: 'cat given > $MILLRACE_OUTPUT' }, { given });
  expect(task.outputs).toEqual({ zip: '01234', sum: 'a=b ', text: 'one\n\ntwo' });
});

test("{env:name} reads the before hook's outputs, then the environment", async () => {
  const hooks = { before: { command: 'echo HOME=hook >> $MILLRACE_OUTPUT' } };
  const { folder } = await runCommand({ hooks, command: 'echo {env:HOME} {env:PATH} > seen' });
  expect(folder.read('seen')).toBe(`hook ${process.env.PATH}\n`);
});

test('a name with no value fails the task before its first command', async () => {
  const { folder, task } = await runCommand({ command: ['touch ran', 'echo {env:NO_SUCH}'] });
  expect([task.status, folder.has('ran')]).toEqual(['FAILED', false]);
});

test.each([
  [{ run: 'true', cwd: 'gone' }, /gone does not exist/],
  [{ run: 'true', shell: 'no-such-shell' }, /no program "no-such-shell"/],
  ['echo junk > $MILLRACE_OUTPUT', /Line 1 of \$MILLRACE_OUTPUT/],
])('%j fails with its cause', async (command, message) => {
  expect((await runCommand({ command })).task.error).toMatch(message);
});
