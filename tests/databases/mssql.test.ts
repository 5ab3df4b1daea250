// No SQL Server runs here. The real driver builds each request, and a stand-in for its connection answers.
import { EventEmitter } from 'node:events';
import tedious from 'tedious';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { national } from '../../src/connectors/mssql/connection.ts';
import { cellOf } from '../../src/connectors/mssql/execute.ts';
import { mssqlColumn } from '../../src/connectors/mssql/types.ts';
import { failureOf, files, replicate, runSql, store } from '../support/stores.ts';

const server = { url: 'mssql://app:secret@db.invalid/shop' };
let [sent, loaded, answers, config] = [];

class Connection extends EventEmitter {
  constructor(given) {
    super();
    // It checks the options, and does not connect.
    this.real = new tedious.Connection(given);
    config = given;
  }
  connect = (done) => done();
  close = () => this.emit('end');
  cancel() {}
  newBulkLoad = (...args) => this.real.newBulkLoad(...args);
  execBulkLoad(load, rows) {
    sent.push(load.getBulkInsertSql());
    loaded.push(...rows);
    load.callback();
  }
  execSqlBatch(request) {
    const sql = request.sqlTextOrProcedure.replace(/\s+/g, ' ').trim();
    sent.push(sql.replace('; SELECT ROWCOUNT_BIG()', ''));
    const rows = answers.find(([pattern]) => pattern.test(sql))?.[1]() ?? (sql.includes('ROWCOUNT_BIG') ? [['1']] : []);
    if (rows instanceof Error) return request.callback(rows);
    request.emit(
      'columnMetadata',
      (rows[0] ?? []).map((_, at) => ({ colName: `c${at}`, type: { name: 'NVarChar' } })),
    );
    for (const row of rows)
      request.emit(
        'row',
        row.map((value) => ({ value })),
      );
    request.emit('done', rows.length);
    request.callback();
  }
}

vi.mock('../../src/connectors/servers/driver.ts', () => ({ requireDriver: () => ({ ...tedious, Connection }) }));
beforeEach(() => {
  [sent, loaded, answers] = [[], [], []];
});

const described = (name, family, { size = 8, precision = 0, scale = 0, key = null, identity = false } = {}) => [
  ...[name, family, size, precision, scale, key === null, 0, identity, 'Latin1_General_CI_AS', 0, key, null, 0],
];
const COLUMNS = [
  described('id', 'bigint', { key: 1, identity: true }),
  described('total', 'decimal', { precision: 38, scale: 2 }),
  described('at', 'datetimeoffset', { scale: 7 }),
];
const source = () =>
  store(
    'duckdb',
    `CREATE TABLE t (id bigint PRIMARY KEY, total decimal(38,2), "at" timestamptz);
     INSERT INTO t VALUES (9007199254740993, 1234567890123456789.01, '2020-01-01 02:00:00.000001+02')`,
  );

describe('SQL Server', () => {
  test('is asked for verified TLS, and has no limit on the time of a statement', async () => {
    await runSql(server, 'SELECT 1');
    expect(config.options).toMatchObject({
      encrypt: true,
      trustServerCertificate: false,
      requestTimeout: 0,
      port: 1433,
    });
  });

  test('gets a new table, and its values as text that the server converts', async () => {
    answers = [[/FROM sys.columns/, () => (sent.some((sql) => sql.startsWith('CREATE TABLE "t"')) ? COLUMNS : [])]];
    expect(await replicate(await source(), server, { tables: ['t'] })).toMatchObject({ rowsWritten: 1 });
    expect(loaded).toEqual([['9007199254740993', '1234567890123456789.01', '2020-01-01 00:00:00.000001', '1']]);
    const expected = [
      'BEGIN TRANSACTION',
      'CREATE TABLE "t" ("id" bigint NOT NULL, "total" decimal(38,2), "at" datetimeoffset(6), PRIMARY KEY ("id"))',
      expect.stringMatching(/^insert bulk #millrace_texts\(\[f0\] nvarchar\(max\),.*KEEP_NULLS/),
      'SET IDENTITY_INSERT "t" ON',
      'INSERT INTO "t" ("id", "total", "at") SELECT CONVERT(bigint, f0), CONVERT(decimal(38,2), f1), ' +
        'TODATETIMEOFFSET(CONVERT(datetime2(7), f2, 121), 0) FROM #millrace_texts',
      'SET IDENTITY_INSERT "t" OFF',
      'WHILE @@TRANCOUNT > 0 COMMIT',
    ];
    expect(sent.filter((sql) => /^(BEGIN|CREATE TABLE "|insert|SET IDENTITY|WHILE)/i.test(sql))).toEqual(expected);
  });

  test('merges through a stage, and rolls back when the server refuses', async () => {
    const refusal = Object.assign(new Error('Violation of UNIQUE KEY constraint.'), { number: 2627 });
    answers = [
      [/FROM sys.columns/, () => COLUMNS],
      [/^INSERT INTO "t"/, () => new AggregateError([refusal, new Error('The statement has been terminated.')])],
    ];
    expect(await failureOf(replicate(await source(), server, 'REPLICATE t'))).toMatch(
      /"t": Violation of UNIQUE KEY.*Remove the duplicate/,
    );
    expect(sent).toContain(
      'UPDATE t SET "total" = s."total", "at" = s."at" FROM "t" t JOIN #millrace_stage s ON s."id" = t."id"',
    );
    expect(sent.filter((sql) => /@@TRANCOUNT/.test(sql))).toEqual(['IF @@TRANCOUNT > 0 ROLLBACK']);
  });

  test('gets a row too wide for one table of texts in parts, and counts only the rows that it took', async () => {
    const names = Array.from({ length: 301 }, (_, at) => `c${at}`);
    answers = [[/FROM sys.columns/, () => names.map((name) => described(name, 'bigint'))]];
    const wide = files({ 't.csv': `${names}\n${[...names.keys()]}\n${[...names.keys()]}\n` });
    expect(await replicate(wide, server, { tables: ['t'] })).toMatchObject({ rowsRead: 2, rowsWritten: 1 });
    expect(loaded.map((row) => row.slice(-2).join())).toEqual(['299,1', '299,2', '300,1', '300,2']);
    expect(sent.find((sql) => sql.startsWith('INSERT INTO "t"'))).toContain(
      'FROM #millrace_texts JOIN #millrace_texts1 ON CONVERT(bigint, #millrace_texts1.n) = CONVERT(bigint, #millrace_texts.n)',
    );
  });

  test('keeps a backslash before a line break in a literal', () => {
    expect(national("it's\\\nhere")).toBe("N'it''s\\\\\n\nhere'");
  });

  const readable = () => [
    [/FROM sys.objects/, () => [['dbo', 't', 1, 'U']]],
    [/FROM sys.columns/, () => [COLUMNS[0].with(11, 200_000)]],
  ];

  test('keeps the position behind a row that is not committed yet', async () => {
    const isDirty = () => sent.at(-2).endsWith('UNCOMMITTED');
    answers = [...readable(), [/COUNT_BIG\(\*\)/, () => [[isDirty() ? '2' : '1']]], [/FROM "dbo"."t"/, () => [['7']]]];
    const target = await store('duckdb');
    await replicate(server, target, { tables: { t: { mode: 'append', cursor: 'id' } } });
    const [[state]] = await target.rows('SELECT state FROM _millrace_state');
    expect([JSON.parse(state).mark, JSON.parse(state).from]).toEqual(['7', undefined]);
  });

  test.each([
    [1, ['t WHERE "id" < 50', 't WHERE "id" >= 50']],
    [0, ['t']],
  ])('with snapshot isolation at %s, is read as %s', async (allows, clauses) => {
    answers = [...readable(), [/sys.databases/, () => [[allows]]], [/MIN/, () => [['0']]], [/MAX/, () => [['100']]]];
    await replicate(server, await store('duckdb'), { tables: ['t'], parallel: 2 });
    const reads = sent.filter((sql) => sql.startsWith('SELECT "id"'));
    expect(reads).toEqual(clauses.map((clause) => `SELECT "id" FROM "dbo"."t" ${clause}`));
    const steps = sent.flatMap((sql) => /TABLOCK|LEVEL SNAPSHOT|ROLLBACK/.exec(sql) ?? []);
    expect(steps).toEqual(allows ? ['TABLOCK', 'LEVEL SNAPSHOT', 'LEVEL SNAPSHOT', 'ROLLBACK'] : []);
  });

  test('gives dates and decimals as text, and a time finer than a microsecond makes its column text', async () => {
    answers = [
      [/FROM sys.objects/, () => [['dbo', 't', 1, 'U']]],
      [/FROM sys.columns/, () => COLUMNS],
      [/FROM "dbo"."t"/, () => [['1', '0.10', '2020-01-01 00:00:00.0000001+00']]],
    ];
    const target = await store('duckdb');
    await replicate(server, target, { tables: ['t'] });
    expect(sent.find((sql) => sql.includes('FROM "dbo"."t"'))).toContain(
      'SELECT "id", CONVERT(varchar(50), "total"), CONVERT(varchar(27),',
    );
    expect(await target.rows('SELECT total, "at" FROM t')).toEqual([['0.10', '2020-01-01 00:00:00.0000001+00']]);
  });

  test.each([
    ['datetime', '2020-01-01 00:00:00.997', '2020-01-01 00:00:00.998'],
    ['smalldatetime', '2020-01-01 10:30:00', '2020-01-01 10:30:01'],
    ['time', '23:59:59', '24:00:00'],
    ['float', '1e-300', '5e-324'],
    ['float', '0', 'NaN'],
    ['date', '0001-01-01', '0044-03-15 BC'],
    ['nvarchar', 'abcd', '🦊🦊a'],
    ['binary', `\\x${'00'.repeat(8)}`, '\\x00'],
  ])('takes into %s the value %s, and not %s', (family, good, bad) => {
    const { store: stored } = mssqlColumn({ name: 'v', family, size: 8, scale: 7 });
    expect([stored(good), stored(bad)]).toEqual([good, undefined]);
  });

  test('neither rounds what it reads from a sql_variant, nor cuts short what it writes there', () => {
    const { expression, store: stored } = mssqlColumn({ name: 'v', family: 'sql_variant', size: 8016 });
    for (const styled of [
      '(float, "v"), 3)',
      '(money, "v"), 2)',
      '(datetime, "v"), 121)',
      '(varbinary(8000), "v"), 1)',
    ])
      expect(expression).toContain(styled);
    expect([stored('x'.repeat(4000))?.length, stored('x'.repeat(4001))]).toEqual([4000, undefined]);
  });

  test("spells a result's values exactly, or refuses them", () => {
    const cell = (value, name, scale) => cellOf(value, { colName: 'v', type: { name }, scale })?.text;
    const moment = Object.assign(new Date('0009-12-04T10:00:00.123Z'), { nanosecondsDelta: 4560 / 1e7 });
    expect([
      cell(moment, 'DateTime2'),
      cell(new Date(0), 'Time'),
      cell(19.9, 'DecimalN', 2),
      cell(Math.fround(0.1), 'Real'),
    ]).toEqual(['0009-12-04 10:00:00.123456', '00:00:00', '19.90', '0.1']);
    expect(() => cell(12345678901234.56, 'NumericN', 2)).toThrow('CAST');
  });
});

test('a driver that is missing gives the command that installs it', async () => {
  const { requireDriver } = await vi.importActual('../../src/connectors/servers/driver.ts');
  expect(() => requireDriver('millrace-missing', 19, 'SQL Server')).toThrow('npm install millrace-missing@19');
  expect(requireDriver('tedious', 19, 'SQL Server').TYPES).toBe(tedious.TYPES);
});
