// Decides whether a server is the one that was meant, before any credential is sent to it.
import { createHash, createHmac } from 'node:crypto';
import picomatch from 'picomatch';
import { StorageFailure } from '../storage.ts';
import type { SftpLogin } from './options.ts';

function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

/** @param hosts The first field of a known_hosts line: patterns, or one hashed name. */
function namesHost(hosts: string, name: string): boolean {
  const [, salt, hash] = /^\|1\|([^|]+)\|(.+)$/.exec(hosts) ?? [];
  if (salt) return createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === hash;
  const matching = hosts.split(',').filter((host) => {
    const pattern = host.replace(/^!/, '').toLowerCase();
    return /[*?]/.test(pattern) ? picomatch.isMatch(name, pattern.replace(/[[\]]/g, '\\$&')) : pattern === name;
  });
  return matching.length > 0 && !matching.some((host) => host.startsWith('!'));
}

export class HostKeys {
  /** The kinds of key that are known, such as ssh-ed25519. The server should be asked for one of these. */
  readonly kinds = new Set<string>();
  private readonly trusted = new Set<string>();
  private readonly revoked = new Set<string>();

  constructor(
    private readonly login: SftpLogin,
    knownHosts: string,
  ) {
    const { host, port, host_key: stated = [] } = login;
    for (const key of stated) this.trust(key);
    const name = (port === 22 ? host : `[${host}]:${port}`).toLowerCase();
    for (const line of knownHosts.split('\n')) {
      const [, marker, hosts, key = ''] = /^\s*(@\S+\s+)?([^#\s]\S*)\s+\S+\s+(\S+)/.exec(line) ?? [];
      if (!hosts || !namesHost(hosts, name)) continue;
      if (!marker) this.trust(line);
      else if (marker.startsWith('@revoked')) this.revoked.add(fingerprintOf(Buffer.from(key, 'base64')));
    }
  }

  /** Undefined for a key that is trusted. */
  objection(key: Buffer): StorageFailure | undefined {
    const { host, port, strict_host_key_checking: isStrict = true } = this.login;
    const fingerprint = fingerprintOf(key);
    const server = `The SFTP server ${host}:${port}`;
    if (this.revoked.has(fingerprint)) {
      return new StorageFailure('refused', `${server} has the host key ${fingerprint}, which has been revoked.`);
    }
    if (!isStrict || this.trusted.has(fingerprint)) return undefined;
    const problem =
      this.trusted.size > 0
        ? `${server} has the host key ${fingerprint}, which is not the one that is trusted. Another machine may be posing as it.`
        : `${server} is not known yet. Its host key is ${fingerprint}.`;
    const fix = `Check that with its owner. To trust it, set "host_key: ${fingerprint}", or add the server to known_hosts by logging in once with ssh.`;
    return new StorageFailure('refused', problem, fix);
  }

  private trust(written: string): void {
    const [, kind, key] = /(?:^|\s)((?:ssh|ecdsa)-\S+)\s+(AAAA\S+)/.exec(written) ?? [];
    if (kind) this.kinds.add(kind);
    // In a URL's query, a plus sign may have been read as a space.
    const fingerprint = written.trim().replaceAll(' ', '+').replace(/=+$/, '');
    this.trusted.add(key ? fingerprintOf(Buffer.from(key, 'base64')) : fingerprint.replace(/^(SHA256:)?/i, 'SHA256:'));
  }
}
