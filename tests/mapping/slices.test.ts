// Between two servers, a large source goes through a row-by-row mapping a slice at a time. Nothing else may differ.
import { expect } from 'vitest';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { mappingProject } from './support.ts';

/** They make 24 MB, or about three slices. */
const ROWS = 24_000;

async function between(columns, amount = 'i', head = '') {
  const { url, query } = await postgresDatabase(`
    CREATE TABLE s AS SELECT i AS id, (${amount})::numeric(10,2) AS amount, repeat('x', 1000) AS note
      FROM generate_series(1, ${ROWS}) i;
    CREATE TABLE t (id int CHECK (id NOT IN (3, ${ROWS - 1})), amount numeric, note text, n numeric)`);
  const made = mappingProject(`
    ${head}
    steps:
      rows: {source: {connection: "${url}", query: SELECT * FROM s ORDER BY id}}
      odd: {from: rows, filter: "MOD(id, 2) = 1"}
      made: {from: odd, expression: ${columns}}
      out: {from: made, target: {connection: "${url}", table: t}}`);
  const totals = async () =>
    Object.values((await query('SELECT count(*), count(DISTINCT id) AS ids, max(n) FROM t'))[0]);
  return { ...made, totals, log: async () => (await made.millrace('logs', 'last')).stdout };
}

postgresTest('counts, and the places of rows that steps and the table reject, run on across slices', async () => {
  const made = await between(`{n: "IIF(id = 19001, ERROR('no'), id)"}`, 'i', 'max_errors: any');
  expect(await made.run()).toMatchObject({ rowsRead: ROWS, rowsWritten: ROWS / 2 - 3, rowsRejected: 3 });
  expect(await made.totals()).toEqual([ROWS / 2 - 3, ROWS / 2 - 3, ROWS - 3].map(String));
  expect(made.rejects().map((line) => line.split(',', 2).join(' '))).toEqual(
    ['made row 19001', 'out row 3', `out row ${ROWS - 1}`].map((place) => `${place} of the query`),
  );
  expect(await made.log()).not.toContain('rows: read');
});

postgresTest('a bad row in a late slice leaves the table as it was', async () => {
  const made = await between(`{id: id + 1, n: "IIF(id = ${ROWS - 1}, ERROR('no'), id)"}`);
  expect((await made.attempt()).error).toContain(`"made" rejected row ${ROWS - 1} of the query`);
  expect(await made.totals()).toEqual(['0', '0', null]);
});

postgresTest.for([
  ['a running total', '{id: id + 1, n: CUME(1)}', 'i'],
  ['a late NaN', '{id: id + 1, n: (id + 1) / 2}', `CASE WHEN i = ${ROWS - 1} THEN 'NaN' ELSE i::text END`],
])('%s has all rows go at once', async ([, columns, amount]) => {
  const made = await between(columns, amount);
  expect(await made.run()).toMatchObject({ rowsRead: ROWS, rowsWritten: ROWS / 2 });
  expect(await made.totals()).toEqual(Array(3).fill(String(ROWS / 2)));
  expect(await made.log()).toContain('rows: read 24,000 rows');
});
