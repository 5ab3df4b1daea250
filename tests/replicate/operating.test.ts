import { readdirSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { postgresTest } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { failureOf, replicate, store } from '../support/stores.ts';

test('a position outlives .millrace, and can be shown, reset and reloaded', async () => {
  const source = await store(
    'sqlite',
    "CREATE TABLE t (id integer PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')",
  );
  const target = await store('sqlite');
  const folder = project({
    'millrace.yaml': `connections: {shop: "${source.url}", store: "${target.url}"}`,
    'workflows/w.yaml':
      'workflow: w\ntasks: {t: {replicate: {from: shop, to: store, tables: {t: {mode: incremental, cursor: id}}}}}',
  });
  const run = async () => {
    await folder.millrace('run', 'w');
    return (await target.rows('SELECT v FROM t ORDER BY id')).join();
  };
  await run();
  rmSync(folder.path('.millrace'), { recursive: true });
  await source.rows("UPDATE t SET v = 'A' WHERE id = 1; DELETE FROM t WHERE id = 2");
  expect(await run()).toBe('a,b,c');
  expect((await folder.millrace('state', 'store', '--json')).json()).toMatchObject([
    { table: 't', mode: 'incremental', cursor: 'id', position: '3' },
  ]);
  expect((await folder.millrace('state', 'store', 'tt', '--reset')).output).toContain('Did you mean "t"?');
  await folder.millrace('state', 'store', 't', '--reset');
  expect(await run()).toBe('A,b,c');
  await folder.millrace('state', 'store', 't', '--reload');
  expect(await run()).toBe('A,c');
});

postgresTest('validate --connect finds each obstacle, and writes nothing', async () => {
  const source = await store(
    'postgres',
    `CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE hidden (id int); CREATE TABLE b (id int)`,
  );
  const role = `reader_${source.url.split('/').at(-1)}`;
  await source.rows(
    `CREATE ROLE ${role} LOGIN PASSWORD 'sesame'; GRANT SELECT ON a, b TO ${role}; REVOKE CREATE ON SCHEMA public FROM PUBLIC`,
  );
  const folder = project({
    '.env': 'PG=sesame',
    'millrace.yaml': `connections: {shop: "${source.url.replace(/\/\/.*@/, `//${role}:{secret:PG}@`)}", local: "sqlite:new/local.db"}`,
    'workflows/good.yaml':
      'workflow: good\ntasks: {t: {replicate: {from: shop, to: local, tables: {a: {mode: append, cursor: id}}}}}',
    'workflows/bad.yaml': `
      workflow: bad
      tasks:
        mail: {command: "echo {secret:ABSENT_TOKEN}"}
        read: {replicate: {from: shop, to: local, tables: {hidden: {}, absent: {}, b: {mode: incremental, cursor: id}}}}
        write: {replicate: {from: shop, to: shop, tables: {a: {as: c}}}}`,
  });
  expect((await folder.millrace('validate', 'good', '--connect')).output).toContain('valid');
  const { code, output } = await folder.millrace('validate', '--connect');
  for (const part of [
    'ABSENT_TOKEN',
    'permission denied for table hidden',
    'no table "absent"',
    '"b" has no primary key',
    'lacks CREATE ON SCHEMA public',
    'bad.yaml:5:',
  ])
    expect(output).toContain(part);
  expect([code, output.includes('sesame'), folder.has('new')]).toEqual([2, false, false]);
});

postgresTest('tables load side by side', async () => {
  // Each view waits until the other is being read.
  const waits = (name, own, other) => `CREATE VIEW ${name} AS SELECT meet('${own}', '${other}') AS v;`;
  const source = await store(
    'postgres',
    `CREATE SEQUENCE x; CREATE SEQUENCE y;
    CREATE FUNCTION meet(own regclass, other regclass) RETURNS int LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval(own);
      WHILE pg_sequence_last_value(other) IS NULL LOOP PERFORM pg_sleep(0.01); END LOOP; RETURN 1; END $$;
    ${waits('a', 'x', 'y')} ${waits('b', 'y', 'x')}`,
  );
  expect(await replicate(source, await store('postgres'), { tables: ['a', 'b'] })).toEqual({
    rowsRead: 2,
    rowsWritten: 2,
  });
});

postgresTest('a large table is read in key ranges from one snapshot, and a misfit still names its row', async () => {
  const source = await store(
    'postgres',
    `CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT i, 0 FROM generate_series(1, 110000) i; ANALYZE t`,
  );
  let isWriting = true;
  const writing = (async () => {
    while (isWriting) await source.rows('UPDATE t SET n = n + sign(id - 5) WHERE id IN (1, 110000)');
  })();
  for (const kind of ['postgres', 'duckdb']) {
    const target = await store(kind);
    expect(await replicate(source, target, { tables: ['t'], parallel: 3 })).toEqual({
      rowsRead: 110_000,
      rowsWritten: 110_000,
    });
    expect(await target.rows('SELECT count(*) AS a, sum(n) AS b FROM t')).toEqual([['110000', '0']]);
    if (kind === 'postgres')
      expect(Number(await target.rows("SELECT max(id) FROM t WHERE ctid < '(200,0)'"))).toBeGreaterThan(60_000);
  }
  isWriting = false;
  await writing;
  const narrow = await store('postgres', 'CREATE TABLE t (id smallint, n int)');
  await source.rows('CLUSTER t USING t_pkey');
  expect(await failureOf(replicate(source, narrow, { tables: ['t'], parallel: 3 }))).toContain(
    'row 32768: the value "32768"',
  );
});

test.each(['sqlite', 'duckdb'])(
  'a query on a %s file that does not exist yet creates nothing, and says so only if it fails',
  async (kind) => {
    const folder = project({
      'w.yaml': `workflow: w\ntasks: {t: {sql: {connection: "${kind}:new/none.db", query: SELECT 42 AS answer}}}`,
    });
    expect((await folder.millrace('query', `${kind}:new/none.db`, 'SELECT 42 AS answer', '--json')).json()).toEqual([
      { answer: 42 },
    ]);
    expect((await folder.millrace('run', 'w.yaml', '--json')).json().tasks.t.outputs).toEqual({ answer: 42 });
    expect((await folder.millrace('query', `${kind}:new/none.db`, 'SELECT * FROM t')).output).toContain(
      'none.db, which does not exist',
    );
    expect(readdirSync(folder.root)).not.toContain('new');
  },
);

test('a link can read what CHECKCACHE found', async () => {
  const folder = project({
    'in/t.csv': 'id\n1\n2\n',
    'out/t.csv': 'id\n1\n',
    'w.yaml': `
      workflow: w
      tasks:
        check: {replicate: {from: "file:in", to: "file:out", query: CHECKCACHE t}}
        alarm: {after: {check: $check.rows_missing = 1}, timer: 1ms}`,
  });
  expect((await folder.millrace('run', 'w.yaml', '--json')).json().tasks.alarm.status).toBe('SUCCEEDED');
});

postgresTest("validate --connect checks a session's tables, with the values of its parameter file", async () => {
  const shop = await store('postgres', 'CREATE TABLE orders (id int); CREATE TABLE locked (id int)');
  const role = `mapper_${shop.url.split('/').at(-1)}`;
  await shop.rows(`CREATE ROLE ${role} LOGIN PASSWORD 'sesame'; GRANT ALL ON orders TO ${role}`);
  const workflow = (name, tasks) => `workflow: ${name}\nparameter_file: run.par\ntasks: ${tasks}`;
  const folder = project({
    'millrace.yaml': `connections: {shop: "${shop.url.replace(/\/\/.*@/, `//${role}:sesame@`)}", local: "sqlite:new.db"}`,
    'run.par': '[Global]\n$DBConnection1=shop\n',
    'mappings/m.yaml': `
      mapping: m
      parameters: {read: {type: string, default: orders}}
      steps:
        rows: {source: {connection: $DBConnection1, table: $$read}}
        out: {from: rows, target: {connection: local, table: copy}}`,
    'workflows/good.yaml': workflow('good', '{s: {session: m}}'),
    'workflows/bad.yaml': workflow(
      'bad',
      `
  misspelt: {session: {mapping: m, with: {read: "'ordrs'"}}}
  query: {session: {mapping: m, overrides: {rows: {query: SELECT nought FROM orders}}}}
  write: {session: {mapping: m, overrides: {out: {connection: shop, table: locked}}}}`,
    ),
  });
  expect(await folder.millrace('validate', 'good', '--connect')).toMatchObject({ code: 0, stderr: '' });
  const { code, output } = await folder.millrace('validate', 'bad', '--connect');
  expect(output).toMatch(/"misspelt", step "rows": There is no table "ordrs".*Did you mean "orders"/s);
  expect(output).toMatch(/"query", step "rows".*"nought" does not exist/);
  expect(output).toMatch(/"write", step "out".*locked/);
  expect([code, folder.has('new.db')]).toEqual([2, false]);
});
