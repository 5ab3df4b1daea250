// Mail, MQTT and MongoDB against real servers, and the processors that deal, cache and convert.
import { spawn, spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { userInfo } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../support/postgres-server.ts';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { runFlow, runProcessor } from './support.ts';

const pathOf = (name) =>
  [...process.env.PATH.split(':'), '/usr/sbin'].map((folder) => `${folder}/${name}`).find(existsSync);

function withProgram(name) {
  const isThere = pathOf(name) !== undefined;
  if (!isThere && !process.env.CI) console.warn(`SKIPPING the tests that need ${name}: it is not installed.`);
  return test.runIf(isThere || process.env.CI);
}

async function serve(name, args, port) {
  const server = spawn(pathOf(name) ?? name, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  const ended = new Promise((resolve) => server.on('exit', resolve));
  onTestFinished(async () => void (server.kill() && (await ended)));
  await eventually(
    () =>
      new Promise((resolve) => {
        const socket = connect(port, '127.0.0.1', () => resolve(socket.destroy())).on('error', () => resolve(false));
      }),
  );
}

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

async function mailbox(protocol) {
  const [home, port] = [project({ 'mail/new/1': '', 'mail/new/2': '', 'mail/cur/.keep': '' }), await freePort()];
  for (const name of ['1', '2']) writeFileSync(home.path(`mail/new/${name}`), MESSAGE);
  const user = userInfo().uid === 0 ? 'nobody' : userInfo().username;
  const group = spawnSync('id', ['-gn', user], { encoding: 'utf8' }).stdout.trim();
  chmodSync(home.root, 0o755);
  spawnSync('chown', ['-R', user, home.path('mail')]);
  home.write(
    'dovecot.conf',
    [
      `protocols = ${protocol}\nlisten = 127.0.0.1\nssl = no\nauth_failure_delay = 0\nlog_path = ${home.path('log')}`,
      `base_dir = ${home.path('run')}\nstate_dir = ${home.path('state')}\nmail_location = maildir:${home.path('mail')}`,
      `default_internal_user = ${user}\ndefault_internal_group = ${group}\ndefault_login_user = ${user}\nfirst_valid_uid = 1`,
      `passdb {\n driver = static\n args = password=right\n}\nuserdb {\n driver = static\n args = uid=${user} gid=${group}\n}`,
      `service anvil {\n chroot =\n unix_listener anvil-auth-penalty {\n mode = 0\n }\n}\nservice ${protocol}-login {\n chroot =\n inet_listener ${protocol} {\n port = ${port}\n }\n}\n`,
    ].join('\n'),
  );
  await serve('dovecot', ['-F', '-c', home.path('dovecot.conf')], port);
  const stored = () =>
    ['new', 'cur'].flatMap((part) => readdirSync(home.path(`mail/${part}`))).filter((name) => name !== '.keep');
  return {
    stored,
    login: { host_name: '127.0.0.1', port, user_name: 'orders', password: 'right', use_ssl: false, fetch_size: 1 },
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

withProgram('mongod')('MongoDB keeps every digit, and an attribute in a query stays a value', async () => {
  const [home, port] = [project(), await freePort()];
  await serve(
    'mongod',
    ['--dbpath', home.root, '--bind_ip', '127.0.0.1', '--port', String(port), '--nounixsocket'],
    port,
  );
  const services = {
    mongo: { mongo_db_controller_service: { mongo_uri: `mongodb://127.0.0.1:${port}` } },
    in: { csv_reader: {} },
    out: { csv_record_set_writer: {} },
  };
  const run = (kind, options, items = []) =>
    runProcessor(
      { [kind]: { client_service: 'mongo', mongo_database_name: 'shop', mongo_collection_name: 'orders', ...options } },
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
});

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
