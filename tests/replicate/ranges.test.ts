import mysql from 'mysql2/promise';
import { expect, onTestFinished, test } from 'vitest';
import { withDatabase } from '../../src/connectors/connect.ts';
import { decodeRows } from '../../src/connectors/formats/wire.ts';
import { mariadbTest } from '../support/mariadb.ts';
import { contextFor, replicate, store } from '../support/stores.ts';

/** The ids in the order that they come in, and the sum of `n`. */
function readInRanges(source, meanwhile = () => {}) {
  const context = contextFor({ source });
  return withDatabase(context.connection('source'), 'read', context, async (database) => {
    const { ranges } = await database.rowsOf((await database.listTables()).find((one) => one.inDefaultSchema));
    const rows = [];
    for await (const batch of ranges.all(await ranges.bounds(3)).read()) {
      if (rows.length === 0) await meanwhile();
      for (const row of decodeRows(batch)) rows.push(row.map(Number));
    }
    const isInOrder = rows.every(([id], index) => index === 0 || id > rows[index - 1][0]);
    return { count: new Set(rows.map(([id]) => id)).size, sum: rows.reduce((sum, [, n]) => sum + n, 0), isInOrder };
  });
}

const TABLE = 'CREATE TABLE t (id bigint PRIMARY KEY, n int, pad text);';
const MARIADB = `${TABLE} INSERT INTO t SELECT CAST(seq AS SIGNED) - 100, 1, repeat('x', 200) FROM seq_1_to_6000`;

mariadbTest('MariaDB is read in ranges that all see one moment, while money moves between them', async () => {
  const source = await store('mariadb', MARIADB);
  const writer = await mysql.createConnection({ uri: source.url, multipleStatements: true });
  onTestFinished(() => writer.destroy());
  const transfer = 'BEGIN; UPDATE t SET n = n - 1 WHERE id = 1; UPDATE t SET n = n + 1 WHERE id = 5000;';
  const moved = () => writer.query(`${transfer} COMMIT`);
  expect(await readInRanges(source, moved)).toEqual({ count: 6000, sum: 6000, isInOrder: false });

  // It could commit between two of the snapshots, so one session reads it all.
  await writer.query(transfer);
  expect(await readInRanges(source, () => writer.query('COMMIT'))).toEqual({ count: 6000, sum: 6000, isInOrder: true });
});

test('SQLite is read in ranges, which keep their order and may revise a type', async () => {
  const source = await store(
    'sqlite',
    `${TABLE} INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 100000)
     SELECT i, 1, NULL FROM n`,
  );
  expect(await readInRanges(source)).toEqual({ count: 100000, sum: 100000, isInOrder: true });
  await source.rows("UPDATE t SET n = 'many' WHERE id = 99999");
  const target = await store('duckdb');
  await replicate(source, target, { tables: ['t'], parallel: 3 });
  expect(await target.rows('SELECT count(DISTINCT id), max(n) FROM t')).toEqual([['100000', 'many']]);
});
