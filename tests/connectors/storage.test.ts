import { execFileSync, spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, chmodSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import ssh2 from 'ssh2';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Bucket } from '../../src/connectors/storage/s3/bucket.ts';
import { createClient } from '../../src/connectors/storage/s3/client.ts';
import { SftpServer } from '../../src/connectors/storage/sftp/server.ts';
import { program } from '../support/file-servers.ts';
import { project } from '../support/project.ts';
import { relay } from '../support/relay.ts';
import { bytesOf, startRemoteStores } from '../support/remote-stores.ts';
import { failureOf, files, replicate, select, store, tableOf } from '../support/stores.ts';
import { webServer } from '../tasks/support.ts';

const { s3, sftp, stores } = await startRemoteStores();

// SeaweedFS takes no second file in its first 13 seconds, so SFTP goes first.
describe.each(Object.keys(stores).reverse())('%s', (kind) => {
  test('shows a staged file only once it is published, whatever its size', async () => {
    const remote = stores[kind]();
    for (const size of [0, 131_073, 8 << 20, (17 << 20) + 5]) {
      const [path, bytes] = [`${remote.folder}/é +%#?${size}`, randomBytes(size)];
      const draft = await remote.storage.stage(path, [bytes.subarray(0, 1000), bytes.subarray(1000)]);
      expect(await remote.storage.stat(path)).toBeUndefined();
      await draft.publish(null);
      expect((await bytesOf(remote.storage.read(await remote.storage.stat(path)))).equals(bytes)).toBe(true);
    }
  });

  test("a load that follows a crash removes its file's drafts, and leaves those of other files", async () => {
    const remote = stores[kind]();
    const left = (name) => remote.storage.stage(`${remote.folder}/${name}`, [Buffer.alloc(8 << 20)]);
    const [own, other, live] = [await left('t.csv'), await left('t.csv.bak'), await left('u.csv')];
    const source = files({ 't.csv': 'id\n1\n', 'u.csv': 'id\n2\n' });
    await replicate(source, remote, { tables: ['u'] });
    await replicate(source, remote, { tables: ['t'] }, { followsCrash: true });
    await expect(own.publish()).rejects.toThrow();
    await Promise.all([other.publish(), live.publish()]);
    expect(await remote.names()).toEqual(['t.csv', 't.csv.bak', 'u.csv']);
  });

  test('keeps the old file, and no draft, when a write fails or meets another version', async () => {
    const remote = stores[kind]();
    const path = `${remote.folder}/a`;
    await remote.put('a', 'first');
    const first = await remote.storage.stat(path);
    await remote.put('a', 'the second');
    async function* failing() {
      yield Buffer.alloc(9 << 20);
      throw new Error('The source broke.');
    }
    await expect(remote.storage.stage(path, failing())).rejects.toThrow('The source broke.');
    for (const over of [null, first.version]) {
      const draft = await remote.storage.stage(path, [Buffer.from('third')]);
      await expect(draft.publish(over)).rejects.toMatchObject({ reason: 'conflict' });
      await draft.discard();
    }
    await expect(bytesOf(remote.storage.read(first))).rejects.toMatchObject({ reason: 'conflict' });
    expect([await remote.names(), await remote.get('a')]).toEqual([['a'], 'the second']);
  });

  test('deletes a file, whether or not it is there', async () => {
    const remote = stores[kind]();
    for (const name of ['a b+é', 'd']) await remote.put(name, name);
    for (let time = 0; time < 2; time++) await remote.storage.remove(`${remote.folder}/d`);
    expect([await remote.names(), await remote.get('a b+é')]).toEqual([['a b+é'], 'a b+é']);
  });

  test.each(['csv', 'tsv', 'json', 'jsonl', 'parquet', 'xlsx'])(
    'takes %s tables, and merges into them',
    async (format) => {
      const remote = stores[kind]({ format });
      const source = await store(
        'sqlite',
        `CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'b')`,
      );
      await replicate(source, remote, { tables: ['t'] });
      await source.rows(`DELETE FROM t WHERE id = 1; UPDATE t SET v = 'B'; INSERT INTO t VALUES (3, 'c')`);
      await replicate(source, remote, 'REPLICATE t');
      expect(await remote.names()).toEqual([`t.${format}`]);
      expect(await select(remote, "SELECT string_agg(v, '' ORDER BY id) AS v FROM t")).toEqual([['v'], ['aBc']]);
    },
  );

  test('loses no row when several loads merge into one file at once', async () => {
    const remote = stores[kind]();
    const sources = await Promise.all(
      [1, 2, 3].map((id) => store('sqlite', `CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (${id})`)),
    );
    await Promise.all(sources.map((source) => replicate(source, remote, 'REPLICATE t')));
    expect((await tableOf(remote)).rows.flat().sort()).toEqual(['1', '2', '3']);
  });

  test('loses no change that leaves the size as it was', async () => {
    const remote = stores[kind]();
    await remote.put('t.csv', 'id,v\n1,a\n2,a\n');
    const merge = (id) =>
      replicate(files({ 't.csv': `id,v\n${id},b\n` }), remote, 'REPLICATE t ([id] INTEGER, PRIMARY KEY ([id]))');
    await Promise.all([1, 2].map(merge));
    expect((await tableOf(remote)).rows.flat()).toEqual(['1', 'b', '2', 'b']);
  });

  test('reads a pattern, through folders and compression, as one table', async () => {
    const remote = stores[kind]();
    await remote.put('2023/sales_1.csv.gz', gzipSync('id\n1\n'));
    await remote.put('2024/q1/sales_2.csv', 'id\n2.5\n');
    await remote.put('2024/other.csv', 'id\n9\n');
    const table = await tableOf({ ...remote, url: `${remote.url}**/sales_*.csv*?filename_column=file` });
    expect(table.rows).toEqual([
      ['1', '2023/sales_1.csv.gz'],
      ['2.5', '2024/q1/sales_2.csv'],
    ]);
  });

  test('is copied to and queried from the command line, with no secret in what is printed', async () => {
    const remote = stores[kind]();
    const { secret_access_key: secret = 'none', ...options } = remote.options;
    const connection = {
      url: `${remote.url}new/folder/`,
      ...options,
      ...(kind === 's3' && { secret_access_key: '{secret:KEY}' }),
    };
    const folder = project({
      'millrace.yaml': JSON.stringify({ connections: { far: connection } }),
      '.env': `KEY=${secret}`,
      'a.csv': 'n\n7\n',
    });
    const copied = await folder.millrace('copy', 'a.csv', 'far', '--format', 'xlsx');
    expect(copied, copied.output).toMatchObject({ code: 0, stderr: expect.not.stringMatching(/warning/i) });
    expect((await folder.millrace('query', 'far', 'SELECT * FROM a', '--json')).json()).toEqual([{ n: 7 }]);
    expect(copied.output).not.toContain(secret);
  });

  test('keeps the old rows when a refresh fails part of the way', async () => {
    const remote = stores[kind]({ format: 'xlsx' });
    await replicate(files({ 't.csv': 'a\nold\n' }), remote, { tables: ['t'] });
    const tooLong = files({ 't.csv': `a\nnew\n${'x'.repeat(40_000)}\n` });
    expect(await failureOf(replicate(tooLong, remote, { tables: ['t'] }))).toContain('a cell holds');
    expect([(await tableOf(remote)).rows, await remote.names()]).toEqual([[['old']], ['t.xlsx']]);
  });

  test('names a file that is missing', async () => {
    const remote = stores[kind]();
    expect(await failureOf(tableOf({ ...remote, url: `${remote.url}no.csv` }))).toMatch(/no\.csv does not exist/);
  });
});

describe.skipIf(!s3)('S3', () => {
  test('lists past the first 1,000 keys', async () => {
    const remote = stores.s3();
    await Promise.all(
      Array.from({ length: 10 }, async (_, lane) => {
        for (let index = 0; index < 101; index++) await remote.put(`${lane}-${index}`, '');
      }),
    );
    expect(new Set(await remote.names()).size).toBe(1010);
  });

  test('takes credentials from the URL, and explains what is refused', async () => {
    const remote = stores.s3();
    await remote.put('t.csv', 'a\nx\n');
    const at = (secret, bucket) => ({
      url: `s3://millrace:${secret}@${bucket}/${remote.folder}?endpoint=${s3.endpoint}`,
    });
    expect((await tableOf(at(s3.secret_access_key, 'tests'))).rows).toEqual([['x']]);
    expect(await failureOf(tableOf(at('wrong', 'tests')))).toMatch(/SignatureDoesNotMatch.*Check the credentials/);
    expect(await failureOf(tableOf(at(s3.secret_access_key, 'absent')))).toContain('no such bucket');
    expect(await failureOf(tableOf({ ...remote, url: `${remote.url}?secret_access_key=x` }))).toContain(
      'cannot be given',
    );
  });

  test.each([100, 9 << 20])('takes an object of %i bytes for written when only the answer was lost', async (size) => {
    const remote = stores.s3();
    let [isPublishing, hasCut] = [false, false];
    const port = await relay(
      new URL(s3.endpoint).port,
      (chunk) => {
        if (hasCut || !isPublishing || chunk.includes('100 Continue')) return true;
        hasCut = true;
        return false;
      },
      (chunk) => {
        isPublishing ||= /if-none-match/i.test(chunk.toString('latin1', 0, 2000));
      },
    );
    const bucket = new Bucket(
      createClient({ ...s3, endpoint: `http://127.0.0.1:${port}` }),
      'tests',
      new AbortController().signal,
    );
    onTestFinished(() => bucket.close());
    await (await bucket.stage(`${remote.folder}/t`, [Buffer.alloc(size)])).publish(null);
    expect([hasCut, (await bucket.stat(`${remote.folder}/t`)).size]).toEqual([true, size]);
  });

  test('fails a download that is cut short', async () => {
    const remote = stores.s3();
    await remote.put('t.csv', `a\n${'x\n'.repeat(500_000)}`);
    let bytes = 0;
    const port = await relay(new URL(s3.endpoint).port, (chunk) => {
      bytes += chunk.length;
      return bytes < 300_000;
    });
    expect(await failureOf(tableOf({ ...remote, options: { ...s3, endpoint: `http://127.0.0.1:${port}` } }))).toMatch(
      /^Cannot read s3:/,
    );
  });
});

test.each([100, 9 << 20])('%i bytes reach a store that wants checksums and has no conditions', async (size) => {
  let [stored, isThere] = [0, false];
  const mock = createServer(async (request, reply) => {
    const { method, url, headers } = request;
    const body = await buffer(request);
    const refuse = (status, text) =>
      reply.writeHead(status).end(`<Error><Code>No</Code><Message>${text}</Message></Error>`);
    if (method === 'HEAD') return reply.writeHead(isThere ? 200 : 404, { etag: '"1"' }).end();
    if (headers['if-none-match']) return refuse(501, 'A header implies what is not implemented');
    if (method === 'PUT' && headers['content-md5'] !== createHash('md5').update(body).digest('base64'))
      return refuse(400, 'Content-MD5 is required with Object Lock');
    if (method === 'PUT') stored += body.length;
    isThere ||= !/uploads|partNumber/.test(url);
    reply.writeHead(200, { etag: '"1"' }).end(method === 'POST' ? '<Result><UploadId>1</UploadId></Result>' : '');
  });
  await once(mock.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => mock.close().closeAllConnections());
  const options = { endpoint: `http://127.0.0.1:${mock.address().port}`, access_key_id: 'a', secret_access_key: 'b' };
  const bucket = new Bucket(createClient(options), 'tests', new AbortController().signal);
  const draft = await bucket.stage('t', [Buffer.alloc(size)]);
  await draft.publish(null);
  expect([isThere, stored]).toEqual([true, size]);
  await expect(draft.publish(null)).rejects.toMatchObject({ reason: 'conflict' });
});

// The SDK is bundled, and loads each of these ways only when it comes to it.
test.each(['environment', 'profile', 'process', 'container', 'web identity'])(
  'S3 takes credentials from the %s',
  async (way) => {
    const keys = { AccessKeyId: 'FOUND', SecretAccessKey: 's', Token: 't', Expiration: '2999-01-01T00:00:00Z' };
    const asXml = Object.entries(keys)
      .map(([name, value]) => `<${name}>${value}</${name}>`)
      .join('');
    const { url, requests } = await webServer({
      '/bucket/': [200, {}, '<ListBucketResult></ListBucketResult>'],
      '/keys': [200, {}, JSON.stringify(keys)],
      '/': [
        200,
        {},
        `<R><AssumeRoleWithWebIdentityResult><Credentials>${asXml}</Credentials></AssumeRoleWithWebIdentityResult></R>`,
      ],
    });
    const home = project({ 'keys.json': JSON.stringify({ Version: 1, ...keys }), token: 'token' });
    home.write(
      'config',
      `[profile stored]\naws_access_key_id = FOUND\naws_secret_access_key = s\n[profile run]\ncredential_process = cat keys.json\n`,
    );
    const given = {
      environment: { AWS_ACCESS_KEY_ID: 'FOUND', AWS_SECRET_ACCESS_KEY: 's' },
      profile: { AWS_PROFILE: 'stored' },
      process: { AWS_PROFILE: 'run' },
      container: { AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/keys` },
      'web identity': { AWS_WEB_IDENTITY_TOKEN_FILE: 'token', AWS_ROLE_ARN: 'arn:aws:iam::1:role/r' },
    }[way];
    const env = {
      ...Object.fromEntries(
        Object.keys(process.env).flatMap((name) => (name.startsWith('AWS_') ? [[name, undefined]] : [])),
      ),
      ...{
        AWS_EC2_METADATA_DISABLED: 'true',
        AWS_ENDPOINT_URL: url,
        HOME: home.root,
        AWS_CONFIG_FILE: 'config',
        ...given,
      },
    };
    const { output } = await home.start(['copy', 's3://bucket/', 'file:out/'], { env }).ended;
    expect(requests['/bucket/']?.headers.authorization ?? output).toContain('Credential=FOUND/');
  },
);

describe.skipIf(!sftp)('SFTP', () => {
  function server(options) {
    const remote = stores.sftp();
    remote.write('t.csv', 'a\nx\n');
    remote.write('known', '');
    return { ...remote, options: { private_key_path: sftp.keyPath, host_key_file: remote.path('known'), ...options } };
  }

  test('refuses an unknown host key, and what its message says makes it trusted', async () => {
    const message = await failureOf(tableOf(server()));
    const [, fingerprint] = /not known yet.*"host_key: (SHA256:[^"]+)"/.exec(message);
    expect(execFileSync('ssh-keygen', ['-lf', '-'], { input: sftp.hostKey }).toString()).toContain(fingerprint);
    expect((await tableOf(server({ host_key: fingerprint }))).rows).toEqual([['x']]);
    expect(await failureOf(tableOf(server({ host_key: `SHA256:${'A'.repeat(43)}` })))).toContain('may be posing');
    expect((await tableOf(server({ strict_host_key_checking: false }))).rows).toEqual([['x']]);
  });

  test('reads known_hosts: hashed names, other kinds of key, other ports and revoked keys', async () => {
    const remote = server();
    const name = `[127.0.0.1]:${sftp.port}`;
    remote.write('known', `# servers\n${name} ${sftp.secondHostKey}\n`);
    execFileSync('ssh-keygen', ['-q', '-H', '-f', remote.path('known')], { stdio: 'ignore' });
    expect((await tableOf(remote)).rows).toEqual([['x']]);
    appendFileSync(remote.path('known'), `@revoked * ${sftp.secondHostKey}\n`);
    expect(await failureOf(tableOf(remote))).toContain('revoked');
    remote.write('known', `127.0.0.1 ${sftp.hostKey}\n`);
    expect(await failureOf(tableOf(remote))).toContain('not known yet');
  });

  test('logs in with an encrypted key', async () => {
    const locked = { host_key: sftp.hostKey, private_key: readFileSync(sftp.lockedKeyPath, 'utf8') };
    expect((await tableOf(server({ ...locked, private_key_passphrase: 'sesame' }))).rows).toEqual([['x']]);
    expect(await failureOf(tableOf(server(locked)))).toContain('private_key_passphrase');
  });

  // OpenSSH checks passwords against the system's accounts, so here ssh2 logs in and OpenSSH's sftp-server serves.
  test.skipIf(!program('sftp-server')).each(['password', 'keyboard-interactive'])(
    'logs in by %s, and replaces files without extensions or the right to set attributes',
    async (method) => {
      const hostKey = readFileSync(sftp.keyPath);
      const passwords = [];
      const mock = new ssh2.Server({ hostKeys: [hostKey] }, (client) => {
        client
          .on('error', () => {})
          .on('authentication', (login) => {
            const judge = (password) =>
              passwords.push(password) && password === 'p@ss/1' ? login.accept() : login.reject([method]);
            if (login.method !== method) login.reject([method]);
            else if (method === 'password') judge(login.password);
            else login.prompt([{ prompt: 'Password:', echo: false }], ([answer]) => judge(answer));
          });
        client.on('session', (accept) =>
          accept().on('subsystem', (open) => {
            const [channel, child] = [open(), spawn(program('sftp-server'), ['-P', 'posix-rename,fsync,fsetstat'])];
            channel.pipe(child.stdin.on('error', () => {}));
            child.stdout.pipe(channel);
            onTestFinished(() => void child.kill());
          }),
        );
      });
      await once(mock.listen(0, '127.0.0.1'), 'listening');
      onTestFinished(() => void mock.close());
      const folder = project({ 't.csv': 'old\nrow\n' });
      const host_key = readFileSync(`${sftp.keyPath}.pub`, 'utf8');
      const at = (password, options = { host_key }) => ({
        url: `sftp://ann:${password}@127.0.0.1:${mock.address().port}${folder.root}`,
        options,
      });

      expect(await failureOf(tableOf(at('unsent', { host_key: sftp.hostKey })))).toContain('posing');
      expect(await failureOf(tableOf(at('wrong')))).toContain('refused the login of "ann"');
      await replicate(files({ 't.csv': 'a\nnew\n' }), at('p%40ss%2F1'), { tables: ['t'] });
      expect([folder.read('t.csv'), passwords]).toEqual(['a\nnew\n', ['wrong', 'p@ss/1']]);
    },
  );

  test('reads to the end of a file that is longer than the server says', async () => {
    const remote = stores.sftp();
    remote.write('other', '');
    symlinkSync('/proc/version', remote.path('made'));
    expect(statSync(remote.path('made')).size).toBe(0);
    expect(await remote.get('made')).toBe(readFileSync('/proc/version', 'utf8'));
  });

  test('lists a folder whose pages together take longer than the time-out', async () => {
    const remote = stores.sftp();
    for (let index = 0; index < 1500; index++) remote.write(`${index}`, '');
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    let delay = 0;
    const port = await relay(sftp.port, () => void vi.advanceTimersByTime(delay));
    const slow = new SftpServer({ ...remote.storage.login, port }, { root: '/', signal: new AbortController().signal });
    onTestFinished(() => slow.close());
    await slow.stat(remote.folder);
    delay = 3000;
    let count = 0;
    for await (const _ of slow.list(remote.folder)) count++;
    expect(count).toBe(1500);
  });

  /** A server that is not OpenSSH. `serve` is given its SFTP channel. */
  async function mockServer(serve) {
    const mock = new ssh2.Server({ hostKeys: [readFileSync(sftp.keyPath)] }, (client) => {
      client.on('error', () => {}).on('authentication', (login) => login.accept());
      client.on('session', (accept) => accept().on('sftp', (open) => serve(open())));
    });
    await once(mock.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void mock.close());
    const login = {
      host: '127.0.0.1',
      port: mock.address().port,
      user: 'ann',
      password: 'p',
      strict_host_key_checking: false,
    };
    const bare = new SftpServer(login, { root: '/', signal: new AbortController().signal });
    onTestFinished(() => bare.close());
    return bare;
  }
  const { OK, EOF, NO_SUCH_FILE } = ssh2.utils.sftp.STATUS_CODE;

  test('writes a file in order, as servers on object storage need', async () => {
    const offsets = [];
    const bare = await mockServer((channel) => {
      channel.on('STAT', (id) => channel.status(id, NO_SUCH_FILE));
      channel.on('OPEN', (id) => channel.handle(id, Buffer.from('h')));
      channel.on('WRITE', (id, _, offset) => offsets.push(offset) && channel.status(id, OK));
      channel.on('CLOSE', (id) => channel.status(id, OK));
    });
    await bare.stage('/out/a', [Buffer.alloc(1 << 20)]);
    expect(offsets.length).toBeGreaterThan(8);
    expect(offsets).toEqual(offsets.toSorted((a, b) => a - b));
  });

  test('finds the files of a server whose listings hold only names', async () => {
    const pages = [[{ filename: 'a', longname: 'a' }]];
    const bare = await mockServer((channel) => {
      channel.on('OPENDIR', (id) => channel.handle(id, Buffer.from('h')));
      channel.on('READDIR', (id) => (pages.length > 0 ? channel.name(id, pages.pop()) : channel.status(id, EOF)));
      channel.on('LSTAT', (id) => channel.attrs(id, { mode: 0o100644, size: 3, atime: 5, mtime: 5 }));
      channel.on('CLOSE', (id) => channel.status(id, OK));
    });
    expect((await bare.list('/in').next()).value).toMatchObject({ path: '/in/a', size: 3, modified: 5000 });
  });

  test('keeps the permissions of a file that it replaces', async () => {
    const remote = stores.sftp();
    remote.write('a', 'old');
    chmodSync(remote.path('a'), 0o600);
    await remote.put('a', 'new');
    expect(statSync(remote.path('a')).mode & 0o777).toBe(0o600);
  });

  test('fails, and does not hang, when the line is cut in the middle of a file', async () => {
    const remote = stores.sftp();
    remote.write('t.csv', `a\n${'x\n'.repeat(2_000_000)}`);
    let bytes = 0;
    const port = await relay(sftp.port, (chunk) => {
      bytes += chunk.length;
      return bytes < 300_000;
    });
    const message = await failureOf(tableOf({ ...remote, url: remote.url.replace(`:${sftp.port}/`, `:${port}/`) }));
    expect(message).toContain('Check the host, the port and the network');
  });
});
