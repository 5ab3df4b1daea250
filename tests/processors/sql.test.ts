import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { runFlow } from '../flow/support.ts';
import { postgresTest } from '../support/postgres.ts';
import { project } from '../support/project.ts';
import { DATABASES, store } from '../support/stores.ts';
import { convert, errorOf, SERVICES, texts, withRecords } from './record-support.ts';

const ORDERS = 'CREATE TABLE orders (id BIGINT PRIMARY KEY, zip_code VARCHAR(40), total DECIMAL(12,2))';
const FILLED = `${ORDERS}; INSERT INTO orders VALUES (1, '01234', 10.25), (2, NULL, 20.75), (9007199254740993, '', 0.01)`;
const pooled = (db, options) => ({ database_connection_pooling_service: db.url, ...options });
const ids = (items) => items?.flatMap(({ text }) => JSON.parse(text).map(({ id }) => id));

describe.each(DATABASES)('on %s', (kind) => {
  test('execute_sql_record gives exact rows, in parts, and keeps attributes as values', async () => {
    const db = await store(kind, FILLED);
    const sql_query = "SELECT * FROM ${table} WHERE id > ${least} AND coalesce(zip_code, '') <> '${zip}' ORDER BY id";
    const attributes = { table: 'orders', least: '0', zip: "x' OR 'a'='a" };
    const items = [attributes, { ...attributes, table: 'orders; DROP TABLE orders' }].map((given) => ({
      attributes: given,
    }));
    const out = await withRecords(
      { execute_sql_record: pooled(db, { sql_query, record_writer: 'to_json', max_rows_per_flowfile: 2 }) },
      items,
    );
    expect(texts(out.success)).toEqual([
      '[{"id":1,"zip_code":"01234","total":10.25},{"id":2,"zip_code":null,"total":20.75}]',
      '[{"id":9007199254740993,"zip_code":"","total":0.01}]',
    ]);
    expect(out.success[1].attributes).toMatchObject({
      'executesql.row.count': '1',
      'fragment.index': '1',
      'fragment.count': '2',
    });
    expect(out.failure[0].attributes['executesql.error.message']).toContain('not a plain name');
  });

  test('execute_sql takes its query from the content, and gives Avro even for no rows', async () => {
    const db = await store(kind, FILLED);
    const items = ['1', '5'].map((id) => ({
      content: "SELECT total, '?' AS mark FROM orders WHERE id = ?",
      attributes: { 'sql.args.1.type': '4', 'sql.args.1.value': id },
    }));
    const { success } = await withRecords({ execute_sql: pooled(db) }, items);
    expect((await convert('avro', 'json', success[0].bytes)).text).toBe('[{"total":"10.25","mark":"?"}]');
    expect((await convert('avro', 'json', success[1].bytes)).text).toBe('[]');
  });

  test('query_database_table_record gives each row once, also one that comes late with the same value', async () => {
    const db = await store(
      kind,
      "CREATE TABLE log (id INT, at_time TIMESTAMP); INSERT INTO log VALUES (0, NULL), (1, '2024-01-01 10:00:00'), (2, '2024-01-01 11:00:00.123456')",
    );
    const folder = project();
    const options = pooled(db, { table_name: 'log', maximum_value_columns: 'at_time', record_writer: 'to_json' });
    const poll = async () => ids((await withRecords({ query_database_table_record: options }, [], { folder })).success);
    expect(await poll()).toEqual([0, 1, 2]);
    expect(await poll()).toBeUndefined();
    await db.rows("INSERT INTO log VALUES (3, '2024-01-01 11:00:00.123456')");
    expect(await poll()).toEqual([3]);
    await db.rows("INSERT INTO log VALUES (4, '2024-01-02 00:00:00')");
    expect(await poll()).toEqual([4]);
    expect(await poll()).toBeUndefined();
  });

  /** Gives a function that runs the processor once more, and gives the ids that it found. */
  function poller(processor, db, options) {
    const folder = project();
    const read = { execute_sql_record: pooled(db, { record_writer: 'to_json' }), routes: { success: 'end' } };
    const processors =
      processor === 'generate_table_fetch'
        ? { pages: { [processor]: pooled(db, options), routes: { success: 'read' } }, read }
        : { read: { [processor]: pooled(db, { ...options, record_writer: 'to_json' }), routes: { success: 'end' } } };
    return async () => {
      const flow = JSON.stringify({ flow: 'f', services: SERVICES, processors });
      const { ended, dead, document, log } = await runFlow(flow, { folder });
      expect([document.status, dead], log.join('\n')).toEqual(['SUCCEEDED', []]);
      return (ids(ended['read.success']) ?? []).sort();
    };
  }
  const POLLERS = ['query_database_table_record', 'generate_table_fetch'];

  test.each(POLLERS)('%s is not blinded by a row from the future, and finds a tie', async (processor) => {
    const db = await store(
      kind,
      "CREATE TABLE log (id INT, at_time TIMESTAMP); INSERT INTO log VALUES (1, '2024-01-01 10:00:00'), (2, '2037-12-31 00:00:00')",
    );
    const poll = poller(processor, db, { table_name: 'log', maximum_value_columns: 'at_time' });
    expect(await poll()).toEqual([1, 2]);
    await db.rows("INSERT INTO log VALUES (3, '2024-01-02 10:00:00')");
    expect(await poll()).toEqual([3]);
    await db.rows("INSERT INTO log VALUES (4, '2024-01-02 10:00:00')");
    expect(await poll()).toEqual(processor === 'generate_table_fetch' ? [3, 4] : [4]);
    expect(await poll()).toEqual([]);
  });

  test('query_database_table_record finds a row that was stamped a little earlier, or not at all', async () => {
    const db = await store(
      kind,
      "CREATE TABLE log (id INT, at_time TIMESTAMP NULL); INSERT INTO log VALUES (1, NULL), (2, '2024-01-01 09:00:00'), (3, '2024-01-01 10:00:00')",
    );
    const poll = poller(POLLERS[0], db, { table_name: 'log', maximum_value_columns: 'at_time' });
    expect(await poll()).toEqual([1, 2, 3]);
    await db.rows("INSERT INTO log VALUES (4, '2024-01-01 09:59:58'), (5, NULL)");
    expect(await poll()).toEqual([4, 5]);
    expect(await poll()).toEqual([]);
  });

  test.runIf(kind === 'postgres').each(POLLERS)('%s gives a row that commits after a later one', async (processor) => {
    const db = await store(kind, 'CREATE TABLE log (id SERIAL PRIMARY KEY); INSERT INTO log DEFAULT VALUES');
    const poll = poller(processor, db, { table_name: 'log', maximum_value_columns: 'id' });
    expect(await poll()).toEqual([1]);
    const slow = new pg.Client(db.url);
    await slow.connect();
    await slow.query('BEGIN; INSERT INTO log DEFAULT VALUES');
    await db.rows('INSERT INTO log VALUES (DEFAULT), (DEFAULT)');
    const meanwhile = await poll();
    await slow.query('COMMIT');
    await slow.end();
    expect([...meanwhile, ...(await poll())].sort()).toEqual([2, 3, 4]);
    expect(await poll()).toEqual([]);
  });

  test('several maximum-value columns are one tuple', async () => {
    const db = await store(kind, 'CREATE TABLE log (id INT, part INT); INSERT INTO log VALUES (9, 1), (5, 2)');
    const folder = project();
    const options = pooled(db, { table_name: 'log', maximum_value_columns: 'part, id', record_writer: 'to_json' });
    const poll = async () => ids((await withRecords({ query_database_table_record: options }, [], { folder })).success);
    expect(await poll()).toEqual([9, 5]);
    await db.rows('INSERT INTO log VALUES (1, 3), (6, 2)');
    expect(await poll()).toEqual([6, 1]);
  });

  test('generate_table_fetch pages the new rows of the tables that are listed', async () => {
    const db = await store(
      kind,
      `${ORDERS}; INSERT INTO orders (id) VALUES (3), (1), (2); CREATE TABLE other (id INT)`,
    );
    const processors = {
      list: {
        list_database_tables: pooled(db, { table_name_pattern: 'ord%', include_count: true, refresh_interval: '1ms' }),
        routes: { success: 'pages' },
      },
      pages: {
        generate_table_fetch: pooled(db, {
          table_name: '${db.table.fullname}',
          maximum_value_columns: 'id',
          partition_size: 2,
        }),
        routes: { success: 'read' },
      },
      read: { execute_sql_record: pooled(db, { record_writer: 'to_json' }), routes: { success: 'end' } },
    };
    const folder = project();
    const run = async () =>
      (await runFlow(JSON.stringify({ flow: 'f', services: SERVICES, processors }), { folder })).ended['read.success'];
    const first = await run();
    expect(first.map((page) => ids([page]))).toEqual([[1, 2], [3]]);
    expect(first[0].attributes['db.table.count']).toBe('3');
    await db.rows('INSERT INTO orders (id) VALUES (4)');
    expect(ids(await run())).toEqual([4]);

    await db.rows('INSERT INTO orders (id) VALUES (5), (6), (7), (8), (9)');
    processors.read.disabled = true;
    await run();
    await db.rows('DELETE FROM orders WHERE id = 5');
    processors.read.disabled = false;
    expect((await run()).map((page) => ids([page]))).toEqual([[6], [7, 8], [9]]);
  });

  test('put_sql fails a bad item alone, and fragments together', async () => {
    const db = await store(kind, ORDERS);
    const part = (group, index, id) => ({
      id,
      'fragment.identifier': group,
      'fragment.index': index,
      'fragment.count': '2',
    });
    const items = [
      { id: '1' },
      { id: '1' },
      part('a', '0', '2'),
      part('b', '0', '3'),
      part('b', '1', '1'),
      part('a', '1', '4'),
      part('c', '0', '5'),
    ];
    const sql_statement = "INSERT INTO orders (id, zip_code) VALUES (${id}, '${zip}')";
    const zip = "'); DELETE FROM orders; --";
    const out = await withRecords(
      { put_sql: { jdbc_connection_pool: db.url, sql_statement } },
      items.map((attributes) => ({ attributes: { ...attributes, zip } })),
    );
    expect(await db.rows('SELECT id, zip_code FROM orders ORDER BY id')).toEqual([
      ['1', zip],
      ['2', zip],
      ['4', zip],
    ]);
    expect([out.success.length, out.failure.length, out.document.queued]).toEqual([3, 3, 1]);
  });

  test('convert_json_to_sql feeds put_sql, and refuses what would be rounded', async () => {
    const db = await store(kind, ORDERS);
    const processors = {
      convert: {
        convert_json_to_sql: { jdbc_connection_pool: db.url, statement_type: 'INSERT', table_name: 'orders' },
        routes: { sql: 'put', original: 'end' },
      },
      put: { put_sql: { jdbc_connection_pool: db.url, obtain_generated_keys: true }, routes: { success: 'end' } },
    };
    const feed = {
      convert: [
        '[{"ID":9007199254740993,"zipCode":"0?\'1","total":1.25},{"id":2,"zipCode":null}]',
        '{"id":3,"total":1.005}',
      ],
    };
    const { ended, dead } = await runFlow(JSON.stringify({ flow: 'f', processors }), { feed });
    expect(await db.rows('SELECT * FROM orders ORDER BY id')).toEqual([
      ['2', null, null],
      ['9007199254740993', "0?'1", '1.25'],
    ]);
    expect(ended['put.success'][0].attributes['sql.generated.key']).toBe(
      kind === 'mariadb' ? undefined : '9007199254740993',
    );
    expect(errorOf(dead)).toContain('"1.005" does not fit the column "total"');
  });

  test('a required column with no field fails or warns, and the key that the database makes is given', async () => {
    const id = {
      postgres: 'id INT GENERATED ALWAYS AS IDENTITY',
      mariadb: 'first INT, id INT AUTO_INCREMENT',
      sqlite: 'id INTEGER NOT NULL',
      duckdb: 'id INT DEFAULT 1',
    }[kind];
    const db = await store(kind, `CREATE TABLE t (${id} PRIMARY KEY, a INT NOT NULL, b INT NOT NULL DEFAULT 1)`);
    const run = (unmatched_column_behavior, content) => {
      const target = { jdbc_connection_pool: db.url, statement_type: 'INSERT', table_name: 't' };
      const processors = {
        convert: {
          convert_json_to_sql: { ...target, unmatched_column_behavior },
          routes: { sql: 'put', original: 'end' },
        },
        put: { put_sql: { jdbc_connection_pool: db.url, obtain_generated_keys: true }, routes: { success: 'end' } },
      };
      return runFlow(JSON.stringify({ flow: 'f', processors }), { feed: { convert: content } });
    };
    const { ended, dead } = await run(undefined, ['{"a":5}', '{"b":5}']);
    expect(ended['put.success'].map(({ attributes }) => attributes['sql.generated.key'])).toEqual(['1']);
    expect(dead.map(({ attributes }) => attributes['error.processor'])).toEqual(['convert']);
    const warned = await run('Warn on Unmatched Columns', ['{"b":5}']);
    expect(warned.log.join()).toContain('The column "a" of "t" needs a value');
    expect(warned.dead.map(({ attributes }) => attributes['error.processor'])).toEqual(['put']);
  });

  test('put_database_record applies each item whole or not at all', async () => {
    const db = await store(kind, ORDERS);
    const items = [
      ['INSERT', 'ID,zipCode,total,extra\n1,01234,1.25,x\n2,b,2.25,y\n3,c,3.25,z\n'],
      ['INSERT', 'id,total\n4,4.25\n1,9.25\n'],
      ['UPDATE', 'total\n4.25\n'],
      ['UPDATE', 'id,total\n1,7.25\n'],
      ['UPSERT', 'id,zip_code\n2,new\n5,five\n'],
      ['INSERT_IGNORE', 'id,zip_code\n5,again\n6,six\n'],
      ['DELETE', 'id\n3\n'],
      ['INSERT', 'id,total\n'],
    ].map(([type, content]) => ({ content, attributes: { 'statement.type': type } }));
    const options = pooled(db, {
      record_reader: 'csv',
      statement_type: 'Use statement.type Attribute',
      table_name: 'orders',
    });
    const out = await withRecords({ put_database_record: options }, items);
    expect(texts(out.failure)).toEqual([items[1].content, items[2].content]);
    expect(out.failure[1].attributes['putdatabaserecord.error']).toContain('No field holds the key "id"');
    expect(await db.rows('SELECT * FROM orders ORDER BY id')).toEqual([
      ['1', '01234', '7.25'],
      ['2', 'new', '2.25'],
      ['5', 'five', null],
      ['6', 'six', null],
    ]);
    expect(out.log.join()).toContain('The field "extra" has no column');
  });

  test('lookup_record asks a table', async () => {
    const db = await store(kind, FILLED);
    const found = {
      database_record_lookup_service: pooled(db, {
        table_name: 'orders',
        lookup_key_column: 'id',
        lookup_value_columns: 'zip_code',
      }),
    };
    const options = {
      record_reader: 'json',
      record_writer: 'to_json',
      lookup_service: 'found',
      result_recordpath: '/order',
      properties: { key: '/id' },
    };
    const out = await withRecords({ lookup_record: options }, ['{"id":1}{"id":"1 OR true"}'], { services: { found } });
    expect(texts(out.success)).toEqual(['[{"id":1,"order":{"zip_code":"01234"}},{"id":"1 OR true","order":null}]']);
  });
});

postgresTest('every type survives Avro on its way from one table to another', async () => {
  const db = await store(
    'postgres',
    `CREATE TABLE a (n numeric, f float8, b bytea, d date, t time, s timestamp, z timestamptz, j jsonb, u uuid, y boolean, l int[]);
     CREATE TABLE b (LIKE a); CREATE TABLE c (LIKE a);
     INSERT INTO a VALUES (123456789012345678901234567890123456789012.000001, 'NaN', '\\x00ff', '0001-01-01', '23:59:59.999999',
       '1969-12-31 23:59:59.000001', '2024-06-01 10:00+05:30', '{"k": [1, "x"]}', gen_random_uuid(), true, '{1,2}'),
       (-0.000001, 0.1, '', '9999-12-31', '00:00', '2024-01-01', NULL, NULL, NULL, false, NULL)`,
  );
  for (const [table_name, use_avro_logical_types] of [
    ['b', true],
    ['c', false],
  ]) {
    const { success } = await withRecords(
      { query_database_table: pooled(db, { table_name: 'a', use_avro_logical_types }) },
      [],
    );
    const out = await withRecords(
      { put_database_record: pooled(db, { record_reader: 'avro', statement_type: 'INSERT', table_name }) },
      [success[0].bytes],
    );
    expect(out.failure && errorOf(out.failure)).toBeUndefined();
    expect(await db.rows(`TABLE ${table_name}`)).toEqual(await db.rows('TABLE a'));
  }
});

postgresTest('put_database_record follows a change in each record, and makes no table', async () => {
  const db = await store('postgres', ORDERS);
  const options = {
    record_reader: 'json',
    statement_type: 'Use Record Path',
    statement_type_record_path: '/op',
    data_record_path: '/row',
    table_name: '${table}',
  };
  const content =
    '{"op":"c","row":{"id":1,"total":1}}{"op":"c","row":{"id":2,"total":2}}{"op":"u","row":{"id":1,"total":5.5}}{"op":"d","row":{"id":2}}';
  const out = await withRecords(
    { put_database_record: pooled(db, options) },
    ['orders', 'ordrs'].map((table) => ({ content, attributes: { table } })),
  );
  expect(await db.rows('SELECT id, total FROM orders')).toEqual([['1', '5.50']]);
  expect(errorOf(out.failure)).toContain('Did you mean "orders"?');
});

postgresTest('a database that cannot be reached leads to retry', async () => {
  const db = await store('postgres');
  const out = await withRecords({ put_sql: { jdbc_connection_pool: `${db.url}_missing` } }, ['SELECT 1']);
  expect(Object.keys(out)).toEqual(['retry']);
});

postgresTest('execute_sql keeps to its time limit, and runs its other statements in one transaction', async () => {
  const db = await store('postgres', ORDERS);
  const options = {
    record_writer: 'to_csv',
    max_wait_time: '2s',
    sql_pre_query: 'INSERT INTO orders (id) VALUES (${id})',
  };
  const items = ['SELECT pg_sleep(60)', 'SELECT id FROM orders'].map((content, id) => ({
    content,
    attributes: { id: String(id) },
  }));
  const out = await withRecords({ execute_sql_record: pooled(db, options) }, items);
  expect(errorOf(out.failure)).toContain('took longer than 2s');
  expect(texts(out.success)).toEqual(['id\n1\n']);
});

postgresTest('put_database_record does not let the database round a value', async () => {
  const db = await store('postgres', ORDERS);
  const options = pooled(db, { record_reader: 'csv', statement_type: 'INSERT', table_name: 'orders' });
  const out = await withRecords({ put_database_record: options }, ['id,total\n1,1\n2,4.005\n']);
  expect(errorOf(out.failure)).toContain('"4.005" does not fit');
  expect(await db.rows('TABLE orders')).toEqual([]);
});

postgresTest('put_record gives its records to a table or to the log', async () => {
  const db = await store('postgres', ORDERS);
  const put = (sink) =>
    withRecords(
      { put_record: { record_reader: 'csv', record_destination_service: 'sink' } },
      ['id,zip_code\n1,007\n'],
      { services: { sink } },
    );
  await put({ database_record_sink: pooled(db, { table_name: 'orders' }) });
  expect(await db.rows('TABLE orders')).toEqual([['1', '007', null]]);
  expect((await put({ logging_record_sink: {} })).log).toContain('[sink] {"id":1,"zip_code":"007"}');
});
