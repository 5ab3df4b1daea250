import { expect, test } from 'vitest';
import { browserTest, openApp } from '../support/browser.ts';
import { example, project } from '../support/project.ts';
import { serve } from '../support/server.ts';

const HEAD = "import { defineConnector, defineFunction, defineProcessor, defineTask, fields, z } from 'millrace';\n";

const withPlugin = (source, files) =>
  project({ 'millrace.yaml': 'plugins: own.mjs', 'own.mjs': HEAD + source, ...files });

test("a plug-in's options and arguments are checked like any others, and are in the schema", async () => {
  const folder = example('plug-in');
  folder.write(
    'workflows/slips.yaml',
    `
    workflow: slips
    connections: {days: {url: "calendar:2025", wekend: []}}
    tasks:
      a: {expect_rows: {connection: warehouse, table: t, at_lest: 1}}
      b: {expect_row: {}}
      c: {decision: "IS_IBAN('a', 'b')"}`,
  );
  const [{ code, stderr }, schema] = await Promise.all([folder.millrace('validate'), folder.millrace('schema')]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/slips.yaml:2:\d+: "wekend".*\s+Did you mean "weekend"/);
  expect(stderr).toMatch(/slips.yaml:4:\d+: "at_lest".*\s+Did you mean "at_least"/);
  expect(stderr).toMatch(/slips.yaml:5:\d+: .*\s+Did you mean "expect_rows"/);
  expect(stderr).toMatch(/slips.yaml:6:\d+: .*IS_IBAN/);
  expect(schema.stdout).toContain('The fewest rows that will do.');
});

test('a plug-in that cannot be loaded is reported at its line', async () => {
  const task = (more) =>
    `${HEAD}export default defineTask({kind: 'own', summary: 'x', options: z.object({}), example: {}, run() {}, ${more}});`;
  const broken = {
    'syntax.ts': ['export const = 1;', /Unexpected token/],
    'empty.cjs': ['module.exports = {};', /exports no component/],
    'taken.ts': [task("kind: 'sql'"), /name of the task "sql" is taken/],
    'slip.ts': [task('runs: 1'), /Unrecognized key: "runs"/],
    'example.ts': [task('example: {a: 1}'), /example that does not fit/],
  };
  const folder = project({
    ...Object.fromEntries(Object.entries(broken).map(([name, [source]]) => [name, source])),
    'millrace.yaml': `plugins:\n${[...Object.keys(broken), 'absent'].map((name) => `  - ${name}\n`).join('')}`,
  });
  const { code, json } = await folder.millrace('validate', '--json');
  expect(code).toBe(2);
  expect(json().problems.map(({ at, cause }) => [at.line, cause])).toEqual(
    [...Object.values(broken), ['', /no such file or package/]].map(([, cause], at) => [
      at + 2,
      expect.stringMatching(cause),
    ]),
  );
});

test('values pass exactly through a function and a connector, and a fault rejects only its row', async () => {
  const folder = withPlugin(
    `import { writeFileSync } from 'node:fs';
    export const same = defineFunction({name: 'SAME', summary: 'x', takes: ['decimal', 'datetime'], gives: 'decimal',
      run(amount, at) { if (Number(amount) === 0) throw new Error('Nothing at ' + at + '.'); return amount; }});
    export const box = defineConnector({scheme: 'box', summary: 'x', options: z.object({}), example: 'box:a',
      open: (url, options, {root}) => ({
        tables: () => ['mapped', {name: 'source', key: ['id'], types: {amount: 'decimal(20,2)'}}],
        read: () => [
          {id: 9007199254740993n, amount: '1234567890123456.78', note: '', zip: '01234', at: '2024-02-29T10:00:00'},
          {id: 2, amount: '0', note: null, zip: '1', at: '2024-03-01T00:00:00'}],
        async write(table, {mode, rows}) {
          const all = [];
          for await (const row of rows) all.push(row);
          writeFileSync(root + '/' + table + '.json', JSON.stringify({mode, all}));
        }})});`,
    {
      'm.yaml': `
        mapping: m
        max_errors: 1
        reject_file: rejects.csv
        steps:
          in: {source: {connection: "box:a", table: source}}
          same: {from: in, expression: {amount: "SAME(amount, at)"}}
          out: {from: same, target: {connection: "box:b", table: mapped}}`,
      'w.yaml': `
        workflow: w
        tasks:
          map: {session: m}
          copy: {replicate: {from: "box:a", to: "box:b", tables: {source: {as: copied}}}}
          rising: {on_error: continue, replicate: {from: "box:a", to: "box:b", tables: {source: {as: new, mode: append, cursor: id}}}}`,
    },
  );
  const { json, stderr } = await folder.millrace('run', 'w', '--json');
  expect(json().status, stderr).toBe('SUCCEEDED');
  const first = { id: '9007199254740993', amount: '1234567890123456.78', note: '', zip: '01234' };
  expect(JSON.parse(folder.read('mapped.json'))).toMatchObject({ mode: 'insert', all: [first] });
  expect(JSON.parse(folder.read('copied.json'))).toMatchObject({
    mode: 'replace',
    all: [first, { id: 2, note: null }],
  });
  expect(folder.read('rejects.csv')).toContain('SAME: Nothing at 2024-03-01T00:00:00');
  expect(json().tasks.rising.error).toContain('has no table "new" to add rows to');
});

test('a source keeps state, a throw fails its item, and a task that hangs still times out', async () => {
  const folder = withPlugin(
    `const usual = {summary: 'x', options: z.object({}), example: {}};
    export default [
      defineProcessor({...usual, kind: 'counter', *poll(options, {state}) {
        const next = (state.get('last') ?? 0) + 1;
        state.set('last', next);
        yield {content: {next}, attributes: {filename: next + '.json'}};
      }}),
      defineProcessor({...usual, kind: 'odd', process(item) { if (item.json().next % 2 === 0) throw new Error('It is even.'); }}),
      defineTask({...usual, kind: 'hang', run: () => new Promise(() => {})})];`,
    {
      'f.yaml': `
        flow: f
        processors:
          count: {counter: {}, routes: {success: odd}}
          odd: {odd: {}, routes: {success: end}}`,
      'w.yaml': 'workflow: w\nstop_grace: 10ms\ntasks: {a: {hang: {}, timeout: 10ms}}',
      'tests/f.yaml': `
        test: f
        run: f
        real: [count, odd]
        expect: {routes: {odd.success: ['{"next":1}']}}
        followed_by:
          - expect: {dead_letters: [{attributes: {filename: 2.json, error.message: It is even.}}]}`,
    },
  );
  const [tested, hung] = await Promise.all([folder.millrace('test'), folder.millrace('run', 'w', '--json')]);
  expect(tested.output).toContain('1 test passed.');
  expect(hung.json().tasks.a).toMatchObject({ status: 'FAILED', error: expect.stringMatching(/time/i) });
});

browserTest("a server runs a plug-in's components, and the designer has their forms", async () => {
  const server = await serve(example('plug-in'));
  const run = await server.ended(await server.run('payments'));
  expect(run).toMatchObject({ status: 'SUCCEEDED', tasks: { enough: { outputs: { rows: 2 } } } });
  const page = await openApp(server);
  await page.goto(`${server.url}/#/design/workflows/payments.yaml`);
  await page.locator('.react-flow__node', { hasText: 'enough' }).click();
  await page.getByText('The fewest rows that will do.').waitFor();
  expect(await page.getByLabel(/^at.least/i).inputValue()).toBe('2');
});
