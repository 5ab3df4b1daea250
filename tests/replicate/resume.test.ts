import { describe, expect, test } from 'vitest';
import { hasMariadb } from '../support/mariadb.ts';
import { hasPostgres } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { failureOf, files, replicate, store } from '../support/stores.ts';

const COUNT = 30_000;
const ids = Array.from({ length: COUNT }, (_, index) => index + 1);
const TABLE = 'CREATE TABLE t (id int PRIMARY KEY, v varchar(100))';
const FILLINGS = {
  postgres: `INSERT INTO t SELECT i, repeat('x', 60) FROM generate_series(1, ${COUNT}) i`,
  mariadb: `INSERT INTO t SELECT seq, repeat('x', 60) FROM seq_1_to_${COUNT}; ANALYZE TABLE t`,
  sqlite: `INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < ${COUNT})
    SELECT i, printf('%.60c', 'x') FROM n`,
};
const csv = (order = ids) => files({ 't.csv': `id,v\n${order.map((id) => `${id},${'x'.repeat(60)}\n`).join('')}` });
const filled = (kind) => (kind === 'csv' ? csv() : store(kind, `${TABLE}; ${FILLINGS[kind]}`));
const totals = async (target) =>
  (await target.rows('SELECT count(*) a, sum(id) b, sum(length(v)) c FROM t'))[0].map(Number);
const WHOLE = [COUNT, (COUNT * (COUNT + 1)) / 2, COUNT * 60];
const BODY = { tables: ['t'], commit_every: 5000 };
const ownTables = (target) =>
  target.rows(`SELECT table_name FROM information_schema.tables WHERE table_name LIKE 'millrace%'
    AND table_schema IN ('public', '${target.url.split('/').at(-1)}')`);

/** Drops every connection once two thirds of the rows have been read. */
function cutOff(source, target, body = BODY) {
  const killer = new AbortController();
  const progress = ({ rows }) => rows > 20_000 && killer.abort(new Error('killed'));
  return failureOf(replicate(source, target, body, { signal: killer.signal, kill: killer.signal, progress }));
}

async function logOf(source, target, body = BODY) {
  const lines = [];
  await replicate(source, target, body, { log: (line) => lines.push(line) });
  return lines.join('\n');
}

describe.skipIf(!hasPostgres || !hasMariadb)('a whole load that was cut off', () => {
  test.each([
    ['postgres', 'postgres'],
    ['mariadb', 'postgres'],
    ['sqlite', 'mariadb'],
    ['csv', 'mariadb'],
  ])('from %s into %s shows nothing, and goes on in mid-table', async (from, to) => {
    const [source, target] = [await filled(from), await store(to)];
    expect(await cutOff(source, target)).toBe('killed');
    expect(await failureOf(totals(target))).toMatch(/exist/);
    expect(await logOf(source, target)).toMatch(/t goes on after the [12]\d,\d+ rows/);
    expect([await totals(target), await ownTables(target)]).toEqual([WHOLE, []]);
  });

  test.each([
    ['a row that it had not reached changes', `UPDATE t SET v = '' WHERE id = ${COUNT}`, /goes on/],
    ['a row that it had written changes', "UPDATE t SET v = repeat('y', 60) WHERE id = 7", /from its start/],
    ['a key moves behind it', `UPDATE t SET id = 0 WHERE id = ${COUNT}`, /from its start/],
    ['a column is added', 'ALTER TABLE t ADD w int', /from its start/],
  ])('keeps the old rows, and ends equal to its source when %s', async (_, change, said) => {
    const source = await filled('mariadb');
    const target = await store('postgres', `${TABLE}; INSERT INTO t VALUES (-1, 'old')`);
    await cutOff(source, target);
    expect(await target.rows('SELECT v FROM t')).toEqual([['old']]);
    await source.rows(change);
    expect(await logOf(source, target)).toMatch(said);
    const all = 'SELECT * FROM t ORDER BY id';
    expect(JSON.stringify(await target.rows(all))).toBe(JSON.stringify(await source.rows(all)));
  });

  test('starts again if its draft was emptied, and a small load clears the draft away', async () => {
    const [source, target] = [await filled('postgres'), await store('postgres', TABLE)];
    await cutOff(source, target);
    await target.rows(`TRUNCATE "${(await ownTables(target)).flat().sort()[0]}"`);
    expect(await logOf(source, target)).toContain('from its start');
    expect(await totals(target)).toEqual(WHOLE);
    await cutOff(source, target);
    await replicate(source, target, { tables: ['t'] });
    expect(await ownTables(target)).toEqual([]);
  });

  test.each(['postgres', 'mariadb'])('lets the last of a repeated key win across pieces, in %s', async (kind) => {
    const rows = ids.map((id) => `${id % 10_000},${String(id).padStart(60, 'x')}\n`);
    const [source, target] = [files({ 't.csv': `id,v\n${rows.join('')}` }), await store(kind)];
    const body = { ...BODY, tables: { t: { key: 'id' } } };
    for (const _run of ['into a new table', 'into that table']) {
      await cutOff(source, target, body);
      expect(await replicate(source, target, body)).toEqual({ rowsRead: COUNT, rowsWritten: 10_000 });
      expect(await target.rows('SELECT min(right(v, 5)) FROM t')).toEqual([['20001']]);
    }
  });

  test('goes on after kill -9, in the key ranges that it had, although rows were added', async () => {
    const source = await store('postgres', `${TABLE}; ${FILLINGS.postgres.replace(COUNT, 120_000)}; ANALYZE t`);
    const target = await store('postgres');
    const folder = project({
      'w.yaml': `workflow: w\ntasks: {t: {replicate: {from: "${source.url}", to: "${target.url}", tables: [t], parallel: 3, commit_every: 2000}}}`,
    });
    const run = folder.start(['run', 'w.yaml']);
    await expect.poll(() => ownTables(target), { timeout: 20_000, interval: 5 }).toHaveLength(2);
    run.child.kill('SIGKILL');
    await run.ended;
    await source.rows("INSERT INTO t SELECT i, 'new' FROM generate_series(120001, 130000) i; ANALYZE t");
    const again = await folder.millrace('run', 'w.yaml');
    expect(again.output).toContain('goes on after');
    expect(await totals(target)).toEqual(await totals(source));
  });

  test("with commit_every, a file's rows are put in the cursor's order, and commit a part at a time", async () => {
    const [source, target] = [csv(ids.toReversed()), await store('sqlite')];
    const body = { tables: { t: { mode: 'append', cursor: 'id' } }, commit_every: 5000 };
    await cutOff(source, target, body);
    const [before] = await totals(target);
    expect(before).toBeGreaterThan(0);
    expect((await replicate(source, target, body)).rowsWritten).toBe(COUNT - before);
    expect(await totals(target)).toEqual(WHOLE);
  });
});
