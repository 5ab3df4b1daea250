import { expect, test } from 'vitest';
import { runProcessor } from '../flow/support.ts';
import { postgresTest } from '../support/postgres.ts';
import { DATABASES, store } from '../support/stores.ts';
import { convert, withRecords } from './record-support.ts';

const MIXED = '[{"zip":10001,"n":1,"doc":1},{"zip":"007","n":"2","doc":"x"},{"zip":["a"],"n":null,"doc":{}}]';

test('a field that is a number here and a string there gets no quotes of its own in CSV', async () => {
  expect((await convert('json', 'csv', MIXED)).text).toBe('zip,n,doc\n10001,1,1\n007,2,x\n"[""a""]",,{}\n');
  const { merged } = await withRecords(
    { merge_record: { record_reader: 'csv', record_writer: 'to_csv', minimum_number_of_records: 2 } },
    ['id,zip\n1,10001\n', 'id,zip\n2,01234\n'],
  );
  expect(merged[0].text).toBe('id,zip\n1,10001\n2,01234\n');
});

test('query_record takes such a field for text where it asks for text, and passes it on as it came', async () => {
  const properties = {
    like: "SELECT zip FROM FLOWFILE f WHERE f.ZIP LIKE '%0_'",
    equal: "SELECT zip FROM FLOWFILE WHERE zip = '007' OR doc IN ('1', 'y')",
    text: "SELECT upper(doc) AS doc, zip || '!' AS zip, length(n) / 2.0 AS n FROM FLOWFILE WHERE n::VARCHAR = '2'",
    inner: 'SELECT zip FROM (SELECT [n::INT] AS zip FROM FLOWFILE) WHERE contains(zip, 2)',
  };
  const out = await withRecords({ query_record: { record_reader: 'json', record_writer: 'to_json', properties } }, [
    MIXED,
  ]);
  expect(out.failure?.[0].attributes['error.message']).toBeUndefined();
  expect(Object.keys(properties).map((route) => JSON.parse(out[route][0].text))).toEqual([
    [{ zip: 10001 }, { zip: '007' }],
    [{ zip: 10001 }, { zip: '007' }],
    [{ doc: 'X', zip: '007!', n: 0.5 }],
    [{ zip: [2] }],
  ]);
});

postgresTest('nor in a table, where only a column of JSON has them', async () => {
  const db = await store('postgres', 'CREATE TABLE t (zip text, n int, doc jsonb)');
  const pool = { database_connection_pooling_service: db.url };
  const put = { ...pool, record_reader: 'json', statement_type: 'INSERT', table_name: 't' };
  await withRecords({ put_database_record: put }, [MIXED]);
  expect(await db.rows('TABLE t')).toEqual([
    ['10001', '1', '1'],
    ['007', '2', '"x"'],
    ['["a"]', null, '{}'],
  ]);
  const read = { ...pool, record_writer: 'to_csv', sql_query: 'SELECT n, doc FROM t WHERE n = 2' };
  expect((await withRecords({ execute_sql_record: read })).success[0].text).toBe('n,doc\n2,"""x"""\n');
});

test('a column of text gets the values of a CSV as they were written', async () => {
  const db = await store('sqlite', 'CREATE TABLE t (flag TEXT, day TEXT, due DATE)');
  const put = { database_connection_pooling_service: db.url, statement_type: 'INSERT', table_name: 't' };
  for (const trim_fields of [false, true]) {
    await withRecords(
      { put_database_record: { ...put, record_reader: 'it' } },
      ['flag,day,due\nTRUE,31/01/2024,31/01/2024\n'],
      {
        services: { it: { csv_reader: { trim_fields } } },
      },
    );
  }
  expect(await db.rows('SELECT * FROM t')).toEqual(Array(2).fill(['TRUE', '31/01/2024', '2024-01-31']));
});

const LOOSE_KEYS = { postgres: 'CHAR(4)', mariadb: 'VARCHAR(4)', sqlite: 'TEXT COLLATE NOCASE' };

test.each(DATABASES.filter((kind) => kind in LOOSE_KEYS))('a lookup finds what %s holds equal', async (kind) => {
  const db = await store(kind, `CREATE TABLE t (k ${LOOSE_KEYS[kind]}, v TEXT); INSERT INTO t VALUES ('ab', 'found')`);
  const table = { database_connection_pooling_service: db.url, table_name: 't' };
  const lookup = { lookup_service: 'it', result_recordpath: '/v', properties: { key: '/k' } };
  const { success } = await withRecords(
    { lookup_record: { record_reader: 'csv', record_writer: 'to_csv', ...lookup } },
    ['k,v\nab,\nAB,\nAb,\ncd,\n'],
    {
      services: {
        it: { simple_database_lookup_service: { ...table, lookup_key_column: 'k', lookup_value_column: 'v' } },
      },
    },
  );
  const other = kind === 'postgres' ? '' : 'found';
  expect(success[0].text).toBe(`k,v\nab,found\nAB,${other}\nAb,${other}\ncd,\n`);
});

test('a byte order mark does not hide the start of the first line', async () => {
  const run = (processor) => runProcessor(processor, ['\ufeffid\n1\n']);
  const replaced = async (options) => (await run({ replace_text: options })).success[0].text;
  expect(await replaced({ search_value: '^id', replacement_value: 'key' })).toBe('\ufeffkey\n1\n');
  expect(await replaced({ replacement_strategy: 'Prepend', replacement_value: 'a,' })).toBe('\ufeffa,id\na,1\n');
  const routed = await run({ route_text: { matching_strategy: 'Starts With', properties: { head: 'id' } } });
  expect(routed.unmatched[0].text).toBe('1\n');
  expect((await run({ extract_text: { properties: { first: '^(.*)' } } })).matched[0].attributes.first).toBe('id');
  expect((await run({ route_on_content: { properties: { ours: '(?s)id.*' } } })).ours).toHaveLength(1);
});

test('split_text refuses UTF-16, which it would cut inside a character', async () => {
  const { failure } = await runProcessor({ split_text: { line_split_count: 1 } }, [
    Buffer.from('\ufeffa\r\nb\r\n', 'utf16le'),
  ]);
  expect(failure[0].attributes['error.message']).toContain('UTF-16');
});
