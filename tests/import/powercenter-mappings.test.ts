import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { mariadbDatabase, mariadbTest } from '../support/mariadb.ts';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import {
  definition,
  exported,
  imported,
  instance,
  links,
  mapplet,
  part,
  reading,
  running,
  settings,
  tag,
} from './exports.ts';

const ORDER = 'id integer; name string';
const orders = definition('SOURCE', 'orders', 'Flat File', ORDER);
const file = (name, fields) => definition('TARGET', name, 'Flat File', fields);
const mapping = (...parts) => tag('MAPPING', { NAME: 'm' }, parts);
const extension = (SINSTANCENAME, TYPE, SUBTYPE, values) =>
  tag('SESSIONEXTENSION', { SINSTANCENAME, TYPE, SUBTYPE }, settings('ATTRIBUTE', values));

async function ran(objects, files, before = undefined) {
  const made = await imported({ 'x.xml': exported(objects), ...files });
  expect(Object.values(made.objects).flatMap(({ reasons }) => reasons)).toEqual([]);
  await before?.(made);
  const run = await made.millrace('run', 'wf', '--json');
  expect(run.json().tasks.s.error, run.output).toBe(null);
  return { ...made, written: (name) => made.read(`TgtFiles/${name}.out`).trimEnd().split('\n') };
}

test('mapplets stay mapplets, and spoil no column of the mapping that uses them', async () => {
  const { objects, read, written } = await ran(
    [
      orders,
      file('both', 'id integer; name string; once string; twice string'),
      file('late', 'name string'),
      tag(
        'EXPRMACRO',
        { NAME: 'SHOUT', EXPRESSION: 'UPPER(text) || mark -- loud' },
        ['text', 'mark'].map((NAME, ORDER) => tag('MACROARGUMENT', { NAME, ORDER })),
      ),
      mapplet(
        'loud',
        'id string INPUT; name string OUTPUT',
        part('in', 'Input Transformation', 'id string OUTPUT'),
        part('e', 'Expression', "id string INPUT; name string = :UDF.SHOUT(id, ',)') || '!'"),
        part('out', 'Output Transformation', 'name string INPUT'),
        links('in > e: id', 'e > out: name'),
      ),
      mapplet(
        'later',
        'n integer INPUT; word string INPUT; kept string OUTPUT',
        part('in', 'Input Transformation', 'n integer OUTPUT; word string OUTPUT'),
        part('f', 'Filter', 'n integer; word string', { 'Filter Condition': 'n > $$least' }),
        part('out', 'Output Transformation', 'kept string INPUT'),
        tag('MAPPINGVARIABLE', { NAME: '$$least', DATATYPE: 'integer', ISPARAM: 'YES', DEFAULTVALUE: 1 }),
        links('in > f: n word', 'f > out: word>kept'),
      ),
      mapping(
        reading('orders', ORDER),
        [instance('MAPPLET', 'a', 'loud'), instance('MAPPLET', 'b', 'loud'), instance('MAPPLET', 'later')],
        [instance('TARGET', 'both'), instance('TARGET', 'late')],
        links('sq_orders > a: name>id', 'a > b: name>id', 'sq_orders > both: id name', 'a > both: name>once'),
        links('b > both: name>twice', 'sq_orders > later: id>n', 'a > later: name>word', 'later > late: kept>name'),
      ),
      running(),
    ],
    { 'SrcFiles/orders': '1,ann\n2,bo\n' },
  );
  expect(Object.values(objects).map(({ kind, name }) => `${kind} ${name}`)).toEqual([
    'mapplet later',
    'mapplet loud',
    'mapping m',
    'workflow wf',
  ]);
  expect(read('mappings/m.yaml')).toContain('mapplet: loud');
  expect([written('both'), written('late')]).toEqual([['1,ann,ANN,)!,ANN,)!,)!', '2,bo,BO,)!,BO,)!,)!'], ['BO,)!']]);
});

test('a later load group reads what an earlier one wrote, and SQL that may fail does', async () => {
  const { written } = await ran(
    [
      orders,
      ['SOURCE', 'TARGET'].map((kind) => definition(kind, 'staged', 'Oracle', ORDER)),
      file('result', ORDER),
      mapping(
        reading('orders', ORDER),
        reading('staged', ORDER, {
          'Sql Query': 'SELECT id, upper(name) FROM $$table',
          'Pre SQL': 'DROP TABLE missing; CREATE TABLE staged (id integer, name text)',
        }),
        [instance('TARGET', 'result'), instance('TARGET', 'staged_out', 'staged')],
        links('sq_orders > staged_out: id name', 'sq_staged > result: id name'),
        ['staged_out', 'result'].map((TARGETINSTANCE, ORDER) => tag('TARGETLOADORDER', { ORDER, TARGETINSTANCE })),
        tag('MAPPINGVARIABLE', { NAME: '$$table', DATATYPE: 'string', ISPARAM: 'YES', DEFAULTVALUE: 'staged' }),
      ),
      running(
        settings('ATTRIBUTE', { '$Target connection value': 'db' }),
        tag('CONFIGREFERENCE', {}, settings('ATTRIBUTE', { 'On Pre-Post SQL error': 'Continue' })),
        extension('result', 'WRITER', 'File Writer', {
          'Header Options': 'Use header command output',
          'Header Command': 'echo id,name',
          'Footer Command': 'echo from $$table | tr a-z A-Z',
        }),
      ),
    ],
    { 'SrcFiles/orders': '1,ann\n', 'TgtFiles/.keep': '' },
    ({ write }) => write('millrace.yaml', 'connections: {db: "sqlite:x.db"}\n'),
  );
  expect(written('result')).toEqual(['id,name', '1,ANN', 'FROM STAGED']);
});

test('rolled-back rows are dropped, and a joiner may ignore letter case', async () => {
  const control = `DECODE(name, 'keep', TC_COMMIT_AFTER, 'undo', TC_ROLLBACK_AFTER, 'open', TC_COMMIT_BEFORE,
    'anew', TC_ROLLBACK_BEFORE, TC_CONTINUE_TRANSACTION)`;
  const { written } = await ran(
    [
      orders,
      definition('SOURCE', 'words', 'Flat File', ORDER),
      [file('kept', 'id integer'), file('joined', 'id integer; other integer; word string')],
      mapping(
        [reading('orders', ORDER), reading('words', ORDER), instance('TARGET', 'kept'), instance('TARGET', 'joined')],
        part('tc', 'Transaction Control', ORDER, { 'Transaction Control Condition': control }),
        part('j', 'Joiner', `${ORDER}; other integer INPUT/OUTPUT/MASTER; word string INPUT/OUTPUT/MASTER`, {
          'Join Condition': 'word = name',
          'Case Sensitive String Comparison': 'NO',
        }),
        links('sq_orders > tc: id name', 'tc > kept: id', 'sq_orders > j: id name', 'sq_words > j: id>other name>word'),
        links('j > joined: id other word'),
      ),
      running(),
    ],
    {
      'SrcFiles/orders': '1,-\n2,keep\n3,-\n4,undo\n5,-\n6,open\n7,-\n8,anew\n9,keep\n10,anew\n',
      'SrcFiles/words': '70,UNDO\n',
    },
  );
  expect([written('kept'), written('joined')]).toEqual([['1', '2', '5', '8', '9', '10'], ['4,70,UNDO']]);
});

test("PowerExchange's records are written and read field by field", async () => {
  const fields = (kind) =>
    [
      ['name', 'CHAR', 4, 0, 0],
      ['id', 'UZONED', 3, 0, 5],
      ['due', 'ZONED', 4, 2, 8],
      ['spare', 'UZONED', 2, 0, 12],
      ['paid', 'PACKED', 4, 2, 14],
    ].map(([NAME, DATATYPE, PRECISION, SCALE, base_fld_offset]) =>
      tag(`${kind}FIELD`, { NAME, DATATYPE, PRECISION, SCALE }, settings('FIELDATTRIBUTE', { base_fld_offset })),
    );
  const ports = `${ORDER}; due decimal; paid decimal`;
  const { path, written, objects } = await ran(
    [
      definition('SOURCE', 'orders', 'Flat File', ports),
      ['SOURCE', 'TARGET'].map((kind) => definition(kind, 'record', 'PWX_SEQ_NRDB2', '', fields(kind))),
      file('again', ports),
      mapping(
        [reading('orders', ports), reading('record', ports)],
        [instance('TARGET', 'out', 'record'), instance('TARGET', 'again')],
        links('sq_orders > out: id name due paid', 'sq_record > again: id name due paid'),
        ['out', 'again'].map((TARGETINSTANCE, ORDER) => tag('TARGETLOADORDER', { ORDER, TARGETINSTANCE })),
      ),
      running(
        extension('out', 'WRITER', 'PowerExchange Writer for Sequential files', { 'File Name Override': 'pay.dat' }),
        extension('sq_record', 'READER', 'PowerExchange Reader for Sequential files', {
          'File Name Override': 'pay.dat',
        }),
      ),
    ],
    { 'SrcFiles/orders': '7,ann,-1.256,12.34\n-1,minus,0,0\n1000,wide,0,0\n8,robert,0.1,-0.05\n' },
  );
  expect(readFileSync(path('pay.dat'), 'latin1')).toBe('ann  007012O00\x01\x23\x4crobe 008001{00\x00\x00\x5d');
  expect(written('again')).toEqual(['7,ann,-1.26,12.34', '8,robe,0.10,-0.05']);
  expect(objects.m.notes.join()).toContain('data map');
});

test('a dynamic lookup and an update strategy keep a table, which a shortcut names', async () => {
  const cached = 'NewLookupRow integer OUTPUT; code integer LOOKUP/OUTPUT; label string LOOKUP/OUTPUT';
  const target = tag(
    'TARGET',
    { NAME: 'dim', DATABASETYPE: 'Oracle' },
    tag('TARGETFIELD', { NAME: 'code', DATATYPE: 'integer', KEYTYPE: 'PRIMARY KEY' }),
    tag('TARGETFIELD', { NAME: 'label', DATATYPE: 'varchar2', PRECISION: 9 }),
  );
  const lookup = {
    'Lookup table name': 'dim',
    'Lookup condition': 'code = id',
    'Dynamic Lookup Cache': 'YES',
    'Insert Else Update': 'YES',
  };
  const strategy = { 'Update Strategy Expression': 'DECODE(flag, 1, DD_INSERT, 2, DD_UPDATE, DD_REJECT)' };
  const { millrace } = await ran(
    [
      orders,
      tag('SHORTCUT', { NAME: 'sc_dim', FOLDERNAME: 'Shared', REFOBJECTNAME: 'dim' }),
      mapping(
        [reading('orders', ORDER), instance('TARGET', 'sc_dim')],
        part('l', 'Lookup Procedure', `${cached}; ${ORDER}`, lookup, (name) => ({
          REF_FIELD: { code: 'id', label: 'name' }[name] ?? '',
        })),
        part('u', 'Update Strategy', 'flag integer; code integer; label string', strategy),
        links('sq_orders > l: id name', 'l > u: NewLookupRow>flag code label', 'u > sc_dim: code label'),
      ),
      running(
        settings('ATTRIBUTE', { 'Parameter Filename': '$PMRootDir/p.txt' }),
        tag(
          'SESSTRANSFORMATIONINST',
          { SINSTANCENAME: 'sc_dim' },
          settings('ATTRIBUTE', { 'Post SQL': 'DELETE FROM $ParamSchema.dim WHERE $ParamOld' }),
        ),
      ),
    ],
    {
      'shared.xml': exported(target).replace('Sales', 'Shared'),
      'SrcFiles/orders': '1,new\n2,bo\n2,bo\n2,bob\n',
      'p.txt': '[Sales.s]\n$ParamSchema=main\n$ParamOld=code > 8\n',
      'dim.csv': 'code,label\n1,old\n9,gone\n',
    },
    async (made) => {
      made.write('millrace.yaml', 'connections: {Target: "sqlite:x.db"}\n');
      await made.millrace('copy', 'dim.csv', 'Target');
    },
  );
  const rows = (await millrace('query', 'Target', 'SELECT * FROM dim ORDER BY 1', '--json')).json();
  expect(rows.map(({ code, label }) => code + label)).toEqual(['1new', '2bob']);
});

async function callsProcedures(url, CONNECTIONSUBTYPE) {
  const procedure = (name, ports, more = {}) =>
    part(name, 'Stored Procedure', ports, { 'Stored Procedure Name': name, 'Connection Information': 'db', ...more });
  const { written } = await ran(
    [
      orders,
      file('result', 'doubled integer; low integer; high integer; least integer'),
      mapping(
        [reading('orders', ORDER), instance('TARGET', 'result')],
        procedure('twice', 'RETURN_VALUE integer RETURN/OUTPUT; n integer INPUT'),
        procedure('around', 'n integer INPUT; low integer OUTPUT; high integer OUTPUT'),
        procedure('prepare_load', 'n integer INPUT', {
          'Stored Procedure Type': 'Source Pre Load',
          'Call Text': 'prepare_load(2)',
        }),
        part('e', 'Expression', 'id integer INPUT; doubled integer = :SP.twice(id + 1, PROC_RESULT)'),
        part('again', 'Stored Procedure', 'n integer INPUT; low integer OUTPUT; high integer OUTPUT', {
          'Stored Procedure Name': 'around',
          'Connection Information': 'db',
        }),
        links('sq_orders > e: id', 'sq_orders > around: id>n', 'around > again: high>n', 'e > result: doubled'),
        links('around > result: low high', 'again > result: low>least'),
      ),
      running(
        ['twice', 'around', 'again', 'prepare_load'].map((SINSTANCENAME) =>
          tag(
            'SESSIONEXTENSION',
            { SINSTANCENAME },
            tag('CONNECTIONREFERENCE', { CONNECTIONNAME: 'db', CONNECTIONSUBTYPE }),
          ),
        ),
      ),
    ],
    { 'SrcFiles/orders': '5,ann\n10,bo\n' },
    ({ write }) => write('millrace.yaml', `connections: {db: "${url}"}\n`),
  );
  expect(written('result')).toEqual(['12,4,6,5', '22,9,11,10']);
}

postgresTest('procedures are called on PostgreSQL: in expressions, for each row and before the load', async () => {
  const { url } = await postgresDatabase(`
    CREATE TABLE factor (n int);
    CREATE PROCEDURE prepare_load(n int) LANGUAGE sql AS 'INSERT INTO factor VALUES (n)';
    CREATE FUNCTION twice(m int) RETURNS int LANGUAGE sql AS 'SELECT m * n FROM factor';
    CREATE PROCEDURE around(n int, OUT low int, OUT high int) LANGUAGE sql AS 'SELECT n - 1, n + 1'`);
  await callsProcedures(url, 'PostgreSQL');
});

mariadbTest('and on MySQL', async () => {
  const { url, query } = await mariadbDatabase();
  for (const statement of [
    'CREATE TABLE factor (n int)',
    'CREATE PROCEDURE prepare_load(m int) INSERT INTO factor VALUES (m)',
    'CREATE FUNCTION twice(m int) RETURNS int READS SQL DATA RETURN (SELECT m * n FROM factor)',
    'CREATE PROCEDURE around(n int, OUT low int, OUT high int) SELECT n - 1, n + 1 INTO low, high',
  ])
    await query(statement);
  await callsProcedures(url, 'MySQL');
});

test('a COBOL file in EBCDIC gives a row for each occurrence', async () => {
  const field = (NAME, PICTURETEXT, PHYSICALOFFSET, PHYSICALLENGTH, more = {}) =>
    tag('SOURCEFIELD', {
      NAME,
      DATATYPE: /X/.test(PICTURETEXT) ? 'string' : 'number',
      PICTURETEXT,
      PHYSICALOFFSET,
      PHYSICALLENGTH,
      PRECISION: 4,
      ...more,
    });
  const ports = 'name string; due decimal; paid decimal; mark string';
  const { written } = await ran(
    [
      definition(
        'SOURCE',
        'ledger',
        'VSAM',
        '',
        tag('FLATFILE', { DELIMITED: 'NO', CODEPAGE: 'IBM037', STRIPTRAILINGBLANKS: 'YES' }),
        [field('name', 'X(4)', 0, 4), field('due', 'S9V99', 4, 3), field('paid', 'S9V99', 7, 2, { USAGE: 'COMP_3' })],
        field('mark', 'X', 9, 1, { OCCURS: 2 }),
      ),
      file('result', ports),
      mapping(
        [instance('SOURCE', 'ledger'), part('n', 'Normalizer', ports), instance('TARGET', 'result')],
        links('ledger > n: name due paid mark', 'n > result: name due paid mark'),
      ),
      running(),
    ],
    { 'SrcFiles/ledger': Buffer.from('e9965140f1f2d1025c8182c1934040f0f1c0400dbabb', 'hex') },
  );
  expect(written('result')).toEqual(['Zoé,-1.21,0.25,a', 'Zoé,-1.21,0.25,b', 'Al,0.10,-4.00,[', 'Al,0.10,-4.00,]']);
});
