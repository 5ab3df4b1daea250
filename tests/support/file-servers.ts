// Starts throwaway OpenSSH and SeaweedFS servers on loopback.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CreateBucketCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import { createClient } from '../../src/connectors/storage/s3/client.ts';
import { freePort } from './postgres-server.ts';

export function program(name) {
  const folders = [...process.env.PATH.split(delimiter), '/usr/sbin', '/usr/lib/openssh'];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

async function serve(name, args, folder, isReady, leftovers = []) {
  if (!program(name)) throw new Error(`${name} is not installed.`);
  const child = spawn(program(name), args, {
    cwd: folder,
    env: { HOME: folder },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  child.stderr.on('data', (text) => {
    log = (log + text).slice(-4000);
  });
  const ended = once(child, 'exit');
  async function stop() {
    child.kill('SIGKILL');
    await ended;
    for (const path of [folder, ...leftovers]) rmSync(path, { recursive: true, force: true });
  }
  for (const deadline = Date.now() + 90_000; ; await sleep(100)) {
    const error = await isReady().then(
      () => undefined,
      (reason) => reason,
    );
    if (!error) return stop;
    if (child.exitCode === null && Date.now() < deadline) continue;
    await stop();
    throw new Error(`${name} did not start: ${error.message}\n${log}`);
  }
}

/** It lets in the user who runs the tests, by the key at `keyPath`. `lockedKeyPath` has the passphrase "sesame". */
export async function startOpenSsh() {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-sshd-'));
  const keygen = (name, type, passphrase = '') => {
    execFileSync('ssh-keygen', ['-q', '-t', type, '-N', passphrase, '-C', '', '-f', join(folder, name)]);
    return readFileSync(join(folder, `${name}.pub`), 'utf8').trim();
  };
  const [hostKey, secondHostKey] = [keygen('host', 'ed25519'), keygen('host2', 'ecdsa')];
  writeFileSync(join(folder, 'authorized'), `${keygen('user', 'ed25519')}\n${keygen('locked', 'ecdsa', 'sesame')}\n`);
  const port = await freePort();
  const settings = `
    ListenAddress 127.0.0.1:${port}
    HostKey ${folder}/host
    HostKey ${folder}/host2
    AuthorizedKeysFile ${folder}/authorized
    PidFile none
    StrictModes no
    UsePAM no
    PasswordAuthentication no
    KbdInteractiveAuthentication no
    DisableForwarding yes
    MaxStartups 100
    Subsystem sftp internal-sftp
    ForceCommand internal-sftp -d ${tmpdir()}`;
  writeFileSync(join(folder, 'config'), settings);
  // As root, sshd insists on this empty folder, which Debian makes only when it starts the service.
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  const stop = await serve('sshd', ['-D', '-e', '-f', join(folder, 'config')], folder, async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'data').finally(() => socket.destroy());
  });
  const keys = { keyPath: join(folder, 'user'), lockedKeyPath: join(folder, 'locked'), hostKey, secondHostKey };
  return { server: { port, user: userInfo().username, ...keys }, stop };
}

/** `server` is the options of an s3:// connection. It has one bucket, `tests`. */
export async function startSeaweed() {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-seaweed-'));
  const [accessKey, secretKey] = ['millrace', randomBytes(12).toString('hex')];
  const identity = {
    name: 'tests',
    credentials: [{ accessKey, secretKey }],
    actions: ['Admin', 'Read', 'Write', 'List'],
  };
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));
  const ports = new Set();
  while (ports.size < 8) ports.add(await freePort());
  const flags = ['s3', 'master', 'volume', 'filer'].flatMap((part) => [`-${part}.port`, `-${part}.port.grpc`]);
  const server = {
    endpoint: `http://127.0.0.1:${[...ports][0]}`,
    access_key_id: accessKey,
    secret_access_key: secretKey,
  };
  const args = [
    ...['server', '-dir=.', '-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false', '-master.peers=none'],
    ...['-s3', '-s3.config=s3.json', '-s3.port.iceberg=0', '-s3.localSocket=s3.sock', '-filer.localSocket=filer.sock'],
    ...['-volume.max=100', '-master.volumeSizeLimitMB=256', '-volume.minFreeSpace=0'],
    ...[...ports].map((port, index) => `${flags[index]}=${port}`),
  ];
  const sockets = [...ports].map(
    (port, index) => `/tmp/seaweedfs-${flags[index].split('.')[0].slice(1)}-grpc-${port}.sock`,
  );
  const client = createClient({ ...server, timeout: 5000 });
  const stop = await serve(
    'weed',
    args,
    folder,
    async () => {
      await client.send(new CreateBucketCommand({ Bucket: 'tests' })).catch((error) => {
        if (!error.name.startsWith('BucketAlready')) throw error;
      });
      await client.send(new PutObjectCommand({ Bucket: 'tests', Key: 'ready', Body: Buffer.alloc(100_000) }));
    },
    sockets,
  ).finally(() => client.destroy());
  return { server, stop };
}
