// The package as a program finds it in node_modules.
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { example, project, repository } from '../support/project.ts';

function withPackage(folder) {
  mkdirSync(folder.path('node_modules'));
  symlinkSync(repository, folder.path('node_modules/millrace'));
  const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: folder.root }).catch((error) => error);
  return { ...folder, node };
}

test("the manual's program runs a project, into the history of the command line", async () => {
  const folder = withPackage(project());
  await folder.millrace('init');
  folder.write('report.mjs', /```js\n(.*?)```/s.exec(readFileSync(join(repository, 'docs/extending.md'), 'utf8'))[1]);
  const { stdout, stderr } = await folder.node('report.mjs');
  expect(stderr).toBe('');
  expect(stdout).toMatch(/Hi! The warehouse holds 3 cities.*Lisbon.*Kyoto.*Quito/s);
  expect((await folder.millrace('runs', '--json')).json()).toMatchObject([{ workflow: 'hello', status: 'SUCCEEDED' }]);
});

test('from CommonJS, it stops, resumes and lists runs, runs a flow, and rejects a bad call', async () => {
  const folder = withPackage(
    project({
      'w.yaml': 'workflow: w\ntasks: {a: {command: "test -e go || { echo waiting; sleep 60; }"}}',
      'f.yaml': 'flow: f\nprocessors: {make: {generate_flow_file: {}, routes: {success: end}}}',
      'main.cjs': `
        const { BadCall, openProject } = require('millrace');
        openProject().then(async (project) => {
          const stop = new AbortController();
          const stopped = await project.run('w', { signal: stop.signal, onLog: () => stop.abort() });
          require('node:fs').writeFileSync('go', '');
          console.log(JSON.stringify([
            stopped.status,
            (await project.resume(stopped.id)).status,
            (await project.runs()).length,
            (await project.runFlow('f.yaml')).processors.make.out,
            await project.validate(),
            await project.run('x').catch((error) => error instanceof BadCall),
          ]));
          await project.close();
        });`,
    }),
  );
  const { stdout, stderr } = await folder.node('main.cjs');
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toEqual(['STOPPED', 'SUCCEEDED', 1, { success: 1 }, [], true]);
});

test('its types fit the example plug-in, and find mistakes', async () => {
  const folder = withPackage(example('plug-in'));
  folder.write(
    'wrong.mts',
    `
    import { defineFunction, defineTask, fields, openProject, z } from 'millrace';
    const options = z.object({ name: fields.text });
    export type Options = z.infer<typeof options>;
    // @ts-expect-error
    defineTask({ kind: 'a', summary: '', options, example: { name: 1 }, run: ({ nmae }) => {} });
    // @ts-expect-error
    defineFunction({ name: 'A', summary: '', takes: ['bigint'], gives: 'string', run: (number) => number });
    // @ts-expect-error
    (await (await openProject()).run('a')).status === 'DONE';`,
  );
  folder.write('package.json', '{"type": "module"}');
  const flags = '--noEmit --strict --module nodenext --target es2023'.split(' ');
  const checked = await folder.node(
    join(repository, 'node_modules/typescript/bin/tsc'),
    ...flags,
    'wrong.mts',
    'plugins/payments.ts',
  );
  expect(checked).toMatchObject({ stdout: '', stderr: '' });
});
