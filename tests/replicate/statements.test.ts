import { describe, expect, test } from 'vitest';
import { postgresTest } from '../support/postgres.ts';
import { DATABASES, failureOf, files, replicate, store } from '../support/stores.ts';

const ORDERS = `CREATE TABLE t (id integer PRIMARY KEY, v text, seen timestamp);
  INSERT INTO t VALUES (1, 'a', '2024-01-01 00:00:00'), (2, 'b', '2024-02-15 00:00:00'), (3, 'c', '2024-03-31 00:00:00')`;
const ends = async () => [await store('sqlite', ORDERS), await store('sqlite')];
const ids = async (target, table = 't') => (await target.rows(`SELECT id FROM ${table} ORDER BY 1`)).join();

test("CData's functions", async () => {
  const cases = {
    'DATEADD(DAY, -3, seen)': '2024-02-12 00:00:00',
    "DATEADD('mm', 1, '2024-01-31')": '2024-02-29 00:00:00',
    "DATEDIFF('dd', '2024-02-01', seen)": '14',
    "DATENAME('yy', seen) || DATENAME(month, seen) || DATENAME('dw', seen)": '2024FebruaryThursday',
    "DATEPART(wk, '2024-01-07') * 10 + DATEPART('dw', seen)": '25',
    'EOMONTH(DATEFROMPARTS(2024, 1, 5), 1)': '2024-02-29',
    "CONCAT(v, SPACE(2), NULL, LEN('abc'), LEFT('xy', 1), ISNULL(NULL, ','))": 'b  3x,',
    "CHARINDEX('a', 'banana', 3) * 10 + CHARINDEX('z', v)": '40',
    "MASK('1234567890', '*', 2, 3)": '12*****890',
    "lower(hex(HASHBYTES('MD5', v)))": '92eb5ffee6ae2fec3ad71c777531578f',
    "FORMAT(seen, 'dd/MM/yyyy HH:mm') || FORMAT(-1234567.891, 'N2') || FORMAT(2.5, '0.00')":
      '15/02/2024 00:00-1,234,567.892.50',
    'JSON_EXTRACT(\'{"a": ["x"]}\', \'$.a[0]\')': 'x',
    'DATEDIFF(day, YESTERDAY(), TODAY()) + DATEDIFF(month, LAST_MONTH(), GETDATE()) + DATEDIFF(day, THIS_WEEK(), NEXT_N_WEEKS(2))':
      '16',
    'CAST(RAND() < 1 AND CURRENT_DATE() <= CURRENT_TIMESTAMP() AS INT)': '1',
  };
  const [source, target] = await ends();
  const list = Object.keys(cases).map((call, index) => `${call} AS c${index}`);
  await replicate(source, target, `REPLICATE r SELECT TOP 1 ${list} FROM t WHERE id > 1 ORDER BY id`);
  expect(await target.rows('SELECT * FROM r')).toEqual([Object.values(cases)]);
});

test.each([
  ["REPLICATE t WITH IncrementalCheckColumns = 'modified, seen'"],
  ["REPLICATE ALL WITH ReplicateTimeCheckColumns = 'other=id,t=seen', BatchSize = '5000'"],
  ['REPLICATE t SELECT * FROM t WHERE seen > REPLICATE_LASTMODTIME()'],
  ['REPLICATE t WITH IncrementalCheckColumns = seen SELECT v, id, seen, GETDATE() AS loaded FROM t'],
])('%s reads only what has changed', async (query) => {
  const [source, target] = await ends();
  await replicate(source, target, query);
  await source.rows("UPDATE t SET v = 'unseen' WHERE id = 1; INSERT INTO t VALUES (4, 'tie', '2024-03-31 00:00:00')");
  expect(await replicate(source, target, query)).toEqual({ rowsRead: 1, rowsWritten: 1 });
  expect((await target.rows('SELECT v FROM t ORDER BY id')).join()).toBe('a,b,c,tie');
});

test('with a check column and no key, a column that differs on each run doubles no row', async () => {
  const [source, target] = await ends();
  const query = (run) => `REPLICATE t WITH IncrementalCheckColumns = seen SELECT v, seen, '${run}' AS run FROM t`;
  await replicate(source, target, query('first'));
  await source.rows("INSERT INTO t VALUES (4, 'tie', '2024-03-31 00:00:00')");
  await replicate(source, target, query('second'));
  expect((await target.rows('SELECT v, run FROM t ORDER BY v')).join()).toBe('a,first,b,first,c,first,tie,second');
});

test('REPLICATE_NEXTINTERVAL() reads window by window, and goes on from the last', async () => {
  const [source, target] = await ends();
  const query = (
    end,
  ) => `REPLICATE t WITH ReplicateStartDate = '2024-02-01', ReplicateEndDate = '${end}', ReplicateInterval = 1,
    ReplicateIntervalUnit = 'months' SELECT v, REPLICATE_LASTMODTIME() AS began FROM t
    WHERE seen >= REPLICATE_LASTMODTIME() AND seen < REPLICATE_NEXTINTERVAL()`;
  await replicate(source, target, query('2024-03-01'));
  await replicate(source, target, query('2024-06-01'));
  expect((await target.rows('SELECT * FROM t')).join()).toBe('b,2024-02-01 00:00:00,c,2024-03-01 00:00:00');
});

test('a start, an end, a prefix and a schema; and DropTable starts again', async () => {
  const [source, target] = await ends();
  const query =
    "REPLICATE t WITH IncrementalCheckColumns = seen, ReplicateStartDate = '2024-02-01', TableNamePrefix = 'x_', CacheSchema = s";
  await replicate(source, target, `${query}, ReplicateEndDate = '2024-03-01'`);
  expect(await ids(target, 's_x_t')).toBe('2');
  await source.rows('DELETE FROM t WHERE id = 2');
  await replicate(source, target, `${query}, DropTable`);
  expect(await ids(target, 's_x_t')).toBe('3');
});

test('AutoTruncateStrings cuts text and counts it, and ContinueOnError loads the other tables', async () => {
  const [source, target] = [files({ 't.csv': 'id,v\n1,abc😀e\n2,ab\n' }), await store('sqlite')];
  const { outputs } = await replicate(source, target, 'REPLICATE t (v VARCHAR(4)) WITH AutoTruncateStrings');
  expect([await target.rows('SELECT v FROM t'), outputs]).toEqual([
    [['abc😀'], ['ab']],
    [['lossy_changes', { type: 'bigint', text: '1' }]],
  ]);
  expect(
    await failureOf(replicate(source, target, 'REPLICATE a (v INT) WITH ContinueOnError AS t; REPLICATE b AS t')),
  ).toContain('does not fit');
  expect(await ids(target, 'b')).toBe('1,2');
});

postgresTest('CommandTimeout ends a load that makes no progress', async () => {
  const source = await store('postgres', 'CREATE VIEW t AS SELECT pg_sleep(50)::text AS v');
  expect(await failureOf(replicate(source, await store('sqlite'), 'REPLICATE t WITH CommandTimeout = 1'))).toContain(
    'no progress for 1s',
  );
});

describe('CHECKCACHE', () => {
  const found = ({ outputs }) => outputs.map(([name, { text }]) => `${name} ${text}`).join(', ');
  const DRIFT =
    "DELETE FROM t WHERE id = 1; UPDATE t SET v = 'B' WHERE id = 2; INSERT INTO t VALUES (4, 'd', '2024-04-01 00:00:00')";

  test.each([...DATABASES, 'csv'])('reports and repairs %s', async (kind) => {
    const [source, target] = [await store('sqlite', ORDERS), await store(kind)];
    await replicate(source, target, 'REPLICATE t');
    await source.rows(DRIFT);
    expect(found(await replicate(source, target, 'CHECKCACHE t'))).toBe(
      'rows_missing 1, rows_different 1, rows_extra 1',
    );
    expect((await replicate(source, target, 'CHECKCACHE t WITH REPAIR')).rowsWritten).toBe(3);
    expect(found(await replicate(source, target, 'CHECKCACHE t'))).toBe(
      'rows_missing 0, rows_different 0, rows_extra 0',
    );
  });

  test.each([
    ['WITH REPAIR SKIP MODIFIED', 'b,c,d'],
    ['AGAINST t WITH REPAIR SKIP DELETED', 'a,B,c,d'],
    ["AGAINST (SELECT id, LOWER(v) || ')' AS v FROM t) WITH REPAIR", 'b),c),d)'],
    ["WITH REPAIR START '2024-02-01' END DATEFROMPARTS(2024, 3, 1)", 'a,B,c'],
  ])('%s', async (clauses, expected) => {
    const [source, target] = await ends();
    await replicate(source, target, 'REPLICATE t WITH IncrementalCheckColumns = seen');
    await source.rows(DRIFT);
    await replicate(source, target, `CHECKCACHE t ${clauses}`);
    expect((await target.rows('SELECT v FROM t ORDER BY id')).join()).toBe(expected);
  });

  test('compares tables that are too large to hold at once', async () => {
    const rows = (
      from,
    ) => `CREATE TABLE t (id integer PRIMARY KEY, v text); WITH RECURSIVE n (i) AS (SELECT ${from} UNION ALL
      SELECT i + 1 FROM n LIMIT 40000) INSERT INTO t SELECT i, 'v' || (i % 1000 = 0 AND ${from} = 1) FROM n`;
    const result = await replicate(await store('sqlite', rows(1)), await store('sqlite', rows(6)), 'CHECKCACHE t');
    expect(found(result)).toBe('rows_missing 5, rows_different 40, rows_extra 5');
  });
});
