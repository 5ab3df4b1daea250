import { readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { project } from '../support/project.ts';

const part = (name, type, properties = {}, rest = {}) => ({
  identifier: name,
  name,
  type: `org.apache.nifi.${type}`,
  properties,
  ...rest,
});
const port = (name) => ({ identifier: name, name });
const ends = (...autoTerminatedRelationships) => ({ autoTerminatedRelationships });
const link = (from, relationship, to, rest = {}) => ({
  source: { id: from },
  destination: { id: to },
  selectedRelationships: [relationship],
  ...rest,
});
const save = (Directory = 'out') => part('Save', 'PutFile', { Directory }, ends('success', 'failure'));
const definition = (group, rest = {}) => JSON.stringify({ flowContents: { name: 'demo', ...group }, ...rest });

async function imported(content, files = {}) {
  const home = project(files);
  writeFileSync(home.path('export'), content);
  const result = await home.millrace('import', 'nifi', 'export', '--out', '.', '--json');
  const { objects, secrets, blanks } = result.json();
  const text = home.read(objects[0].file);
  const run = async () => {
    const ran = await home.millrace('run', objects[0].name, '--json');
    expect(ran.code, ran.output).toBe(0);
    return ran.json();
  };
  return { home, objects, secrets, blanks, text, flow: parse(text), reasons: objects[0].reasons, run };
}

test('a template with a group, ports and variables runs, and imports the same twice', async () => {
  const entries = (values) =>
    Object.entries(values)
      .map(([key, value]) => `<entry><key>${key}</key><value>${value}</value></entry>`)
      .join('');
  const processor = (
    name,
    type,
    values,
    ended = [],
  ) => `<processors><id>${name}</id><name>${name}</name><type>a.b.${type}</type>
    <config><properties>${entries(values)}<entry><key>Unset</key></entry></properties><schedulingPeriod>0 sec</schedulingPeriod></config>
    ${ended.map((each) => `<relationships><name>${each}</name><autoTerminate>true</autoTerminate></relationships>`).join('')}</processors>`;
  const joins = (from, to) => `<connections><source><id>${from}</id></source><destination><id>${to}</id></destination>
    <selectedRelationships>success</selectedRelationships></connections>`;
  const { home, flow, reasons, run } = await imported(
    `<?xml version="1.0"?><template><name>Old style</name><description>Renames files.</description><snippet>
      ${processor('Get', 'GetFile', { 'Input Directory': 'in', 'Batch Size': 10, 'Keep Source File': false })}
      ${processor('Put', 'PutFile', { Directory: 'out' }, ['success', 'failure'])}
      ${joins('Get', 'i')}${joins('o', 'Put')}
      <processGroups><name>Re name</name><variables>${entries({ site: 'oslo', tag: 'none' })}</variables><contents>
        <inputPorts><id>i</id><name>in</name></inputPorts><outputPorts><id>o</id><name>end</name></outputPorts>
        ${processor('Tag', 'UpdateAttribute', { tag: '${tag}-x' })}
        ${processor('Name', 'UpdateAttribute', { filename: '${site:toUpper()}-${site}-${tag}-${filename}' })}
        ${joins('i', 'Tag')}${joins('Tag', 'Name')}${joins('Name', 'o')}
      </contents></processGroups></snippet></template>`,
    { 'in/a.txt': 'hello' },
  );
  expect(reasons).toEqual([]);
  expect(flow).toMatchObject({ description: 'Renames files.', enabled: false });
  expect(flow.processors.Get).toEqual({ get_file: { input_directory: 'in' }, routes: { success: 'Re_name.in' } });
  expect(flow.processors.Put.routes).toEqual({ success: 'end', failure: 'end' });
  await run();
  expect(home.read('out/OSLO-oslo-none-x-a.txt')).toBe('hello');
  expect((await home.millrace('import', 'nifi', 'export', '--out', '.')).code).toBe(0);
});

test.each([
  [
    'old',
    { 'record-reader': 'r', 'record-writer': 'w' },
    { 'schema-access-strategy': 'infer-schema' },
    { 'output-grouping': 'output-oneline' },
  ],
  [
    'new',
    { 'Record Reader': 'r', 'Record Writer': 'w' },
    { 'Schema Access Strategy': 'infer-schema' },
    { 'Output Grouping': 'output-oneline' },
  ],
])("%s keys give NiFi's reading of CSV", async (_, convert, reader, writer) => {
  const { home, run } = await imported(
    definition({
      controllerServices: [part('r', 'CSVReader', reader), part('w', 'JsonRecordSetWriter', writer)],
      processors: [
        part('Get', 'GetFile', { 'Input Directory': 'in' }),
        part('Convert', 'ConvertRecord', convert),
        save(),
      ],
      connections: [link('Get', 'success', 'Convert'), link('Convert', 'success', 'Save')],
    }),
    { 'in/a.csv': 'a,b,c\n x;y ,"p\\"q","r""s"\n' },
  );
  await run();
  expect(JSON.parse(home.read('out/a.csv'))).toEqual({ a: 'x;y', b: 'p"q', c: 'r"s' });
});

test("a server's gzipped flow gives a flow for each group, with inherited parameters and no password", async () => {
  const group = (name, parameterContextName) => ({
    name,
    parameterContextName,
    processors: [
      {
        ...part(
          'Query',
          'ExecuteSQL',
          {
            'Database Connection Pooling Service': 'live',
            'SQL select query': 'SELECT * FROM #{the table} WHERE id > ${id}',
            'esql-fetch-size': '50',
          },
          ends('success'),
        ),
        identifier: `${name}1`,
      },
      {
        ...part(
          'Call',
          'InvokeHTTP',
          {
            'Remote URL': 'http://me:hunter2@localhost/',
            Authorization: 'Bearer hunter2',
            'X-Key': '#{key}',
            'Basic Authentication Username': 'me',
          },
          ends('Original', 'Response'),
        ),
        identifier: `${name}2`,
      },
    ],
  });
  const pool = {
    'Database Connection URL': 'jdbc:postgresql://localhost:5432/shop?password=hunter2',
    'Database User': 'app',
    Password: 'enc{hunter2}',
  };
  const { home, objects, flow, text, secrets } = await imported(
    gzipSync(
      JSON.stringify({
        parameterContexts: [
          {
            name: 'base',
            parameters: [
              { name: 'the table', value: 'orders' },
              { name: 'key', sensitive: true, value: 'enc{hunter2}' },
            ],
          },
          { name: 'own', parameters: [{ name: 'the table', value: 'lines' }], inheritedParameterContexts: ['base'] },
        ],
        rootGroup: {
          controllerServices: [part('shop', 'DBCPConnectionPool', pool, { instanceIdentifier: 'live' })],
          processGroups: [group('a', 'own'), group('b', 'base')],
        },
      }),
    ),
  );
  expect(objects.map(({ name, reasons }) => [name, reasons])).toEqual([
    ['a', []],
    ['b', []],
  ]);
  expect(flow.parameters).toEqual({ 'the table': { default: 'lines' }, key: { default: '{secret:A_KEY}' } });
  expect(parse(home.read('millrace.yaml')).connections).toEqual({
    shop: 'postgres://app:{secret:SHOP_PASSWORD}@localhost:5432/shop',
  });
  expect(secrets).toContain('A_CALL_REQUEST_PASSWORD');
  expect(text + home.read('IMPORT.md')).not.toContain('hunter2');
});

test('schedules, retries, queues and rules carry over', async () => {
  const annotationData = `<criteria><flowFilePolicy>USE_ORIGINAL</flowFilePolicy><rules><name>big</name>
    <conditions><expression>\${fileSize:gt(1)}</expression></conditions><actions><attribute>filename</attribute><value>big</value></actions></rules></criteria>`;
  const cron = (version) => ({
    schedulingStrategy: 'CRON_DRIVEN',
    schedulingPeriod: '0 5/15 2 ? * 2-6',
    bundle: { version },
  });
  const { home, flow, run } = await imported(
    definition({
      processors: [
        part('Make', 'GenerateFlowFile', { 'generate-ff-custom-text': 'abc', 'mime.type': 'a/b' }, cron('1.28.1')),
        part('New', 'GenerateFlowFile', {}, { ...cron('2.1.0'), ...ends('success'), scheduledState: 'DISABLED' }),
        part('Rule', 'UpdateAttribute', { rules: '007' }, { annotationData }),
        { ...save(), retriedRelationships: ['failure'], retryCount: 2 },
      ],
      connections: [
        link('Make', 'success', 'Rule', {
          backPressureObjectThreshold: 5,
          flowFileExpiration: '1 hr',
          prioritizers: ['a.PriorityAttributePrioritizer'],
        }),
        link('Rule', 'success', 'Save'),
      ],
    }),
  );
  expect(flow.processors.Make).toEqual({
    generate_flow_file: { custom_text: 'abc', properties: { 'mime.type': 'a/b' } },
    schedule: { cron: '0 5-59/15 2 * * 1-5' },
    routes: {
      success: { to: 'Rule', back_pressure: { count: 5 }, prioritize: ['priority_attribute'], expire: '1 hr' },
    },
  });
  expect(flow.processors.New).toMatchObject({ schedule: { cron: '0 5-59/15 2 * * 2-6' }, disabled: true });
  expect(flow.processors.Rule.update_attribute.properties).toEqual({ rules: '007' });
  expect(flow.processors.Save.retry).toEqual({ attempts: 3, delay: '30 sec', on: ['failure'] });
  await run();
  expect(home.read('out/big')).toBe('abc');
});

test('retired processors run as their successors', async () => {
  const posted = [];
  const server = createServer(async (request, reply) => {
    if (request.method === 'POST') posted.push(Buffer.concat(await request.toArray()).toString('latin1', 0, 3));
    reply.writeHead(request.headers['if-none-match'] === '"1"' ? 304 : 200, { etag: '"1"' }).end('{"id":1}');
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await new Promise((resolve) => server.on('listening', resolve));
  const URL = `http://127.0.0.1:${server.address().port}/`;
  const schema = '{"type":"record","name":"r","fields":[{"name":"id","type":"int"}]}';
  const { home, run } = await imported(
    definition({
      processors: [
        part('Get', 'GetHTTP', { URL, Filename: 'page' }),
        part('Hash', 'HashContent'),
        part('Name', 'UpdateAttribute', { filename: '${filename}-${hash.value}${content_MD5}' }),
        part('Avro', 'ConvertJSONToAvro', { 'Record schema': schema }, ends('incompatible')),
        part('Post', 'PostHTTP', { URL, 'Send as FlowFile': 'false' }, ends('failure')),
        save(),
      ],
      connections: ['Get', 'Hash', 'Name', 'Avro', 'Post'].map((from, index, all) =>
        link(from, 'success', all[index + 1] ?? 'Save'),
      ),
    }),
  );
  await run();
  await run();
  expect(readdirSync(home.path('out'))).toEqual(['page-d2ce28b9a7fd7e4407e2b0fd499b7fe4']);
  expect(posted).toEqual(['Obj']);
});

test('mail, MQTT and MongoDB processors are imported by their old keys', async () => {
  const tls = { 'mail.pop3.socketFactory.class': 'javax.net.ssl.SSLSocketFactory' };
  const store = {
    'Mongo URI': 'mongodb://me:hunter2@localhost',
    'Mongo Database Name': 'a',
    'Mongo Collection Name': 'b',
    'Write Concern': 'ACKNOWLEDGED',
  };
  const { flow, reasons, text } = await imported(
    definition({
      processors: [
        part(
          'Mail',
          'ConsumePOP3',
          { host: 'localhost', port: '995', user: 'me', folder: 'INBOX', 'delete.messages': 'true', ...tls },
          ends('success'),
        ),
        part(
          'Feed',
          'ConsumeMQTT',
          {
            'Broker URI': 'tcp://localhost:1883',
            'Topic Filter': '#',
            'Quality of Service(QoS)': '0',
            'MQTT Specification Version': '0',
          },
          ends('Message'),
        ),
        part('Store', 'PutMongo', store, ends('success')),
      ],
    }),
  );
  expect(reasons).toEqual([]);
  expect(flow.processors.Mail.consume_pop3).toEqual({
    host_name: 'localhost',
    port: 995,
    user_name: 'me',
    password: '{secret:DEMO_MAIL_PASSWORD}',
    delete_messages: true,
  });
  expect(text).not.toContain('hunter2');
});

test('what does not carry over is named, and the flow refuses to run', async () => {
  const { home, reasons, text } = await imported(
    definition({
      flowFileConcurrency: 'SINGLE_FLOWFILE_PER_NODE',
      processors: [
        part('Kafka', 'PublishKafka', { 'sasl.password': 'hunter2' }),
        part('Call', 'InvokeHTTP', { 'HTTP URL': 'http://localhost/', 'Digest Authentication': 'true' }),
        part('Sql', 'PutSQL', {
          'JDBC Connection Pool': 'gone',
          'SQL Statement': "DELETE FROM ${t} WHERE a = '${a}' AND ${rest}",
        }),
        part('Convert', 'ConvertRecord', { 'Record Reader': 'outer' }),
      ],
    }),
  );
  expect(reasons).toEqual(
    ['SINGLE_FLOWFILE', 'PublishKafka', 'Digest', '${rest}', '"outer"'].map((words) => expect.stringContaining(words)),
  );
  expect(text).not.toContain('hunter2');
  expect((await home.millrace('run', 'demo')).code).toBe(2);
});

const remote = (targetUris, ports, rest = {}) => ({ targetUris, transportProtocol: 'HTTP', ...ports, ...rest });

test('a remote process group speaks site-to-site', async () => {
  const ports = { inputPorts: [port('In'), port('Unused')], outputPorts: [port('Out')] };
  const { flow, reasons, blanks, secrets } = await imported(
    definition({
      remoteProcessGroups: [
        remote('https://localhost/nifi', ports, { proxyHost: 'localhost', proxyPort: 3128, proxyUser: 'me' }),
      ],
      connections: [link('Out', '', 'In')],
    }),
  );
  expect(reasons).toEqual([]);
  expect(flow.processors).toMatchObject({
    Out: { remote_output_port: { urls: 'https://localhost/nifi', port: 'Out' }, routes: { success: 'In' } },
    In: {
      remote_input_port: { port: 'In', proxy_port: 3128, ssl_context_service: 'site_to_site' },
      routes: { success: 'end' },
    },
  });
  expect([Object.keys(flow.processors), Object.keys(flow.services)]).toEqual([['Out', 'In'], ['site_to_site']]);
  expect(blanks).toEqual(['keystore', 'truststore'].map((store) => expect.stringContaining(store)));
  expect(secrets).toContain('DEMO_IN_PROXY_PASSWORD');
});

test("a remote process group that leads to the export's own ports becomes routes, and twin links each get a copy", async () => {
  const there = (name) => [{ ...port(`remote ${name}`), name, targetId: `live ${name}` }];
  const here = (name) => [{ ...port(name), instanceIdentifier: `live ${name}` }];
  const { home, reasons, run } = await imported(
    JSON.stringify({
      rootGroup: {
        processGroups: [
          {
            name: 'sender',
            processors: [part('Make', 'GenerateFlowFile'), save()],
            remoteProcessGroups: [remote('http://localhost', { inputPorts: there('In'), outputPorts: there('Out') })],
            connections: [
              link('Make', 'success', 'remote In'),
              link('Make', 'success', 'remote In'),
              link('remote Out', '', 'Save'),
            ],
          },
          {
            name: 'worker',
            processors: [part('Name', 'UpdateAttribute', { filename: '${uuid}' })],
            inputPorts: here('In'),
            outputPorts: here('Out'),
            connections: [link('In', '', 'Name'), link('Name', 'success', 'Out')],
          },
        ],
      },
    }),
  );
  expect(reasons).toEqual([]);
  await run();
  expect(readdirSync(home.path('out'))).toHaveLength(2);
});

test('a required value that the export leaves blank is asked for, unless its processor does not run', async () => {
  const { home, reasons, blanks } = await imported(
    definition({
      processors: [part('Make', 'GenerateFlowFile'), part('Park', 'Wait'), save(null)],
      connections: [link('Make', 'success', 'Park'), link('Make', 'success', 'Save')],
    }),
  );
  expect([reasons, blanks]).toEqual([
    [],
    ['Park_release_signal_identifier', 'Save_directory'].map((name) => expect.stringContaining(name)),
  ]);
  expect(await home.millrace('run', 'demo')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--param Save_directory'),
  });
  expect((await home.millrace('run', 'demo', '--param', 'Save_directory=out', '--json')).json().queued).toBe(1);
  expect(readdirSync(home.path('out'))).toHaveLength(1);
});

test('stores, tokens, proxies and the keys of many versions carry over', async () => {
  const pool = { 'Database Connection Pooling Service': 'gone' };
  const { flow, reasons } = await imported(
    definition({
      controllerServices: [
        part('tls', 'StandardRestrictedSSLContextService', {
          'Keystore Filename': 'a.jks',
          'Keystore Type': 'JKS',
          'SSL Protocol': 'TLS',
        }),
        part('tokens', 'StandardOauth2AccessTokenProvider', {
          'authorization-server-url': 'https://localhost',
          'grant-type': 'client_credentials',
          'client-id': 'app',
          'refresh-window': '0 s',
        }),
        part('proxy', 'StandardProxyConfigurationService', {
          'proxy-type': 'HTTP',
          'proxy-server-host': 'localhost',
          'proxy-server-port': '3128',
        }),
        part('reader', 'JsonTreeReader', { 'Parsing Strategy': 'STANDARD' }),
        part('writer', 'CSVRecordSetWriter'),
        part('lookup', 'DatabaseRecordLookupService', {
          'dbrecord-lookup-dbcp-service': 'gone',
          'dbrecord-lookup-table-name': 't',
          'dbrecord-lookup-key-column': 'id',
          'dbrecord-lookup-value-columns': 'a',
        }),
      ],
      processors: [
        part('Call', 'InvokeHTTP', {
          'HTTP URL': 'https://localhost',
          'SSL Context Service': 'tls',
          'proxy-configuration-service': 'proxy',
          'oauth2-access-token-provider': 'tokens',
          'OAuth2 Access Token Refresh Strategy': 'ON_TOKEN_EXPIRATION',
          Useragent: 'mine',
        }),
        part('Serve', 'HandleHttpRequest', { 'SSL Context Service': 'tls' }),
        part('Mail', 'ConsumeIMAP', {
          host: 'localhost',
          user: 'me',
          'authorization-mode': 'oauth-based-authorization-mode',
          'oauth2-access-token-provider': 'tokens',
        }),
        part('Feed', 'ConsumeMQTT', {
          'Broker URI': 'ssl://localhost',
          'Topic Filter': 'a',
          'SSL Context Service': 'tls',
          'record-reader': 'reader',
          'record-writer': 'writer',
          'Session Expiry Interval': '24 hrs',
          'Connection Timeout': '30 secs',
        }),
        part('Query', 'ExecuteSQLRecord', {
          ...pool,
          'esqlrecord-record-writer': 'writer',
          'esqlrecord-normalize': 'false',
          'dbf-user-logical-types': 'false',
        }),
        part('Pages', 'GenerateTableFetch', {
          ...pool,
          'Table Name': 't',
          'Output Empty FlowFile on Zero Results': 'false',
        }),
        part('Find', 'LookupRecord', {
          'record-reader': 'reader',
          'record-writer': 'writer',
          'lookup-service': 'lookup',
          key: '/id',
        }),
        part('Sheet', 'ConvertExcelToCSVProcessor', {
          'excel-extract-first-row': '2',
          'excel-extract-column-to-skip': '1,3',
          'Quote Mode': 'NONE',
        }),
        part('Deal', 'DistributeLoad', { 'Distribution Strategy': 'next available' }),
        part('Pack', 'MergeContent', { 'Merge Format': 'FlowFile Stream, v2' }),
      ],
    }),
  );
  expect(reasons).toEqual([]);
  expect(flow.parameters).toBeUndefined();
  expect(flow.processors.Call.invoke_http).toEqual({
    http_url: 'https://localhost',
    request_oauth2_access_token_provider: 'tokens',
    ssl_context_service: 'tls',
    proxy_host: 'localhost',
    proxy_port: 3128,
    properties: { 'User-Agent': 'mine' },
  });
  expect(flow.processors.Serve.handle_http_request.client_authentication).toBe('NONE');
  expect(flow.processors.Mail.consume_imap).toEqual({
    host_name: 'localhost',
    user_name: 'me',
    oauth2_access_token_provider: 'tokens',
  });
  expect(flow.processors.Sheet.convert_excel_to_csv_processor).toEqual({
    number_of_rows_to_skip: 2,
    columns_to_skip: '1,3',
    format_cell_values: false,
  });
  expect(flow.services.tls.standard_ssl_context_service).toEqual({
    keystore_filename: 'a.jks',
    keystore_password: '{secret:DEMO_TLS_KEYSTORE_PASSWORD}',
  });
});

test('items wait before a port that leads nowhere', async () => {
  const { run } = await imported(
    definition({
      processors: [part('Make', 'GenerateFlowFile')],
      outputPorts: [port('Out')],
      connections: [link('Make', 'success', 'Out')],
    }),
  );
  expect((await run()).queued).toBe(1);
});

test.each([
  ['{"flowContents": {"name": "cut', 'not whole JSON'],
  ['{"flowContents": {"processors": 3}}', 'processors'],
  ['<POWERMART/>', 'not an export of NiFi'],
  ['<template><snippet>', 'not whole XML'],
  [gzipSync('{}').subarray(0, 12), 'cannot be read'],
])('a cut or foreign file is refused (%#)', async (content, cause) => {
  const home = project();
  writeFileSync(home.path('export'), content);
  const { code, stderr } = await home.millrace('import', 'nifi', 'export', '--out', 'made');
  expect([code, stderr, home.has('made')]).toEqual([2, expect.stringContaining(cause), false]);
});
