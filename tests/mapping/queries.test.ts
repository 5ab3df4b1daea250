// A filter or a query must give the values that the table does.
import { expect } from 'vitest';
import { mariadbDatabase, mariadbTest } from '../support/mariadb.ts';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { mappingProject } from './support.ts';

async function read(url, sources) {
  const steps = Object.entries(sources).map(
    ([name, options]) =>
      `  ${name}: ${JSON.stringify({ source: { connection: url, ...options } })}\n  ${name}_out: {from: ${name}, target: {file: ${name}.csv}}\n`,
  );
  const made = mappingProject(`steps:\n${steps.join('')}`);
  const { run } = await made.run();
  const rows = Object.fromEntries(Object.keys(sources).map((name) => [name, made.lines(`${name}.csv`).slice(1)]));
  return { ...rows, log: (await made.millrace('logs', run.id)).output };
}

const THREE_WAYS = {
  table: { table: 't' },
  filtered: { table: 't', where: 't.id > 0 -- all' },
  query: { query: '-- reversed\nSELECT * FROM t ORDER BY id DESC;' },
};

postgresTest('PostgreSQL: the same values three ways, and SQL in the zone of the server', async () => {
  const { url } = await postgresDatabase(`
    CREATE TYPE mood AS ENUM ('ok');
    CREATE TABLE t (id int, m money, f real, at timestamptz, span interval, e mood, s text);
    INSERT INTO t VALUES (1, 1234.5, 0.1, '2024-01-01 20:00Z', '26 hours', 'ok', ''), (2, NULL, 'NaN', '1800-01-01 00:00Z', NULL, NULL, 'DELETE');
    DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET TimeZone = ''Asia/Tokyo''', current_database()); END $$`);
  const rows = ['1,1234.50,0.1,2024-01-01 20:00:00+00,26:00:00,ok,""', '2,,NaN,1800-01-01 00:00:00+00,,,DELETE'];
  expect(
    await read(url, {
      ...THREE_WAYS,
      local: { table: 't', where: "at::date = '2024-01-02'", columns: ['id'] },
      twice: { query: "SELECT id, id, m FROM t WHERE s <> 'DELETE'", columns: ['a', 'b', 'c'] },
      script: { query: 'CREATE TEMP TABLE made AS SELECT 7 AS n; SELECT n FROM made' },
    }),
  ).toMatchObject({
    ...{ table: rows, filtered: rows, query: rows.toReversed() },
    ...{ local: ['1'], twice: ['1,1,1234.50'], script: ['7'] },
  });
});

mariadbTest('MariaDB: the same values three ways, and a zero date is told of', async () => {
  const { url, query } = await mariadbDatabase();
  await query('CREATE TABLE t (id int, f float, at timestamp(3) NULL, d date, span time, b bit(9), n decimal(6,2))');
  await query(`SET STATEMENT sql_mode = '' FOR INSERT INTO t VALUES
    (1, 1234567.9, '2024-01-01 10:00:00.5', '0000-00-00', '100:00:00', 300, -9999.99), (2, 0.1, NULL, '2024-02-29', '01:00:00', 0, 1)`);
  const rows = ['1,1234567.9,2024-01-01 10:00:00.5+00,,100:00:00,300,-9999.99', '2,0.1,,2024-02-29,01:00:00,0,1.00'];
  expect(
    await read(url, {
      ...THREE_WAYS,
      limited: {
        query: 'WITH u AS (SELECT * FROM t) SELECT f, id, id FROM u ORDER BY 2 DESC LIMIT 1',
        columns: ['a', 'b', 'c'],
      },
      computed: { query: 'SELECT @n := @n + 1, n / 3, "it\\\'s", NULL FROM t, (SELECT @n := 0) first WHERE id = 2' },
    }),
  ).toMatchObject({
    ...{ table: rows, filtered: rows, query: rows.toReversed() },
    ...{ limited: ['0.1,2,2'], computed: [expect.stringMatching(/^1(\.0)?,0\.333333,it's,$/)] },
    log: expect.stringContaining('column "d", zero or impossible dates became NULL: 1 in all'),
  });
});
