// The cases that need a server. Each server runs only while its cases do, and is passed over if it is not installed.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectAsync } from 'mqtt';
import { SMTPServer } from 'smtp-server';
import { program, startOpenSsh, startSeaweed } from '../../tests/support/file-servers.ts';
import { listening, startDovecot } from '../../tests/support/message-servers.ts';
import { freePort, postgresPrograms, queryPostgres, startPostgres } from '../../tests/support/postgres-server.ts';
import { type Case, items, MAIL, NAME, rows, SERVICES, type Step, times } from './local.ts';

type Started = [cases: Case[], stop: () => unknown];
type Server = [kinds: string, isThere: unknown, start: (home: string, port: number) => Promise<Started>];

const source = (size: number, unit: string, steps: (size: number) => Step[], more = {}): Case => ({
  name: steps(1)
    .map(([kind]) => kind)
    .join(', '),
  size,
  unit,
  steps,
  ...more,
});

/** Ends a run under --watch once `size` items have come. */
const done = (size: number): Step[] => [
  ['merge_content', { minimum_number_of_entries: size, maximum_number_of_entries: size }, 'merged'],
  ['update_attribute', { properties: { filename: 'done' } }],
  ['put_file', { directory: 'out' }],
];

/** What was put under a size is what is then taken at that size. */
const putting = (size: number, step: (size: number) => Step): Case => ({
  ...items(size, [step(size)]),
  steps: (count) => items(count, [NAME, step(count)]).steps(count),
});

async function web(_: string, port: number): Promise<Started> {
  const server = createServer((request, response) => request.resume().on('end', () => response.end('ok')));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const mail = new SMTPServer({
    authOptional: true,
    disableReverseLookup: true,
    hideSTARTTLS: true,
    onData: (body, __, end) => body.resume().on('end', end),
  });
  await once(mail.listen(0, '127.0.0.1'), 'listening');
  async function drive(size: number): Promise<void> {
    const post = () =>
      fetch(`http://127.0.0.1:${port}/in`, { method: 'POST', body: 'x' }).then((reply) => reply.text());
    while ((await post().catch(() => undefined)) === undefined) await sleep(10);
    let left = size - 1;
    await Promise.all(
      times(16, async () => {
        while (left-- > 0) await post();
      }),
    );
  }
  const listener = (...steps: Step[]) => ({
    ...source(500, 'request', () => steps, { drive }),
    steps: (size: number) => [...steps, ...done(size)],
  });
  const cases = [
    items(500, [['invoke_http', { http_method: 'POST', http_url: `http://127.0.0.1:${server.address().port}/` }]]),
    items(10, [
      ['put_email', { smtp_hostname: '127.0.0.1', smtp_port: mail.server.address().port, to: 'a@example.com' }],
    ]),
    listener(['listen_http', { listening_port: port, base_path: 'in' }]),
    listener(['handle_http_request', { listening_port: port }], ['handle_http_response', { http_status_code: 200 }]),
  ];
  return [cases, () => [server.close(), mail.close()]];
}

async function postgres(): Promise<Started> {
  const { url, stop } = await startPostgres();
  const pool = { database_connection_pooling_service: 'db' };
  const fill = (make: string) => async (size: number) => {
    await queryPostgres(url, `DROP SCHEMA public CASCADE; CREATE SCHEMA public; ${make.replace('SIZE', `${size}`)}`);
    return {};
  };
  const table = 'CREATE TABLE t (id int PRIMARY KEY, city text, total numeric, note text);';
  const filled = {
    files: fill(
      `${table} INSERT INTO t SELECT i, 'c' || i % 7, i * 0.37, md5(i::text) FROM generate_series(1, SIZE) i`,
    ),
  };
  const empty = (test: Case): Case => ({
    ...test,
    files: async (size) => ({ ...(await fill(table)(size)), ...test.files(size) }),
  });
  const from = { ...pool, table_name: 't', maximum_value_columns: 'id' };
  const tables = "DO $$ BEGIN FOR i IN 1..SIZE LOOP EXECUTE format('CREATE TABLE t%s (a int)', i); END LOOP; END $$";
  SERVICES.sink = { database_record_sink: { ...pool, table_name: 't' } };
  const cases = [
    source(50_000, 'row', () => [['query_database_table', from]], filled),
    source(50_000, 'row', () => [['query_database_table_record', { ...from, record_writer: 'to_json' }]], filled),
    source(
      50_000,
      'row',
      () => [
        ['generate_table_fetch', { ...from, partition_size: 1000 }],
        ['execute_sql_record', { ...pool, record_writer: 'to_json' }],
      ],
      filled,
    ),
    source(200, 'table', () => [['list_database_tables', pool]], { files: fill(tables) }),
    items(200, [['execute_sql', { ...pool, sql_query: 'SELECT ${fragment.index} AS n' }]]),
    empty(
      rows(50_000, [
        ['put_database_record', { ...pool, record_reader: 'from_csv', table_name: 't', statement_type: 'INSERT' }],
      ]),
    ),
    empty(items(100, [['put_record', { record_reader: 'from_json', record_destination_service: 'sink' }]])),
    empty(
      items(1000, [
        ['convert_json_to_sql', { jdbc_connection_pool: 'db', statement_type: 'INSERT', table_name: 't' }, 'sql'],
        ['put_sql', { jdbc_connection_pool: 'db' }],
      ]),
    ),
  ];
  return [cases.map((each) => ({ ...each, connections: { db: url } })), stop];
}

async function sftp(home: string): Promise<Started> {
  const { server, stop } = await startOpenSsh();
  const login = {
    hostname: '127.0.0.1',
    port: server.port,
    username: server.user,
    private_key_path: server.keyPath,
    host_key: server.hostKey,
  };
  const listing = (size: number) => ({ ...login, remote_path: join(home, `${size}`), settle_time: 0 });
  const cases = [
    putting(200, (size) => ['put_sftp', { ...login, remote_path: join(home, `${size}`), create_directory: true }]),
    source(200, 'file', (size) => [
      ['list_sftp', listing(size)],
      ['fetch_sftp', login],
    ]),
    source(200, 'file', (size) => [['get_sftp', listing(size)]]),
  ];
  return [cases, stop];
}

async function s3(): Promise<Started> {
  const {
    server: { endpoint, ...keys },
    stop,
  } = await startSeaweed();
  const bucket = { ...keys, endpoint_override_url: endpoint, bucket: 'tests' };
  const cases = [
    putting(100, (size) => ['put_s3_object', { ...bucket, object_key: `${size}/\${filename}` }]),
    source(100, 'file', (size) => [
      ['list_s3', { ...bucket, prefix: `${size}/` }],
      ['fetch_s3_object', bucket],
    ]),
  ];
  return [cases, stop];
}

async function mongo(home: string, port: number): Promise<Started> {
  const stop = await listening(
    'mongod',
    ['--dbpath', home, '--bind_ip', '127.0.0.1', '--port', `${port}`, '--nounixsocket'],
    port,
  );
  SERVICES.mongo = { mongo_db_controller_service: { mongo_uri: `mongodb://127.0.0.1:${port}` } };
  const at = (size: number) => ({
    client_service: 'mongo',
    mongo_database_name: 'a',
    mongo_collection_name: `c${size}`,
  });
  const cases = [
    rows(10_000, [['put_mongo_record', { ...at(0), record_reader: 'from_csv' }]]),
    putting(10_000, (size) => ['put_mongo', at(size)]),
    source(10_000, 'row', (size) => [['get_mongo', at(size)]]),
    source(10_000, 'row', (size) => [['get_mongo_record', { ...at(size), record_writer: 'to_json' }]]),
  ];
  return [cases, stop];
}

async function mqtt(home: string, port: number): Promise<Started> {
  writeFileSync(
    join(home, 'conf'),
    `listener ${port} 127.0.0.1\nallow_anonymous true\nlog_dest none\nmax_queued_messages 0\nset_tcp_nodelay true\n`,
  );
  const stop = await listening('mosquitto', ['-c', join(home, 'conf')], port);
  const broker_uri = `tcp://127.0.0.1:${port}`;
  async function subscribe(size: number): Promise<void> {
    const client = await connectAsync(broker_uri, { clientId: `c${size}`, clean: false });
    await client.subscribeAsync(`t${size}`, { qos: 1 });
    await client.endAsync();
  }
  const publishing = putting(5000, (size) => ['publish_mqtt', { broker_uri, topic: `t${size}` }]);
  const consuming = (size: number): Step[] => [
    ['consume_mqtt', { broker_uri, client_id: `c${size}`, topic_filter: `t${size}` }, 'Message'],
    ...done(size),
  ];
  const cases = [
    { ...publishing, files: (size: number) => subscribe(size).then(() => publishing.files(size)) },
    { ...source(5000, 'item', consuming, { drive: async () => {} }), name: 'consume_mqtt' },
  ];
  return [cases, stop];
}

const mailbox =
  (protocol: string) =>
  async (home: string, port: number): Promise<Started> => {
    mkdirSync(join(home, 'mail/new'), { recursive: true });
    const stop = await startDovecot(home, protocol, port);
    function files(size: number) {
      for (let index = 0; index < size; index++) writeFileSync(join(home, `mail/new/${size}-${index}`), MAIL);
      spawnSync('chown', ['-R', `--reference=${join(home, 'mail')}`, join(home, 'mail')]);
      return {};
    }
    const login = {
      host_name: '127.0.0.1',
      port,
      user_name: 'a',
      password: 'right',
      use_ssl: false,
      delete_messages: true,
    };
    return [[source(500, 'item', () => [[`consume_${protocol}`, login]], { files })], stop];
  };

const SERVERS: Server[] = [
  ['invoke_http put_email listen_http handle_http_request', true, web],
  [
    'execute_sql query_database_table_record generate_table_fetch list_database_tables put_database_record put_record put_sql',
    postgresPrograms(),
    postgres,
  ],
  ['put_sftp list_sftp get_sftp', program('sshd'), sftp],
  ['put_s3_object list_s3', program('weed'), s3],
  ['put_mongo_record get_mongo_record', program('mongod'), mongo],
  ['publish_mqtt consume_mqtt', program('mosquitto'), mqtt],
  ['consume_pop3', program('dovecot'), mailbox('pop3')],
  ['consume_imap', program('dovecot'), mailbox('imap')],
];

/** A server's cases build on each other, so they are wanted together. */
export async function* remoteCases(isWanted: (test: { name: string }) => boolean): AsyncGenerator<Case> {
  for (const [name, isThere, start] of SERVERS) {
    if (!isThere || !isWanted({ name })) continue;
    const home = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
    const [cases, stop] = await start(home, await freePort());
    try {
      yield* cases;
    } finally {
      await stop();
      rmSync(home, { recursive: true, force: true });
    }
  }
}
