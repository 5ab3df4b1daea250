// No Oracle runs here. A stand-in for the driver's connection answers, and the real driver checks the binds.
import { once } from 'node:events';
import { Socket } from 'node:net';
import oracledb from 'oracledb';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { oracleTypes } from '../../src/connectors/oracle/new-types.ts';
import { inCharacterSet, nationalText } from '../../src/connectors/oracle/session.ts';
import { oracleColumn } from '../../src/connectors/oracle/types.ts';
import { failureOf, files, replicate, runSql, store } from '../support/stores.ts';

const server = { url: 'oracle://app:secret@db.invalid/LEDGER' };
let [sent, bound, answers, attributes, metaData, innards] = [];

function connection() {
  const note = (sql) => sent.push(sql.replace(/\s+/g, ' ').trim());
  return {
    _impl: innards,
    async execute(sql) {
      note(sql);
      const rows = (await answers.find(([pattern]) => pattern.test(sql))?.[1]()) ?? [];
      if (rows instanceof Error) throw rows;
      const left = [...rows];
      return { rowsAffected: 0, resultSet: { getRows: async () => left.splice(0), close: async () => {} } };
    },
    async executeMany(sql, binds, { bindDefs }) {
      await new oracledb.Connection()._processExecuteManyBinds(binds, bindDefs);
      note(sql);
      bound.push(...binds);
    },
    getStatementInfo: async () => ({ metaData }),
    commit: async () => note('COMMIT'),
    rollback: async () => note('ROLLBACK'),
    close: async () => {},
  };
}

vi.mock('../../src/connectors/servers/driver.ts', () => ({
  requireDriver: () =>
    Object.assign(Object.create(oracledb), {
      async getConnection(given) {
        attributes = given;
        return connection();
      },
    }),
}));
beforeEach(() => {
  [sent, bound, innards] = [[], []];
  answers = [
    [/NLS_CHARACTERSET/, () => [['APP', 'AL32UTF8']]],
    [/nls_session_parameters/, () => [['NLS_COMP', 'BINARY']]],
  ];
});

const COLUMNS = [
  ['ID', 'NUMBER', '19', '0', '0', 'N', 'NO', null],
  ['NOTE', 'CLOB', null, null, '0', 'Y', 'NO', null],
  ['AT', 'TIMESTAMP(6) WITH TIME ZONE', null, '6', '0', 'Y', 'NO', null],
];
const source = () =>
  store(
    'duckdb',
    `CREATE TABLE t (id bigint PRIMARY KEY, note text, "at" timestamptz);
     INSERT INTO t VALUES (9007199254740993, 'a', '2020-01-01 02:00:00.000001+02'), (2, '', NULL)`,
  );
const UTC = (bind) => `FROM_TZ(TO_TIMESTAMP(${bind}, 'YYYY-MM-DD HH24:MI:SS.FF'), '+00:00')`;

describe('Oracle', () => {
  test('is reached by verified TLS, which cannot be weakened', async () => {
    await runSql(server, 'DELETE FROM t');
    expect(attributes).toMatchObject({
      sslServerDNMatch: true,
      connectString: expect.stringMatching(/PROTOCOL=tcps.*SERVICE_NAME=LEDGER/),
    });
    expect(await failureOf(runSql({ url: `${server.url}?tls=no-verify` }, 'COMMIT'))).toContain('NODE_EXTRA_CA_CERTS');
    expect(await failureOf(runSql({ url: `${server.url})(X=1` }, 'COMMIT'))).toContain('service name');
  });

  test('gets a CLOB for text that may be empty, and its values as text that the server converts', async () => {
    const created = () => sent.findLast((sql) => /^(CREATE|DROP) TABLE/.test(sql));
    const asCreated = () =>
      COLUMNS.map((column) =>
        column[1] === 'CLOB' && !created().includes('CLOB') ? ['NOTE', 'VARCHAR2', null, null, '4000', 'Y'] : column,
      );
    answers.push(
      [/all_tab_cols/, () => (created() ? asCreated().map(([name, ...rest]) => [name.toLowerCase(), ...rest]) : [])],
      [/COUNT/, () => [['0']]],
    );
    expect(await replicate(await source(), server, { tables: ['t'] })).toMatchObject({ rowsWritten: 2 });
    expect(sent.filter((sql) => /^(CREATE|DROP|INSERT|COMMIT|ROLLBACK)/.test(sql))).toEqual([
      expect.stringContaining('"note" VARCHAR2(4000 BYTE)'),
      'ROLLBACK',
      'DROP TABLE "t"',
      'CREATE TABLE "t" ("id" NUMBER(19) NOT NULL, "note" CLOB, "at" TIMESTAMP(6) WITH TIME ZONE, PRIMARY KEY ("id"))',
      `INSERT INTO "t" ("id", "note", "at") VALUES (:1, :2, ${UTC(':3')})`,
      `INSERT INTO "t" ("id", "note", "at") VALUES (:1, EMPTY_CLOB(), ${UTC(':2')})`,
      'COMMIT',
    ]);
    expect(bound).toEqual([
      ['9007199254740993', 'a', '2020-01-01 00:00:00.000001'],
      ['2', null],
    ]);
  });

  test('merges into the table in upper case, through a stage that is dropped after the commit', async () => {
    answers.push([/table_name FROM all_tables/, () => [['T']]], [/all_tab_cols/, () => COLUMNS]);
    await replicate(await source(), server, 'REPLICATE t');
    const steps = sent.filter((sql) => /^(LOCK|CREATE|MERGE|INSERT INTO "T"|COMMIT|DROP)/.test(sql));
    expect(steps.map((sql) => sql.replace(/"millrace\$\w+"/, 'stage'))).toEqual([
      'LOCK TABLE "T" IN EXCLUSIVE MODE',
      'CREATE GLOBAL TEMPORARY TABLE stage ON COMMIT DELETE ROWS AS SELECT "ID", "NOTE", "AT" FROM "T" WHERE 1 = 0',
      'MERGE INTO "T" t USING stage s ON (s."ID" = t."ID") WHEN MATCHED THEN UPDATE SET "NOTE" = s."NOTE", "AT" = s."AT"',
      'INSERT INTO "T" ("ID", "NOTE", "AT") SELECT "ID", "NOTE", "AT" FROM stage s WHERE NOT EXISTS (SELECT 1 FROM "T" t WHERE s."ID" = t."ID")',
      'COMMIT',
      'DROP TABLE stage',
    ]);
  });

  test('gets long values after the others', async () => {
    const text = (name, type) => [name, type, null, null, '2000', 'Y', 'NO', null];
    answers.push([/all_tab_cols/, () => [COLUMNS[1], text('NAME', 'NVARCHAR2'), COLUMNS[0]]]);
    const [note, name] = ['x'.repeat(5000), 'y'.repeat(600)];
    await replicate(files({ 't.csv': `note,name,id\n${note},${name},1\n` }), server, { tables: ['t'] });
    expect(sent).toContain('INSERT INTO "t" ("ID", "NAME", "NOTE") VALUES (:1, :2, :3)');
    expect(bound).toEqual([['1', name, note]]);
  });

  test('gets only types that a key can hold, and national text that survives its character set', () => {
    const columns = ['timestamptz', 'json'].map((kind) => ({ name: kind, type: { kind } }));
    expect(oracleTypes(columns, ['timestamptz', 'json'], true)).toEqual([
      'TIMESTAMP(6) WITH LOCAL TIME ZONE',
      'VARCHAR2(3000 BYTE)',
    ]);
    expect(nationalText("山's \\")).toBe("UNISTR('\\5c71''s \\005c')");
  });

  test('converts a column whose name cannot be referred to', async () => {
    metaData = [{ name: 'MAX("AT")', dbTypeName: 'DATE' }];
    await runSql(server, 'SELECT MAX("at") FROM t');
    expect(sent.find((sql) => sql.startsWith('WITH'))).toMatch(
      /\("c0"\) AS \(SELECT MAX\("at"\) FROM t \) SELECT TRIM\(TO_CHAR\("c0"/,
    );
  });

  test.each([
    ['waits for the client', () => [['db one', '9', 'WAITING', 'SQL*Net message from client']], 'is not working on'],
    ['is gone', () => [['db one', null, null, null]], 'no longer has the session'],
    ['waits for a lock', () => [['db one', '9', 'WAITING', 'enq: TX - row lock contention']], 'did not fail'],
    ['may not be seen', () => Object.assign(new Error('no such view'), { code: 'ORA-00942' }), 'did not fail'],
  ])('with a silent session that %s', async (_, activity, said) => {
    let asked = 0;
    const socket = new Socket();
    innards = { nscon: { ntAdapter: { stream: socket } } };
    const silent = Promise.race([
      once(socket, 'error').then(([{ message }]) => Object.assign(new Error(message), { code: 'NJS-500' })),
      vi.waitUntil(() => asked > 4, { timeout: 20_000 }).then(() => [], String),
    ]);
    answers.push(
      [/v\$session/, () => ++asked && activity()],
      [/'SID'/, () => [['db one', '7', '8']]],
      [/^DELETE/, () => silent],
    );
    expect(await failureOf(runSql({ ...server, options: { connect_timeout: '50ms' } }, 'DELETE FROM t'))).toContain(
      said,
    );
    expect(sent.includes("ALTER SYSTEM KILL SESSION '7,9' IMMEDIATE")).toBe(said === 'is not working on');
    socket.destroy();
  });

  const refusal = (code) => () => Object.assign(new Error('refused'), { code });
  const readable = () => [
    [/object_type FROM all_objects/, () => [['APP', 'T', 'TABLE']]],
    [/all_tab_cols/, () => [COLUMNS[0]]],
    [/all_cons_columns/, () => [['ID']]],
    [/num_rows/, () => [['200000']]],
  ];

  test.each([
    ['a writer that stays', () => [['1.2.3.4']], () => [], undefined],
    ['no writer', () => [], refusal('ORA-00054'), '7'],
    ['writers that it may not see', refusal('ORA-00942'), refusal('ORA-00054'), undefined],
  ])('with %s, moves the position only if that is safe', async (_, writers, lock, from) => {
    answers.push(...readable(), [/locked_object/, writers], [/LOCK TABLE/, lock], [/FROM "APP"."T"/, () => [['7']]]);
    const target = await store('duckdb');
    await replicate(server, target, { tables: { t: { mode: 'append', cursor: 'id' } } });
    expect(JSON.parse((await target.rows('SELECT state FROM _millrace_state'))[0][0]).from).toBe(from);
  });

  test.each([
    [() => [['42']], ['AS OF SCN 42 t WHERE "ID" < 50', 'AS OF SCN 42 t WHERE "ID" >= 50']],
    [refusal('ORA-00942'), ['t']],
  ])('is read in ranges as of one moment, if it may ask for that', async (now, clauses) => {
    answers.push(...readable(), [/DBMS_FLASHBACK|current_scn/, now], [/MIN/, () => [['0']]], [/MAX/, () => [['100']]]);
    await replicate(server, await store('duckdb'), { tables: ['t'], parallel: 2 });
    expect(sent.flatMap((sql) => /^SELECT .*"ID".* FROM "APP"."T" (.+)/.exec(sql)?.[1] ?? [])).toEqual(clauses);
  });

  test("has the server spell a query's dates, and keeps its numbers as text", async () => {
    metaData = [
      { name: 'N', dbTypeName: 'NUMBER', precision: 0, scale: -127 },
      { name: 'D', dbTypeName: 'DATE' },
    ];
    answers.push([/FROM \(SELECT/, () => [['-.12345678901234567890123', '2020-03-29 02:30:00']]]);
    const { outputs } = await runSql(server, 'SELECT n, d FROM t');
    expect(sent).toContain(`SELECT "N", TRIM(TO_CHAR("D", 'SYYYY-MM-DD HH24:MI:SS')) FROM (SELECT n, d FROM t )`);
    expect(outputs.map(([, { text }]) => text)).toEqual(['-0.12345678901234567890123', '2020-03-29T02:30:00']);
  });

  test.each([
    ['TIMESTAMP(9)', '2020-01-01 00:00:00.000010000', '2020-01-01 00:00:00.000010'],
    ['TIMESTAMP(9)', '2020-01-01 00:00:00.000000001', undefined],
    ['TIMESTAMP(6) WITH TIME ZONE', '-0044-03-15 12:00:00.000000000+00', '0044-03-15 12:00:00+00 BC'],
    ['DATE', '1500-02-29 00:00:00', undefined],
  ])('reads of %s the value %s as %s', (dataType, text, expected) => {
    expect(oracleColumn({ name: 'v', dataType }).decode(text)).toBe(expected);
  });

  test.each([
    [{ dataType: 'VARCHAR2', length: 9 }, 'é€', ''],
    [{ dataType: 'VARCHAR2', length: 9 }, ' ', '山'],
    [{ dataType: 'DATE' }, '1582-10-15 00:00:00', '1582-10-10 00:00:00'],
    [{ dataType: 'NUMBER' }, `1${'0'.repeat(60)}`, `0.${'1'.repeat(41)}`],
    [{ dataType: 'NUMBER', precision: 5, scale: -2 }, '1200', '1250'],
    [{ dataType: 'BINARY_DOUBLE' }, 'NaN', '-0'],
    [{ dataType: 'RAW' }, '\\x00', '\\x'],
  ])('takes into %j the value %j, and not %j', (column, good, bad) => {
    const { store: stored } = oracleColumn({ name: 'v', ...column }, inCharacterSet('WE8MSWIN1252'));
    expect([stored(good), stored(bad)]).toEqual([good, undefined]);
  });
});
