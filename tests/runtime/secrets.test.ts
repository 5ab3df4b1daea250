import { readdirSync, readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

const SECRET = "p@ss'w0rd/é$1";

function stored(folder) {
  const paths = readdirSync(folder.path('.millrace'), { recursive: true }).map((name) =>
    folder.path(`.millrace/${name}`),
  );
  return paths.map((path) => (statSync(path).isFile() ? readFileSync(path, 'utf8') : '')).join('');
}

test('a secret reaches tasks, over outputs and a resume, and never a log or the store', async () => {
  const folder = project({
    '.env': `KEY="${SECRET}"`,
    'wf.yaml': `
      workflow: wf
      variables: {login: "me:{secret:KEY}"}
      tasks:
        a:
          command: |
            printf '%s\\n' {secret:KEY}
            printf %s {secret:KEY} | base64
            printf 'token=<%s>\\n' {secret:KEY} >> $MILLRACE_OUTPUT
        copy: {after: a, assign: {again: $$token}}
        b:
          after: copy
          command: |
            printf '%s ' {pipeline:again} {pipeline:login} | tee seen >&2
            test -e go`,
  });
  const first = await folder.millrace('run', 'wf');
  folder.write('go', '');
  const second = await folder.millrace('resume', 'last', '--json');
  expect([first.code, second.code]).toEqual([1, 0]);
  expect(folder.read('seen')).toBe(`<${SECRET}> me:${SECRET} `);
  expect(second.json().tasks.a.outputs.token).toBe('<{secret:KEY}>');

  const others = [
    ['logs', 'last'],
    ['runs', '--json'],
    ['run', 'wf', '--dry-run'],
  ].map((args) => folder.millrace(...args));
  const shown = [first, second, ...(await Promise.all(others))].map(({ output }) => output).join('');
  for (const spelling of ['w0rd', Buffer.from(SECRET).toString('base64').slice(0, 12)]) {
    expect(shown).not.toContain(spelling);
    expect(stored(folder)).not.toContain(spelling);
  }
});

test('a secret that is printed in pieces is masked', async () => {
  const folder = project({
    'wf.yaml': 'workflow: wf\ntasks: {a: {command: ": {secret:KEY}; printf hunter; sleep 0.2; printf 2000"}}',
  });
  expect((await folder.start(['run', 'wf'], { env: { KEY: 'hunter2000' } }).ended).output).not.toContain('hunter');
});

test("data that spells a secret's reference stays text", async () => {
  const folder = project({
    '.env': 'KEY=hunter2000',
    given: 'v={secret:KEY} {pipeline:runid}\n',
    'wf.yaml':
      'workflow: wf\ntasks: {a: {command: cat given > $MILLRACE_OUTPUT}, b: {after: a, command: "echo {pipeline:v} > seen"}}',
  });
  await folder.millrace('run', 'wf');
  expect(folder.read('seen')).toBe('{secret:KEY} {pipeline:runid}\n');
});

test('a missing secret fails its task, and is named', async () => {
  const folder = project({ 'wf.yaml': 'workflow: wf\ntasks: {a: {command: "touch ran {secret:NO_SUCH}"}}' });
  expect((await folder.millrace('run', 'wf', '--json')).json().tasks.a.error).toMatch(/NO_SUCH is not set.*\.env/s);
  expect(folder.has('ran')).toBe(false);
});
