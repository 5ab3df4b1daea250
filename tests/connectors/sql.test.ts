import { describe, expect, test } from 'vitest';
import { postgresTest } from '../support/postgres.ts';
import { DATABASES, failureOf, runSql, store } from '../support/stores.ts';

process.env.TZ = 'Pacific/Chatham';

describe.each(DATABASES)('a sql task on %s', (kind) => {
  const table = () => store(kind, 'CREATE TABLE "T" (n integer)');

  test('counts changed rows, and gives a final row as typed outputs', async () => {
    const result = await runSql(
      await store(kind),
      `CREATE TABLE [T] (big bigint, price decimal(6,2), ratio float8, word text, moment timestamp(6), unset text);
       INSERT INTO [T] VALUES (9007199254740993, 19.9, 0.1, 'a;b', '2020-01-02 03:04:05.000006', NULL);
       UPDATE [T] SET unset = NULL; SELECT * FROM [T];`,
    );
    expect(result.rowsWritten).toBe(2);
    expect(Object.fromEntries(result.outputs)).toEqual({
      big: { type: 'bigint', text: '9007199254740993' },
      price: { type: 'decimal', text: '19.90' },
      ratio: { type: 'double', text: '0.1' },
      word: { type: 'string', text: 'a;b' },
      moment: { type: 'datetime', text: '2020-01-02T03:04:05.000006' },
      unset: { type: 'untyped', text: null },
    });
  });

  test('gives no outputs for a long result', async () => {
    const numbers = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) SELECT i FROM n';
    expect(await runSql(await table(), numbers)).toEqual({ outputs: undefined, rowsRead: 5000, rowsWritten: 0 });
  });

  test.each([
    [
      'INSERT INTO [T] VALUES (1);\nINSERT INTO missing VALUES (2)',
      /Statement 2, at line 2 \(INSERT INTO missing.*missing/,
      [],
    ],
    [
      `${'INSERT INTO [T] VALUES (1);\n'.repeat(kind === 'sqlite' ? 1500 : 3)}DELETE FROM missing; DELETE FROM [T]; COMMIT; DROP TABLE [T]`,
      kind === 'sqlite' ? /Statement 1501, at line 1501 \(DELETE FROM missing/ : /Statement 4, at line 4 /,
      [],
    ],
    ['BEGIN; INSERT INTO [T] VALUES (1); SELEC; COMMIT', /Statement 3/, []],
    ['BEGIN; INSERT INTO [T] VALUES (1); COMMIT', /did not fail/, [['1']]],
    ['INSERT INTO [T] VALUES (1); ROLLBACK; INSERT INTO [T] VALUES (2)', /did not fail/, [['2']]],
    ['INSERT INTO [T] VALUES (1); COMMIT; INSERT INTO [T] VALUES (2); SELEC', /Statement 4/, [['1']]],
    [kind === 'mariadb' ? 'OPTIMIZE TABLE [T]' : 'VACUUM', /did not fail/, []],
  ])('%j', async (script, outcome, rows) => {
    const database = await table();
    expect(await failureOf(runSql(database, script))).toMatch(outcome);
    expect(await database.rows('SELECT * FROM "T"')).toEqual(rows);
  });

  test('fails when a result fails after its first rows', async () => {
    const numbers = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9000)';
    const late = {
      postgres: `${numbers} SELECT 1 / (9000 - i) FROM n`,
      mariadb: `${numbers} SELECT 9223372036854766808 + i FROM n`,
      sqlite: `${numbers} SELECT json(iif(i = 9000, '{', '1')) FROM n`,
      duckdb: "SELECT if(i = 2900000, error('late'), i) FROM range(3000000) n(i)",
    };
    expect(await failureOf(runSql(await table(), late[kind]))).toMatch(/zero|range|malformed|late/);
  });
});

postgresTest('a constraint that is checked at the commit fails the task', async () => {
  const database = await store('postgres', 'CREATE TABLE t (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)');
  expect(await failureOf(runSql(database, 'INSERT INTO t VALUES (1), (1)'))).toContain('(n)=(1) already exists');
});

postgresTest.each(['COPY t FROM STDIN', 'COPY t TO STDOUT'])('%s is refused', async (statement) => {
  expect(await failureOf(runSql(await store('postgres', 'CREATE TABLE t AS SELECT 1 n'), statement))).toContain(
    'millrace copy',
  );
});
