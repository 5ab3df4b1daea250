// One logged-in SFTP channel, whose requests are promises that always settle.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { Client, type ConnectConfig, type ServerHostKeyAlgorithm, type SFTPWrapper, utils } from 'ssh2';
import { BadCall, codeOf, messageOf } from '../../../common/failure.ts';
import type { WorkContext } from '../../connector.ts';
import { StorageFailure } from '../storage.ts';
import { HostKeys } from './host-keys.ts';
import type { SftpLogin } from './options.ts';

export type Request<T> = (sftp: SFTPWrapper, done: (error?: Error | null, result?: T) => void) => unknown;
export type SessionContext = Pick<WorkContext, 'root' | 'signal'>;

const HOST_KEY_KINDS = ['ssh-ed25519', 'ecdsa-sha2-nistp256', 'ecdsa-sha2-nistp384', 'ecdsa-sha2-nistp521', 'ssh-rsa'];
const NETWORK_FIX = 'Check the host, the port and the network.';

const expand = (root: string, path: string): string => resolve(root, path.replace(/^~(?=[/\\])/, homedir));

function readOption(option: string, path: string, root: string): string {
  try {
    return readFileSync(expand(root, path), 'utf8');
  } catch (error) {
    throw new BadCall(`Cannot read ${expand(root, path)} (${codeOf(error)}).`, `Check "${option}".`);
  }
}

function hostKeysOf(login: SftpLogin, root: string): HostKeys {
  const usual = '~/.ssh/known_hosts';
  const file = login.host_key_file ?? (!login.host_key && existsSync(expand(root, usual)) ? usual : undefined);
  return new HostKeys(login, file ? readOption('host_key_file', file, root) : '');
}

function credentialsOf(login: SftpLogin, root: string): ConnectConfig {
  const { host, user, password, private_key_path: path, private_key_passphrase: passphrase } = login;
  const privateKey = login.private_key ?? (path && readOption('private_key_path', path, root));
  if (!user || (!privateKey && !password)) {
    const fix = 'Give a user name, and a "password" or a "private_key_path".';
    throw new BadCall(`There is nothing to log in to the SFTP server ${host} with.`, fix);
  }
  const key = privateKey ? utils.parseKey(privateKey, passphrase) : undefined;
  if (key instanceof Error || key?.isPrivateKey?.() === false) {
    throw new BadCall(
      `The private key for ${host} cannot be read${key instanceof Error ? `: ${key.message}` : ': it is a public key'}.`,
      'Give a key in OpenSSH or PEM format, and "private_key_passphrase" if it is encrypted.',
    );
  }
  return { username: user, password, privateKey, passphrase, tryKeyboard: password !== undefined };
}

export class SftpSession {
  private readonly client = new Client();
  private readonly waiting = new Set<(error: unknown) => void>();
  private sftp: SFTPWrapper | undefined;
  private silence: NodeJS.Timeout | undefined;
  /** Why no more can be asked. */
  ended: unknown;

  private constructor(private readonly signal: AbortSignal) {}

  static async open(login: SftpLogin, { root, signal }: SessionContext): Promise<SftpSession> {
    signal.throwIfAborted();
    const session = new SftpSession(signal);
    await session.connect(login, credentialsOf(login, root), hostKeysOf(login, root));
    return session;
  }

  /** The most bytes that one request to write may hold. */
  get mostWritten(): number {
    return (this.sftp as SFTPWrapper & { _maxWriteLen: number })._maxWriteLen;
  }

  /** @param doing Such as `read sftp://…`. */
  async ask<T = void>(doing: string, request: Request<T>): Promise<T> {
    try {
      return await this.wait<T>((done) => request(this.sftp as SFTPWrapper, done));
    } catch (error) {
      if (this.ended) throw this.ended;
      const cannot = `Cannot ${doing}:`;
      const code = codeOf(error);
      if (code === '2') throw new StorageFailure('missing', `${cannot} there is no such file or folder.`);
      if (code === '3') throw new StorageFailure('denied', `${cannot} permission is denied.`);
      if (code === undefined && /no response/i.test(messageOf(error))) {
        throw new StorageFailure('unreachable', `${cannot} the connection was lost.`, NETWORK_FIX);
      }
      const answer = { code: code ?? 'unsupported' };
      throw new StorageFailure('refused', `${cannot} the server answered "${messageOf(error)}".`, undefined, answer);
    }
  }

  close(): void {
    this.client.end();
    this.end(new StorageFailure('unreachable', 'The SFTP connection has been closed.'));
  }

  private readonly abort = (): void => this.end(this.signal.reason);

  private end(reason: unknown): void {
    this.ended ??= reason;
    clearTimeout(this.silence);
    this.signal.removeEventListener('abort', this.abort);
    this.client.destroy();
    for (const reject of this.waiting) reject(this.ended);
    this.waiting.clear();
  }

  private wait<T>(start: (done: Parameters<Request<T>>[1]) => void): Promise<T> {
    return new Promise<T>((fulfil, reject) => {
      if (this.ended) throw this.ended;
      if (this.waiting.size === 0) this.silence?.refresh();
      start((error, result) => {
        queueMicrotask(() => this.waiting.delete(reject));
        if (!this.ended) this.silence?.refresh();
        if (error) reject(error);
        else fulfil(result as T);
      });
      this.waiting.add(reject);
    });
  }

  private async connect(login: SftpLogin, credentials: ConnectConfig, hostKeys: HostKeys): Promise<void> {
    const { client } = this;
    const { host, port, user, password = '', timeout = 30_000 } = login;
    const server = `The SFTP server ${host}:${port}`;
    const lose = (what: string) => this.end(new StorageFailure('unreachable', `${server} ${what}.`, NETWORK_FIX));
    this.signal.addEventListener('abort', this.abort);
    this.silence = setTimeout(() => this.waiting.size > 0 && lose(`did not answer for ${timeout / 1000} s`), timeout);
    client.on('close', () => lose('closed the connection'));
    client.on('error', (error) => {
      if (error.level !== 'client-authentication') return lose(`cannot be reached: ${error.message || codeOf(error)}`);
      const fix = 'Check the user name, and the password or key.';
      return this.end(new StorageFailure('refused', `${server} refused the login of "${user}".`, fix));
    });
    // Servers that use PAM ask for the password this way.
    client.on('keyboard-interactive', (_name, _instructions, _language, prompts, answer) =>
      answer(prompts.map(({ echo }) => (echo ? '' : password))),
    );
    const kinds = HOST_KEY_KINDS.toSorted((a, b) => Number(hostKeys.kinds.has(b)) - Number(hostKeys.kinds.has(a)));
    const serverHostKey = kinds.flatMap((kind) => (kind === 'ssh-rsa' ? ['rsa-sha2-512', 'rsa-sha2-256', kind] : kind));
    try {
      this.sftp = await this.wait<SFTPWrapper>((done) => {
        client.once('ready', () => client.setNoDelay(true).sftp(done));
        client.connect({
          ...credentials,
          host,
          port,
          readyTimeout: 0,
          keepaliveInterval: timeout,
          algorithms: { serverHostKey: serverHostKey as ServerHostKeyAlgorithm[] },
          hostVerifier: (key: Buffer) => {
            const objection = hostKeys.objection(key);
            this.ended ??= objection;
            return !objection;
          },
        });
      });
    } catch (error) {
      this.end(new StorageFailure('refused', `${server} cannot be used: ${messageOf(error)}.`));
      throw this.ended;
    }
    this.sftp.on('error', (error: Error) => lose(`broke the protocol: ${error.message}`));
    this.sftp.on('close', () => lose('closed the connection'));
  }
}
