// A flow's writes to databases, killed or cut on each side of their commit.
import { MongoClient } from 'mongodb';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runFlow, runProcessor, withProgram } from '../flow/support.ts';
import { texts, withRecords } from '../processors/record-support.ts';
import { listening } from '../support/message-servers.ts';
import { postgresDatabase, postgresTest } from '../support/postgres.ts';
import { freePort } from '../support/postgres-server.ts';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { relay } from '../support/relay.ts';
import { DATABASES, store } from '../support/stores.ts';
import { eachOnce, killAtCommit, onceWhen, onPort, SERVERS, TALLY } from './support.ts';

const TABLE = 'CREATE TABLE t (id int, v varchar(20))';
const GET = { get_file: { input_directory: 'in', settle_time: 0 }, routes: { success: 'first' } };
const inserting = (url, more) => ({
  put_sql: { jdbc_connection_pool: url, sql_statement: "INSERT INTO t VALUES (${filename}, 'sql')", ...more },
});
const named = (...names) => names.map((name) => ({ attributes: { filename: String(name) } }));

const finished = async (folder) => (await folder.millrace('run', 'flow.yaml', '--json')).json();

test.each(DATABASES)('killed on each side of a commit to %s, a flow writes each row once', async (kind) => {
  const db = await store(kind, TABLE);
  const records = { database_connection_pooling_service: db.url, table_name: 't', statement_type: 'INSERT' };
  const flow = (batch_size) =>
    JSON.stringify({
      flow: 'f',
      services: { csv: { csv_reader: {} } },
      processors: {
        get: GET,
        first: { ...inserting(db.url, { batch_size }), routes: { success: 'pick' } },
        pick: {
          route_on_attribute: { properties: { last: "${filename:equals('3')}" } },
          routes: { last: 'records', unmatched: 'end' },
        },
        records: { put_database_record: { ...records, record_reader: 'csv' }, routes: { success: 'end' } },
      },
    });
  const folder = project({ 'flow.yaml': flow(100), 'in/1': '', 'in/2': '' });
  await killAtCommit(folder, 'before');
  expect(await db.rows(TALLY)).toEqual(eachOnce(0));
  await killAtCommit(folder, 'after');
  expect(await db.rows(TALLY)).toEqual(eachOnce(2));

  // The next try takes them with another, and one to a transaction.
  folder.write('in/3', 'id,v\n4,csv\n5,csv\n');
  folder.write('flow.yaml', flow(1));
  await killAtCommit(folder, 'after');
  await killAtCommit(folder, 'after');
  expect(await db.rows(TALLY)).toEqual(eachOnce(5));
  expect(await finished(folder)).toMatchObject({ status: 'SUCCEEDED', queued: 0, deadLetters: 0 });
  expect(await db.rows(TALLY)).toEqual(eachOnce(5));
});

postgresTest('after a kill, execute_sql and put_sql give the results of what they had committed', async () => {
  const db = await store('postgres', 'CREATE TABLE t (id serial, v text)');
  const sql_query = "INSERT INTO t (v) VALUES ('query') RETURNING id";
  const processors = {
    get: GET,
    first: {
      ...inserting(db.url, { sql_statement: "INSERT INTO t (v) VALUES ('put')", obtain_generated_keys: true }),
      routes: { success: 'query' },
    },
    query: {
      execute_sql_record: { database_connection_pooling_service: db.url, sql_query, record_writer: 'csv' },
      routes: { success: 'end' },
    },
  };
  const flow = JSON.stringify({ flow: 'f', services: { csv: { csv_record_set_writer: {} } }, processors });
  const folder = project({ 'flow.yaml': flow, 'in/a': '' });
  await killAtCommit(folder, 'after');
  await killAtCommit(folder, 'after');
  const { ended } = await runFlow(flow, { folder });
  expect(ended['query.success']).toMatchObject([{ text: 'id\n2\n', attributes: { 'sql.generated.key': '1' } }]);
  expect(await db.rows(TALLY)).toEqual(eachOnce(2));
});

describe.each(SERVERS)('a line to %s that is cut', (kind) => {
  /** The commit of the transaction that has signed a receipt. */
  async function cutting(db, side, afterwards = () => true) {
    let [isSigned, isCut] = [false, false];
    const cut = onceWhen((request) => {
      isCut = isSigned && request.includes('COMMIT');
      return isCut;
    }, false);
    const onRequest = (request) => {
      isSigned ||= /UPDATE \S+_millrace_state/.test(request);
      return isCut ? afterwards() : side === 'after' || cut(request);
    };
    const onAnswer = (_, request) => (isCut ? afterwards() : side === 'before' || cut(request));
    return onPort(db.url, await relay(new URL(db.url).port, onAnswer, onRequest));
  }

  test('before a commit leads to retry, and after it to success', async () => {
    const db = await store(kind, TABLE);
    const before = await runProcessor(inserting(await cutting(db, 'before')), named(1, 2));
    expect(before.retry.map(({ attributes }) => attributes['error.message'])).toEqual(
      Array(2).fill('The connection was lost before the commit, so nothing was written.'),
    );
    expect(await db.rows(TALLY)).toEqual(eachOnce(0));
    const sink = { database_connection_pooling_service: await cutting(db, 'after'), table_name: 't' };
    const after = await withRecords(
      { put_record: { record_reader: 'csv', record_destination_service: 'sink' }, retry: 3 },
      ['id\n1\n2\n'],
      { services: { sink: { database_record_sink: sink } } },
    );
    expect(Object.keys(after)).toEqual(['success']);
    expect(await db.rows(TALLY)).toEqual(eachOnce(2));
  });

  test('and stays down keeps the items queued until the database can tell', async () => {
    const db = await store(kind, TABLE);
    const down = await runProcessor(inserting(await cutting(db, 'after', () => false)), named(1, 2));
    expect(down.document).toMatchObject({ status: 'FAILED', queued: 2, error: expect.stringContaining('stay queued') });
    const up = await runProcessor(inserting(db.url), named(3), { folder: down.folder });
    expect(up.success).toHaveLength(3);
    expect(await db.rows(TALLY)).toEqual(eachOnce(3));
  });
});

test('an item that comes again on purpose is written again, and receipts do not pile up', async () => {
  const db = await store('sqlite', TABLE);
  const processors = {
    first: { ...inserting(db.url), routes: { success: 'count' } },
    count: {
      retry_flow_file: { maximum_retries: 9 },
      penalty: '1ms',
      routes: { retry: 'first', retries_exceeded: 'on' },
    },
    on: { put_file: { directory: 'missing', create_missing_directories: false }, routes: { success: 'end' } },
  };
  const flow = JSON.stringify({ flow: 'f', processors });
  const { folder } = await runFlow(flow, { feed: { first: named(1) } });
  await runFlow(flow, { folder, feed: { first: named(1) } });
  expect(await db.rows(TALLY)).toEqual([['20', '1']]);
  expect(await db.rows('SELECT count(*) FROM _millrace_state')).toEqual([['1']]);
});

postgresTest(
  'a statement that no transaction allows runs alone, fails when in doubt, and can be replayed',
  async () => {
    const db = await store(
      'postgres',
      `${TABLE}; CREATE PROCEDURE p() LANGUAGE plpgsql AS 'BEGIN INSERT INTO t VALUES (1); COMMIT; END'`,
    );
    const put = { put_sql: { jdbc_connection_pool: db.url } };
    expect(texts((await runProcessor(put, ['VACUUM t', 'SELECT 1'])).success)).toEqual(['VACUUM t', 'SELECT 1']);
    const processors = { get: GET, first: { ...put, routes: { success: 'end' } } };
    const folder = project({ 'flow.yaml': JSON.stringify({ flow: 'f', processors }), 'in/a': 'CALL p()' });
    await killAtCommit(folder, 'after');
    const { dead } = await runFlow(folder.read('flow.yaml'), { folder });
    expect(dead[0].attributes['error.message']).toMatch(/may have taken effect.*cannot be part of a transaction/);
    expect(await db.rows(TALLY)).toEqual(eachOnce(1));
    await folder.millrace('flow', 'replay', 'flow.yaml', '--all');
    await runFlow(folder.read('flow.yaml'), { folder });
    expect(await db.rows(TALLY)).toEqual([['2', '1']]);
  },
);

postgresTest('a user who may only write the table is held to once by the status of its transaction', async () => {
  const { url, query } = await postgresDatabase();
  const user = `flow_${new URL(url).pathname.slice(1)}`;
  await query(`
    CREATE USER ${user} PASSWORD 'test'; REVOKE CREATE ON SCHEMA public FROM PUBLIC;
    ${TABLE}; GRANT INSERT ON t TO ${user}`);
  const limited = Object.assign(new URL(url), { username: user, password: 'test' }).href;
  const processors = { get: GET, first: { ...inserting(limited), routes: { success: 'end' } } };
  const folder = project({ 'flow.yaml': JSON.stringify({ flow: 'f', processors }), 'in/1': '' });
  await killAtCommit(folder, 'before');
  await killAtCommit(folder, 'after');
  expect((await runFlow(folder.read('flow.yaml'), { folder })).document.status).toBe('SUCCEEDED');
  expect(await query(TALLY)).toEqual([{ n: '1', ids: '1' }]);
});

withProgram('mongod')('MongoDB takes an increment, and a document with its own key, once', async () => {
  const port = await freePort();
  const where = ['--dbpath', project().root, '--bind_ip', '127.0.0.1', '--port', String(port), '--nounixsocket'];
  onTestFinished(await listening('mongod', [...where, '--replSet', 'one'], port));
  const uriOn = (at) => `mongodb://127.0.0.1:${at}/?directConnection=true&retryWrites=false`;
  const client = new MongoClient(uriOn(port));
  onTestFinished(() => client.close());
  await client.db('admin').command({ replSetInitiate: {} });
  await eventually(async () => (await client.db('admin').command({ hello: 1 })).isWritablePrimary);
  const at = { client_service: 'mongo', mongo_database_name: 'shop', mongo_collection_name: 'stock' };
  const servicesOn = (on) => ({ mongo: { mongo_db_controller_service: { mongo_uri: uriOn(on) } } });
  const processors = {
    get: GET,
    first: { put_mongo: at, routes: { success: 'change' } },
    change: { replace_text: { replacement_value: '{"_id":1,"\\$inc":{"n":1}}' }, routes: { success: 'count' } },
    count: { put_mongo: { ...at, mode: 'update', update_mode: 'operators' }, routes: { success: 'end' } },
  };
  const flow = JSON.stringify({ flow: 'f', services: servicesOn(port), processors });
  const folder = project({ 'flow.yaml': flow, 'in/a': '{"n":0,"_id":1,"price":0.5}' });
  const stock = () => client.db('shop').collection('stock').find().toArray();
  await killAtCommit(folder, 'after');
  await killAtCommit(folder, 'after');
  expect(await stock()).toEqual([{ _id: 1, n: 1, price: 0.5 }]);
  expect((await runFlow(flow, { folder })).document).toMatchObject({ status: 'SUCCEEDED', queued: 0 });
  expect(await stock()).toEqual([{ _id: 1, n: 1, price: 0.5 }]);

  const cut = await relay(
    port,
    onceWhen((_, request) => request.includes('insert'), false),
  );
  const { success } = await runProcessor({ put_mongo: at }, ['{"_id":2}', '{"n":3}'], { services: servicesOn(cut) });
  expect([success.length, (await stock()).length]).toEqual([2, 3]);
});
