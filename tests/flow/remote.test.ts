import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { CreateBucketCommand, PutBucketVersioningCommand } from '@aws-sdk/client-s3';
import { describe, expect, test } from 'vitest';
import { Bucket } from '../../src/connectors/storage/s3/bucket.ts';
import { project } from '../support/project.ts';
import { relay } from '../support/relay.ts';
import { startRemoteStores } from '../support/remote-stores.ts';
import { runFlow, runProcessor } from './support.ts';

const { s3, sftp, stores } = await startRemoteStores();
const named = (filename, content = filename, more = {}) => ({ content, attributes: { filename, ...more } });
const names = (items = []) => items.map(({ attributes }) => attributes.filename).sort();
const flowOf = (processors, more = {}) => JSON.stringify({ flow: 'test', ...more, processors });
const localEnds = { get_file: { input_directory: 'in' } };
const FILES = Array.from({ length: 24 }, (_, index) => `f${index}`);

/** Runs the flow, killing it just before it would get the server's nth answer, for each n that `points` gives. */
async function killer(port, folder) {
  let [run, left, kills] = [undefined, 0, 0];
  const through = await relay(port, () => {
    if (--left !== 0) return true;
    kills++;
    run.child.kill('SIGKILL');
    return false;
  });
  async function runUntilDone(points, between = () => {}) {
    for (const point of [...points, -1]) {
      [run, left] = [folder.start(['run', 'flow.yaml']), point];
      const { code, output } = await run.ended;
      between();
      expect(code ?? 0, output).toBe(0);
      if (code === 0) break;
    }
    return kills;
  }
  return { port: through, runUntilDone };
}

describe.skipIf(!sftp)('SFTP processors', () => {
  const login = (port = sftp.port) => ({
    hostname: '127.0.0.1',
    port,
    username: sftp.user,
    private_key_path: sftp.keyPath,
    host_key: sftp.hostKey,
  });
  const listing = (remote, more = {}) => ({ ...login(), remote_path: remote.root, settle_time: '20 ms', ...more });

  test('list_sftp filters, lists once, and finds a file that arrives with an old time', async () => {
    const remote = project({ 'a.txt': 'a', '.hidden.txt': '', 'b.csv': '', 'AAA/b.txt': 'b', 'LOG/c.txt': 'c' });
    const body = {
      list_sftp: listing(remote, {
        search_recursively: true,
        path_filter_regex: '^((?!LOG).)*$',
        file_filter_regex: '.*\\.txt',
      }),
    };
    const first = await runProcessor(body);
    expect(names(first.success)).toEqual(['a.txt', 'b.txt']);
    expect(first.success.find(({ attributes }) => attributes.filename === 'b.txt').attributes).toMatchObject({
      path: remote.path('AAA'),
      'file.size': '1',
      'sftp.remote.port': String(sftp.port),
      'sftp.listing.user': sftp.user,
    });
    remote.write('old.txt', 'old');
    utimesSync(remote.path('old.txt'), 1000, 1000);
    expect(names((await runProcessor(body, [], { folder: first.folder })).success)).toEqual(['old.txt']);
  });

  test('get_sftp leaves a file until it has stopped growing, and then deletes it', async () => {
    const remote = project({ growing: '' });
    // It grows with each of the server's first answers, so no timer decides the outcome.
    let answers = 0;
    const port = await relay(sftp.port, () => void (++answers <= 30 && appendFileSync(remote.path('growing'), 'x')));
    const out = await runProcessor({ get_sftp: listing(remote, { port }) });
    expect([out.success.map(({ text }) => text), remote.has('growing')]).toEqual([['x'.repeat(30)], false]);
  });

  test('get_sftp takes a file that it keeps only once', async () => {
    const remote = project({ a: 'a' });
    const body = { get_sftp: listing(remote, { delete_original: false }) };
    const first = await runProcessor(body);
    expect([names(first.success), await runProcessor(body, [], { folder: first.folder }), remote.has('a')]).toEqual([
      ['a'],
      {},
      true,
    ]);
  });

  test('fetch_sftp moves what it fetched without replacing anything, and routes what is missing', async () => {
    const remote = project({ 'a.txt': 'new', 'done/a.txt': 'earlier' });
    const body = { ...login(), completion_strategy: 'Move File', move_destination_directory: remote.path('done') };
    const out = await runProcessor(
      { fetch_sftp: body },
      ['a.txt', 'no'].map((name) => named(name, '', { path: remote.root })),
    );
    expect(out.success).toMatchObject([{ text: 'new', attributes: { 'sftp.remote.filename': remote.path('a.txt') } }]);
    expect(out['not.found'][0].attributes['fetch.failure.reason']).toBe('not.found');
    const moved = `done/a-${out.success[0].attributes.uuid}.txt`;
    expect([remote.has('a.txt'), remote.read('done/a.txt'), remote.read(moved)]).toEqual([false, 'earlier', 'new']);
  });

  test('an unknown host key is a failure that shows how to trust it', async () => {
    const body = { ...login(), host_key: undefined, host_key_file: 'known' };
    const out = await runProcessor({ fetch_sftp: body }, ['x'], { files: { known: '' } });
    expect(out['comms.failure'][0].attributes['error.message']).toMatch(/"host_key: SHA256:/);
  });

  test.each([
    [undefined, 'failure', { a: 'old' }],
    ['NONE', 'success', { a: 'new' }],
    ['REPLACE', 'success', { a: 'new' }],
    ['IGNORE', 'success', { a: 'old' }],
    ['RENAME', 'success', { a: 'old', '1.a': 'new' }],
    ['REJECT', 'reject', { a: 'old' }],
  ])('put_sftp with conflict_resolution %s gives %s', async (conflict_resolution, relationship, after) => {
    const remote = project({ a: 'old' });
    const out = await runProcessor({ put_sftp: { ...login(), remote_path: remote.root, conflict_resolution } }, [
      named('a', 'new'),
    ]);
    expect(Object.keys(out)).toEqual([relationship]);
    expect(Object.fromEntries(readdirSync(remote.root).map((name) => [name, remote.read(name)]))).toEqual(after);
  });

  test('put_sftp makes folders, sets permissions, rejects what is empty and stays in its folder', async () => {
    const remote = project();
    const body = {
      ...login(),
      remote_path: `${remote.root}/x/\${to}`,
      create_directory: true,
      permissions: 'rw-r-----',
    };
    const items = [named('a', 'a', { to: 'y' }), named('empty', ''), named('../b'), named('c', 'c', { to: '..' })];
    const out = await runProcessor({ put_sftp: body }, items);
    expect([names(out.success), names(out.reject), names(out.failure)]).toEqual([['a'], ['empty'], ['../b', 'c']]);
    expect([statSync(remote.path('x/y/a')).mode & 0o777, readdirSync(remote.root)]).toEqual([0o640, ['x']]);
  });

  test('get_sftp to put_sftp delivers each file once, wherever it is killed, to a reader that takes files away', async () => {
    const remote = project({ ...Object.fromEntries(FILES.map((name) => [`in/${name}`, name])), 'out/.keep': '' });
    const folder = project();
    const { port, runUntilDone } = await killer(sftp.port, folder);
    const get = {
      get_sftp: listing(remote, { port, remote_path: remote.path('in'), max_selects: 3 }),
      routes: { success: 'put' },
    };
    const put = { put_sftp: { ...login(port), remote_path: remote.path('out') }, routes: { success: 'end' } };
    folder.write('flow.yaml', flowOf({ get, put }));
    const delivered = [];
    function takeAway() {
      for (const name of readdirSync(remote.path('out')).filter((each) => !each.startsWith('.'))) {
        delivered.push(readFileSync(remote.path(`out/${name}`), 'utf8'));
        rmSync(remote.path(`out/${name}`));
      }
    }
    const kills = await runUntilDone(
      Array.from({ length: 20 }, (_, index) => 24 + ((index * 7) % 30)),
      takeAway,
    );
    expect(kills).toBeGreaterThan(8);
    expect([delivered.sort(), readdirSync(remote.path('in')), readdirSync(remote.path('out'))]).toEqual([
      FILES.toSorted(),
      [],
      ['.keep'],
    ]);
  });
});

describe.skipIf(!s3)('S3 processors', () => {
  const access = (endpoint = s3.endpoint) => ({
    bucket: 'tests',
    endpoint_override_url: endpoint,
    access_key_id: s3.access_key_id,
    secret_access_key: s3.secret_access_key,
  });

  async function versionedBucket(name) {
    const { client } = stores.s3().storage;
    await client.send(new CreateBucketCommand({ Bucket: name }));
    await client.send(new PutBucketVersioningCommand({ Bucket: name, VersioningConfiguration: { Status: 'Enabled' } }));
    return new Bucket(client, name, new AbortController().signal);
  }

  test('list_s3 and fetch_s3_object give each version of an object once', async () => {
    const remote = stores.s3();
    await remote.put('a.txt', 'one');
    await remote.put('sub/b é.txt', 'two');
    const flow = flowOf(
      {
        list: { list_s3: { connection: 'lake' }, routes: { success: 'fetch' } },
        fetch: { fetch_s3_object: { connection: 'lake' }, routes: { success: 'end' } },
      },
      { connections: { lake: { url: remote.url, ...s3 } } },
    );
    const { ended, folder } = await runFlow(flow);
    expect(names(ended['fetch.success'])).toEqual(['a.txt', 'b é.txt']);
    expect(ended['fetch.success'].find(({ text }) => text === 'two').attributes).toMatchObject({
      path: `${remote.folder}/sub`,
      's3.bucket': 'tests',
      's3.length': '3',
      's3.etag': expect.stringMatching(/^[\da-f]{32}$/),
    });
    expect((await runFlow(flow, { folder })).ended).toEqual({});
    await remote.put('a.txt', 'changed');
    expect((await runFlow(flow, { folder })).ended['fetch.success'].map(({ text }) => text)).toEqual(['changed']);
  });

  test('list_s3 honours the delimiter, the age and versions', async () => {
    const bucket = await versionedBucket('versions');
    for (const [key, text] of [
      ['a', '1'],
      ['a', '2'],
      ['d/b', '3'],
    ])
      await (await bucket.stage(key, [Buffer.from(text)])).publish();
    const list = async (more) =>
      (await runProcessor({ list_s3: { ...access(), bucket: 'versions', ...more } })).success;
    expect(names(await list({ delimiter: '/' }))).toEqual(['a']);
    expect(await list({ minimum_object_age: '1 hour' })).toBeUndefined();
    const old = (await list({ use_versions: true })).filter(({ attributes }) => attributes['s3.isLatest'] === 'false');
    const fetched = await runProcessor(
      { fetch_s3_object: { ...access(), bucket: 'versions', version: '${s3.version}' } },
      old,
    );
    expect(fetched.success.map(({ text }) => text)).toEqual(['1']);
  });

  test('put_s3_object writes type and metadata, and fetch_s3_object takes a range or says what is missing', async () => {
    const { folder } = stores.s3();
    const { access_key_id, secret_access_key, ...place } = access();
    const services = { keys: { aws_credentials_provider_controller_service: { access_key_id, secret_access_key } } };
    const shared = { ...place, aws_credentials_provider_service: 'keys', object_key: `${folder}/\${filename}` };
    const items = [named('a', '0123456789', { 'mime.type': 'text/csv', who: 'ann' }), named('../b')];
    const put = await runProcessor({ put_s3_object: { ...shared, properties: { sender: '${who}' } } }, items, {
      services,
    });
    expect([put.success[0].attributes['s3.key'], names(put.failure)]).toEqual([`${folder}/a`, ['../b']]);
    const out = await runProcessor(
      { fetch_s3_object: { ...shared, range_start: '2 B', range_length: '3 B' } },
      [named('a'), named('no')],
      { services },
    );
    expect(out.success).toMatchObject([{ text: '234', attributes: { 'mime.type': 'text/csv', sender: 'ann' } }]);
    expect(out.failure[0].attributes).toMatchObject({ 's3.statusCode': '404', 's3.errorCode': 'NoSuchKey' });
  });

  test('put_s3_object writes each item once, wherever it is killed', async () => {
    const bucket = await versionedBucket('crashes');
    const folder = project(Object.fromEntries(FILES.map((name) => [`in/${name}`, name])));
    const { port, runUntilDone } = await killer(new URL(s3.endpoint).port, folder);
    const put = {
      put_s3_object: { ...access(`http://127.0.0.1:${port}`), bucket: 'crashes' },
      routes: { success: 'end' },
    };
    folder.write('flow.yaml', flowOf({ get: { ...localEnds, routes: { success: 'put' } }, put }));
    expect(await runUntilDone([1, 1, 2, 3, 4, 7])).toBe(6);
    const keys = [];
    for await (const { path } of bucket.versions('', undefined)) keys.push(path);
    expect(keys.sort()).toEqual(FILES.toSorted());
  });
});
