// Mail, MQTT and MongoDB against real servers, and the processors that deal, cache and convert.
import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { killAtCommit } from '../faults/support.ts';
import { listening, startDovecot } from '../support/message-servers.ts';
import { freePort } from '../support/postgres-server.ts';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { workbook } from '../support/workbook.ts';
import { certificate, webServer } from '../tasks/support.ts';
import { runFlow, runProcessor, withProgram } from './support.ts';

const serve = async (...call) => onTestFinished(await listening(...call));

const MESSAGE = [
  'From: Orders <orders@example.com>',
  'To: a@example.com, b@example.com',
  'Subject: =?UTF-8?Q?Caf=C3=A9?=',
  'Date: Sun, 01 Jun 2025 10:00:00 +0200',
  'X-Mailer: test',
  'Content-Type: multipart/mixed; boundary=b',
  '',
  '--b',
  '',
  '.',
  '.. dots and é',
  '--b',
  'Content-Disposition: attachment; filename="../a.bin"',
  'Content-Transfer-Encoding: base64',
  '',
  'AP8B',
  '--b--',
  '',
].join('\r\n');

const trusting = (home) => ({ standard_ssl_context_service: { truststore_filename: home.path('ca.pem') } });
const contentsOf = (folder) =>
  (folder.has('out') ? readdirSync(folder.path('out')) : [])
    .filter((name) => name[0] !== '.')
    .map((name) => folder.read(`out/${name}`));
const SAVE = { put_file: { directory: 'out' }, routes: { success: 'end' } };

/** Kills a run at each of these changes to its files or its store. */
async function killAt(points, folder, flags = [], before = () => {}) {
  const preload = `--require "${join(import.meta.dirname, 'crash-at.cjs')}"`;
  for (const point of points) {
    await before(point);
    const env = { CRASH_AT: String(point), NODE_OPTIONS: preload };
    const { code, output } = await folder.start(['run', 'flow.yaml', ...flags], { env }).ended;
    expect(code, output).toBeNull();
  }
}

async function mailbox(protocol, isSecure = false) {
  const [home, port] = [project({ 'mail/new/1': '', 'mail/new/2': '', 'mail/cur/.keep': '' }), await freePort()];
  for (const name of ['1', '2']) writeFileSync(home.path(`mail/new/${name}`), MESSAGE);
  certificate(home);
  onTestFinished(await startDovecot(home.root, protocol, port, isSecure));
  const stored = () =>
    ['new', 'cur'].flatMap((part) => readdirSync(home.path(`mail/${part}`))).filter((name) => name !== '.keep');
  return {
    stored,
    home,
    login: { host_name: '127.0.0.1', port, user_name: 'orders', password: 'right', use_ssl: isSecure, fetch_size: 1 },
  };
}

withProgram('dovecot').each(['pop3', 'imap'])(
  '%s gives each message once and exactly, and deletes only if asked',
  async (protocol) => {
    const { login, stored } = await mailbox(protocol);
    const kind = `consume_${protocol}`;
    const first = await runProcessor({ [kind]: login });
    expect(
      first.success?.map(({ text }) => text),
      first.log.join('\n'),
    ).toEqual([MESSAGE, MESSAGE]);
    expect(await runProcessor({ [kind]: login }, [], { folder: first.folder })).toEqual({});
    expect(stored()).toHaveLength(2);
    expect((await runProcessor({ [kind]: { ...login, delete_messages: true } })).success).toHaveLength(2);
    expect(stored()).toEqual([]);
    const refused = await runProcessor({ [kind]: { ...login, password: 'wrong' } });
    expect([refused.document.status, refused.log.join()]).toEqual([
      'FAILED',
      expect.stringContaining('Authentication failed'),
    ]);
  },
);

withProgram('dovecot').each(['pop3', 'imap'])(
  '%s checks the certificate, logs in with a token, and gives each message once wherever it is killed',
  async (protocol) => {
    const { login, stored, home } = await mailbox(protocol, true);
    const kind = `consume_${protocol}`;
    expect((await runProcessor({ [kind]: login })).document.error).toMatch(/certificate.*ssl_context_service/);
    const { url } = await webServer({ '/': [200, {}, '{"access_token":"right"}'] });
    const tokens = { authorization_server_url: url, grant_type: 'client_credentials', client_id: 'app' };
    const services = { tls: trusting(home), tokens: { standard_oauth2_access_token_provider: tokens } };
    const options = {
      ...login,
      password: undefined,
      ssl_context_service: 'tls',
      oauth2_access_token_provider: 'tokens',
    };
    const get = { [kind]: { ...options, delete_messages: true }, routes: { success: 'save' } };
    const folder = project({
      'flow.yaml': JSON.stringify({ flow: 'mail', services, processors: { get, save: SAVE } }),
    });
    await killAt([9, 7, 12], folder);
    expect((await folder.millrace('run', 'flow.yaml')).code).toBe(0);
    expect([contentsOf(folder), stored()]).toEqual([[MESSAGE, MESSAGE], []]);
  },
);

async function broker() {
  const [home, port] = [project(), await freePort()];
  certificate(home);
  chmodSync(home.root, 0o755);
  home.write('both.pem', home.read('key.pem') + home.read('ca.pem'));
  const files = ['cafile', 'certfile', 'keyfile'].map((name) => `${name} ${home.path('both.pem')}\n`).join('');
  home.write(
    'broker.conf',
    `listener ${port} 127.0.0.1\n${files}require_certificate true\nallow_anonymous true\nlog_dest none\n`,
  );
  await serve('mosquitto', ['-c', home.path('broker.conf')], port);
  const stores = { keystore_filename: home.path('both.pem'), truststore_filename: home.path('ca.pem') };
  return {
    address: { broker_uri: `ssl://127.0.0.1:${port}`, ssl_context_service: 'tls' },
    services: {
      tls: { standard_ssl_context_service: stores },
      csv: { csv_reader: {} },
      in: { json_tree_reader: {} },
      out: { json_record_set_writer: { output_grouping: 'output-oneline' } },
    },
  };
}

withProgram('mosquitto').each(['3.1.1', '5.0'])(
  'MQTT %s over TLS carries records, and sets aside what is none',
  async (version) => {
    const { address, services } = await broker();
    const at = { ...address, mqtt_specification_version: version };
    const folder = project();
    const consumer = {
      consume_mqtt: { ...at, client_id: 'c', topic_filter: 'a, b', record_reader: 'in', record_writer: 'out' },
    };
    await runProcessor(consumer, [], { folder, services, watch() {} });
    const publish = (options, content) =>
      runProcessor({ publish_mqtt: { ...at, ...options } }, [content], { services });
    const ids = Array.from({ length: 60 }, (_, index) => index);
    await publish(
      { topic: 'a', quality_of_service: 2, record_reader: 'csv', record_writer: 'out' },
      `id\n${ids.join('\n')}\n`,
    );
    await publish({ topic: 'b', message_demarcator: '|' }, '{"id":60}|broken');
    const out = await runProcessor(consumer, [], {
      folder,
      services,
      watch: ({ ended }) => eventually(() => ended['it.parse.failure']),
    });
    const records = out.Message.flatMap(({ text }) => text.split('\n')).map((line) => JSON.parse(line));
    expect(records).toMatchObject([...ids.map((id) => ({ id, _topic: 'a', _qos: 1 })), { id: 60, _topic: 'b' }]);
    expect(out['parse.failure']).toMatchObject([{ text: 'broken' }]);
    const { failure } = await publish({ topic: 'a', ssl_context_service: undefined }, 'x');
    expect(failure[0].attributes['error.message']).toContain('certificate');
  },
);

withProgram('mosquitto')('consume_mqtt loses no message wherever it is killed', async () => {
  const { address, services } = await broker();
  const get = { consume_mqtt: { ...address, client_id: 'c', topic_filter: 'a' }, routes: { Message: 'save' } };
  const flow = JSON.stringify({ flow: 'mqtt', services, processors: { get, save: SAVE } });
  const { folder } = await runFlow(flow, { watch() {} });
  const sent = [];
  await killAt([3, 4, 5, 40], folder, ['--watch'], async (point) => {
    const messages = Array.from({ length: 30 }, (_, index) => `${point}-${index}`);
    sent.push(...messages);
    await runProcessor({ publish_mqtt: { ...address, topic: 'a' } }, messages, { services });
  });
  await runFlow(flow, { folder, watch: () => eventually(() => new Set(contentsOf(folder)).size === sent.length) });
  expect([...new Set(contentsOf(folder))].sort()).toEqual(sent.sort());
});

withProgram('mosquitto')('MQTT messages that were published while the consumer was away arrive', async () => {
  const [folder, port] = [project(), await freePort()];
  folder.write('broker.conf', `listener ${port} 127.0.0.1\nallow_anonymous true\nlog_dest none\n`);
  await serve('mosquitto', ['-c', folder.path('broker.conf')], port);
  const broker_uri = `tcp://127.0.0.1:${port}`;
  const consumer = { consume_mqtt: { broker_uri, client_id: 'intake', topic_filter: 'a/#' } };
  await runProcessor(consumer, [], { folder, watch: () => undefined });
  const bytes = Buffer.from([0, 255, 1]);
  const sent = await runProcessor({ publish_mqtt: { broker_uri, topic: 'a/${to}' } }, [
    { content: bytes, attributes: { to: 'b' } },
    { content: 'no', attributes: { to: '#' } },
  ]);
  expect([sent.success.length, sent.failure.length]).toEqual([1, 1]);
  const { Message } = await runProcessor(consumer, [], {
    folder,
    watch: ({ ended }) => eventually(() => ended['it.Message']),
  });
  expect(Message).toMatchObject([{ bytes, attributes: { 'mqtt.topic': 'a/b' } }]);
  const away = await runProcessor({ publish_mqtt: { broker_uri: `tcp://127.0.0.1:${await freePort()}`, topic: 'a' } }, [
    'x',
  ]);
  expect(away.failure[0].attributes['error.message']).toContain('ECONNREFUSED');
});

withProgram('mongod')(
  'MongoDB over TLS keeps every digit, keeps an attribute a value, and doubles no insert',
  async () => {
    const [home, port] = [project(), await freePort()];
    certificate(home);
    home.write('both.pem', home.read('key.pem') + home.read('ca.pem'));
    const tls = [
      '--tlsMode=requireTLS',
      '--tlsCertificateKeyFile',
      home.path('both.pem'),
      '--tlsCAFile',
      home.path('ca.pem'),
    ];
    await serve(
      'mongod',
      ['--dbpath', home.root, '--bind_ip', '127.0.0.1', '--port', String(port), '--nounixsocket', ...tls],
      port,
    );
    const services = {
      mongo: { mongo_db_controller_service: { mongo_uri: `mongodb://127.0.0.1:${port}`, ssl_context_service: 'tls' } },
      tls: {
        standard_ssl_context_service: {
          keystore_filename: home.path('both.pem'),
          truststore_filename: home.path('ca.pem'),
        },
      },
      in: { csv_reader: {} },
      out: { csv_record_set_writer: {} },
    };
    const run = (kind, options, items = []) =>
      runProcessor(
        {
          [kind]: { client_service: 'mongo', mongo_database_name: 'shop', mongo_collection_name: 'orders', ...options },
        },
        items,
        { services },
      );
    const order =
      '{"_id":1,"big":9007199254740993,"price":0.1,"long":1234567890123456.789,"at":{"$date":"2024-03-01T10:00:00Z"},"name":"a"}';
    expect((await run('put_mongo', {}, [order, order, '[1]'])).failure).toHaveLength(2);
    await run('put_mongo', { mode: 'update', update_mode: 'operators' }, ['{"_id":1,"$set":{"name":"b"}}']);
    const asked = ['b', '","name":{"$ne":""},"x":"'].map((name) => ({ attributes: { name } }));
    const { success, original } = await run('get_mongo', { query: '{"name": "${name}"}' }, asked);
    expect(original).toHaveLength(2);
    expect(success.map(({ text }) => text)).toEqual([
      order.replace('"a"', '"b"').replace('1234567890123456.789', '{"$$numberDecimal":"$&"}'),
    ]);
    await run('put_mongo_record', { record_reader: 'in', update_key_fields: '_id' }, ['_id,name\n1,c\n2,007\n']);
    const records = await run('get_mongo_record', {
      record_writer: 'out',
      projection: '{"name":1,"long":1}',
      sort: '{"_id":-1}',
    });
    expect(records.success[0].text).toBe('_id,name,long\n2,007,\n1,c,1234567890123456.789\n');

    const at = { client_service: 'mongo', mongo_database_name: 'shop', mongo_collection_name: 'killed' };
    const processors = {
      get: { get_file: { input_directory: 'in', settle_time: 0 }, routes: { success: ['records', 'split'] } },
      records: { put_mongo_record: { ...at, record_reader: 'json' }, routes: { success: 'end' } },
      split: { split_json: { jsonpath_expression: '$' }, routes: { split: 'each', original: 'end' } },
      each: { put_mongo: at, routes: { success: 'end' } },
    };
    const flow = { flow: 'mongo', services: { ...services, json: { json_tree_reader: {} } }, processors };
    const folder = project({ 'flow.yaml': JSON.stringify(flow), 'in/a': '[{"n":1},{"n":1},{"n":2}]' });
    await killAtCommit(folder, 'after');
    expect((await run('get_mongo', at)).success.length).toBeGreaterThan(0);
    expect((await folder.millrace('run', 'flow.yaml')).code).toBe(0);
    expect((await run('get_mongo', at)).success.map(({ text }) => JSON.parse(text).n).sort()).toEqual([
      1, 1, 1, 1, 2, 2,
    ]);

    const counting = { put_mongo: { ...at, mode: 'update', update_mode: 'operators', update_query_key: 'n' } };
    processors.each = { ...counting, routes: { success: 'end' } };
    processors.get.routes.success = 'each';
    folder.write('flow.yaml', JSON.stringify(flow));
    folder.write('in/b', '{"n":2,"$inc":{"seen":1}}');
    await killAtCommit(folder, 'after');
    expect((await folder.millrace('run', 'flow.yaml')).stdout).toMatch(/may have taken effect. Only a replica set/);
  },
);

test("a message's headers and attachments are extracted", async () => {
  const { success, failure } = await runProcessor({ extract_email_headers: {} }, [MESSAGE, 'no mail']);
  expect(failure).toHaveLength(1);
  expect(success[0].attributes).toMatchObject({
    'email.headers.from.0': 'Orders <orders@example.com>',
    'email.headers.to.1': 'b@example.com',
    'email.headers.subject': 'Café',
    'email.headers.sent_date': expect.stringMatching(/^\w{3} \w{3} \d\d \d\d:\d\d:00 \S+ 2025$/),
    'email.headers.x-mailer': 'test',
    'email.attachment_count': '1',
  });
  const { attachments } = await runProcessor({ extract_email_attachments: {} }, [MESSAGE]);
  expect(attachments).toMatchObject([{ bytes: Buffer.from([0, 255, 1]), attributes: { filename: 'a.bin' } }]);
});

test('distribute_load deals by weight', async () => {
  const out = await runProcessor({ distribute_load: { number_of_relationships: 2, properties: { 1: 2 } } }, [
    ...'abcde',
  ]);
  expect([1, 2].map((name) => out[name].map(({ text }) => text).join(''))).toEqual(['abde', 'c']);
});

test.each([
  ['round robin', 'ac', 'b'],
  ['next available', 'ac', 'bdefgh'],
  ['overflow', 'ab', 'cdefgh'],
])('distribute_load, by %s, with a queue that fills', async (strategy, first, second) => {
  const flow = (isOff) => `
    flow: dealing
    processors:
      deal:
        distribute_load: {number_of_relationships: 2, distribution_strategy: ${strategy}}
        disabled: ${!isOff}
        routes: {1: {to: slow, back_pressure: 2}, 2: end}
      slow: {funnel: {}, disabled: ${isOff}, routes: {success: end}}`;
  const { ended, folder } = await runFlow(flow(true), { feed: { deal: [...'abcdefgh'] } });
  const later = await runFlow(flow(false), { folder });
  const letters = (items) => items.map(({ text }) => text).join('');
  expect(letters(later.ended['slow.success'])).toBe(first);
  expect(letters(ended['deal.2'])).toBe(second);
});

test('the map cache lasts from run to run', async () => {
  const flow = `
    flow: cache
    processors:
      put: {put_distributed_map_cache: {cache_entry_identifier: "\${k}", cache_update_strategy: keeporiginal}, routes: {success: end, failure: end}}
      get: {fetch_distributed_map_cache: {cache_entry_identifier: "\${k}"}, routes: {success: end, not-found: end}}
      name: {fetch_distributed_map_cache: {cache_entry_identifier: "a, b", put_cache_value_in_attribute: v}, routes: {success: end, not-found: end}}`;
  const item = (k, content = '') => ({ content, attributes: { k } });
  const { folder, ended: put } = await runFlow(flow, {
    feed: { put: [item('a', 'é'), item('a', 'later'), item('b', '2')] },
  });
  expect(put['put.failure']).toMatchObject([{ text: 'later' }]);
  const { ended } = await runFlow(flow, { folder, feed: { get: [item('a'), item('z')], name: [''] } });
  expect(ended).toMatchObject({
    'get.success': [{ text: 'é' }],
    'get.not-found': [{}],
    'name.success': [{ attributes: { 'v.a': 'é', 'v.b': '2' } }],
  });
});

test('a sheet becomes CSV', async () => {
  const csv = 'id,note,day\n007,"a,b",2024-03-01\n8,,2024-03-02\n';
  const folder = project({ 'orders.csv': csv });
  await folder.millrace('copy', 'orders.csv', 'book.xlsx');
  const book = { content: readFileSync(folder.path('book.xlsx')), attributes: { filename: 'book.xlsx' } };
  const { success, failure } = await runProcessor({ convert_excel_to_csv_processor: {} }, [book, 'no workbook']);
  expect(success).toMatchObject([
    { text: csv, attributes: { filename: expect.stringMatching(/^book_.+\.csv$/), numrows: '3' } },
  ]);
  expect(failure).toHaveLength(1);
});

test.each([
  [undefined, '2024-03-01;1234.5;00501;true'],
  [false, '45352;1234.5;501;TRUE'],
  [true, '01/03/2024 00:00:00.000;1,234.50 USD;00501;TRUE'],
])('a sheet loses its title and a column, with format_cell_values: %s', async (format_cell_values, row) => {
  const day = [format_cell_values ? 'stamp' : 'date', 45_352];
  const rows = [
    ['Title'],
    [],
    [undefined, 'day', 'x', 'sum', 'zip', 'paid'],
    [],
    [undefined, day, 9, ['money', 1234.5], ['zip', 501], { xml: 't="b"><v>1</v>' }],
  ];
  const options = {
    number_of_rows_to_skip: 2,
    columns_to_skip: 3,
    value_separator: ';',
    quote_mode: 'NONE',
    format_cell_values,
  };
  const { success } = await runProcessor({ convert_excel_to_csv_processor: options }, [
    workbook({ S: rows, Empty: [] }),
  ]);
  expect(success).toMatchObject([{ text: `day;sum;zip;paid\n${row}\n`, attributes: { numrows: '2' } }]);
});
