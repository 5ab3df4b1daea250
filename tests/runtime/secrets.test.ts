import { readdirSync, readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { dumpOf, onCluster } from '../support/cluster.ts';
import { project } from '../support/project.ts';

const SECRET = "p@ss'w0rd/é$1";

function stored(folder) {
  if (onCluster) return dumpOf(folder.cluster().MILLRACE_STORE);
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

test('a secret is masked as shells, logins, forms and SQL errors spell it', async () => {
  const folder = project({
    'wf.yaml': `
      workflow: wf
      connections: {db: "sqlite:x.db"}
      tasks:
        traced: {command: {shell: bash, run: 'set -x; printf "%q" {secret:KEY}; : {secret:URL}; echo; echo {secret:URL} | sed s/%40/@/'}}
        login: {command: 'for user in a ab abc; do printf "%s:%s!" $user {secret:KEY} | base64; done'}
        name: {sql: {connection: db, query: 'DROP TABLE "{secret:KEY}"'}}
        cut: {sql: {connection: db, query: "DELETE FROM a_table_that_is_missing WHERE the_first_column = '{secret:KEY}'"}}`,
  });
  const env = { KEY: `Zq9'a "b"  and several more words`, URL: 'postgres://u:Zq9p%40ss@host/db' };
  const { output } = await folder.start(['run', 'wf'], { env }).ended;
  expect(output.match(/\[login\] .*KEY:base64/g)).toHaveLength(3);
  expect(output + stored(folder)).not.toContain('Zq9');
});

test('a long secret is masked in broken lines of Base64, and a folder called .env is passed over', async () => {
  const folder = project({
    '.env/pyvenv.cfg': '',
    'wf.yaml': 'workflow: wf\ntasks: {a: {command: "echo {secret:KEY} | base64"}, b: {command: "echo {secret:UNSET}"}}',
  });
  const { output } = await folder.start(['run', 'wf'], { env: { KEY: 'abc'.repeat(50) } }).ended;
  expect([output.includes('base64row1'), output.includes('UNSET is not set')]).toEqual([true, true]);
  expect(output).not.toContain('YWJjYWJj');
});

test('a retry reads a secret that has been mended meanwhile', async () => {
  const folder = project({
    '.env': 'KEY=mistyped',
    'wf.yaml': 'workflow: wf\ntasks: {a: {command: "cp mended .env; grep {secret:KEY} .env", retry: 2}}',
    mended: 'KEY=hunter2000',
  });
  const { code, output } = await folder.millrace('run', 'wf');
  expect([code, output.includes('hunter')]).toEqual([0, false]);
});
