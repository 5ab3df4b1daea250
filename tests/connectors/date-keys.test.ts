import { expect, test } from 'vitest';
import { mappingProject } from '../mapping/support.ts';
import { files, replicate, store } from '../support/stores.ts';

const STORED = ['2024-01-01T10:00:00', '2024-01-02T10:00:00.500Z', '2024-01-03 10:00:00.000000', '2024-01-04 10:00:00'];
const FILL = `INSERT INTO t VALUES ${STORED.map((at) => `(1, '${at}', 'old')`)}, (2, '${STORED[0]}', 'old')`;
const FRESH = ['01 10:00:00', '02 10:00:00.5', '03 10:00:00', '04T10:00:00', '01 10:00:00.5'];
const CSV = `id,at,v\n${FRESH.map((at) => `1,2024-01-${at},new\n`).join('')}`;
const MERGED = [...STORED.map((at) => `1|${at}|new`), `2|${STORED[0]}|old`, '1|2024-01-01 10:00:00.5|new'];
const ALL = 'SELECT * FROM t ORDER BY rowid';

test.each(['at DATETIME, v TEXT, PRIMARY KEY (id, at)', 'at TEXT, v TEXT'])(
  'a merge into SQLite finds a date however it is spelt in (%s)',
  async (columns) => {
    const to = await store('sqlite', `CREATE TABLE t (id INT, ${columns}); ${FILL}`);
    const t = { mode: 'incremental', cursor: 'id', key: ['id', 'at'] };
    await replicate(files({ 't.csv': CSV }), to, { tables: { t } });
    expect((await to.rows(ALL)).map((row) => row.join('|'))).toEqual(MERGED);
  },
);

test("so does a mapping's upsert", async () => {
  const db = await store('sqlite', `CREATE TABLE t (id INT, at DATETIME, v TEXT, PRIMARY KEY (id, at)); ${FILL}`);
  await mappingProject(
    `
    steps:
      rows: {source: {file: t.csv}}
      out: {from: rows, target: {connection: db, table: t, mode: upsert}}`,
    { 't.csv': CSV, 'millrace.yaml': `connections: {db: "${db.url}"}` },
  ).run();
  expect((await db.rows(ALL)).map((row) => row.join('|'))).toEqual(MERGED);
});
