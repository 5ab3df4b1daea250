// Folders on a real S3 and a real SFTP server, for one test file.
import { randomUUID } from 'node:crypto';
import { afterAll, onTestFinished } from 'vitest';
import { Bucket } from '../../src/connectors/storage/s3/bucket.ts';
import { createClient } from '../../src/connectors/storage/s3/client.ts';
import { SftpServer } from '../../src/connectors/storage/sftp/server.ts';
import { program, startOpenSsh, startSeaweed } from './file-servers.ts';
import { project } from './project.ts';

// No test may ask a cloud's metadata service for credentials.
process.env.AWS_EC2_METADATA_DISABLED = 'true';

async function startOrSkip(name, start, source) {
  if (!program(name) && !process.env.CI) {
    console.warn(`\nSKIPPING every test that needs ${name}: install it (${source}) to run them.\n`);
    return undefined;
  }
  const { server, stop } = await start();
  afterAll(stop);
  return server;
}

export async function bytesOf(chunks) {
  const pieces = [];
  for await (const chunk of chunks) pieces.push(chunk);
  return Buffer.concat(pieces);
}

function withAccess(storage, folder, connection) {
  onTestFinished(() => storage.close());
  return {
    ...connection,
    storage,
    folder,
    async put(name, content) {
      await storage.makeFolder(`${folder}/${name}`.replace(/\/[^/]*$/, ''));
      await (await storage.stage(`${folder}/${name}`, [Buffer.from(content)])).publish();
    },
    get: async (name) => (await bytesOf(storage.read(await storage.stat(`${folder}/${name}`)))).toString(),
    async names() {
      const names = [];
      for await (const { path } of storage.list(folder, () => true)) names.push(path.slice(folder.length + 1));
      return names.sort();
    },
  };
}

/** Each of `stores` makes a new, empty folder. A server whose program is missing is left out, except under CI. */
export async function startRemoteStores(wanted = ['s3', 'sftp']) {
  const { signal } = new AbortController();
  const s3 = wanted.includes('s3') && (await startOrSkip('weed', startSeaweed, "conda-forge's seaweedfs"));
  const sftp = wanted.includes('sftp') && (await startOrSkip('sshd', startOpenSsh, 'apt install openssh-server'));
  const stores = {};
  if (s3) {
    stores.s3 = (options = {}) => {
      const folder = randomUUID();
      const connection = { url: `s3://tests/${folder}/`, options: { ...s3, ...options } };
      return withAccess(new Bucket(createClient(s3), 'tests', signal), folder, { ...project(), ...connection });
    };
  }
  if (sftp) {
    stores.sftp = (options = {}) => {
      const local = project();
      const login = { private_key_path: sftp.keyPath, host_key: [sftp.hostKey] };
      const storage = new SftpServer(
        { ...login, host: '127.0.0.1', port: sftp.port, user: sftp.user },
        { root: '/', signal },
      );
      const url = `sftp://${sftp.user}@127.0.0.1:${sftp.port}${local.root}/`;
      return withAccess(storage, local.root, { ...local, url, options: { ...login, ...options } });
    };
  }
  return { s3, sftp, stores };
}
