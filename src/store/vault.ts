// Secrets that are kept encrypted in the state folder. Each is sealed with AES-256-GCM and bound to its name.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BadCall, Failure, NotFound } from '../common/failure.ts';

const FORMAT = 1;
const [NONCE_END, TAG_END] = [13, 29];
const PRIVATE = { mode: 0o600, flush: true };

export class Vault {
  readonly folder: string;
  private readonly keyFile: string;

  constructor(stateFolder: string) {
    this.folder = join(stateFolder, 'secrets');
    this.keyFile = join(stateFolder, 'secrets.key');
  }

  names(): string[] {
    return existsSync(this.folder) ? readdirSync(this.folder).filter(isName).sort() : [];
  }

  read(name: string): string | undefined {
    if (!isName(name) || !existsSync(join(this.folder, name))) return undefined;
    const sealed = readFileSync(join(this.folder, name));
    if (sealed[0] !== FORMAT)
      throw new Failure(`The secret ${name} was written by a newer Millrace.`, 'Upgrade Millrace.');
    try {
      const decipher = createDecipheriv('aes-256-gcm', this.key(), sealed.subarray(1, NONCE_END));
      decipher.setAAD(Buffer.from(name)).setAuthTag(sealed.subarray(NONCE_END, TAG_END));
      return Buffer.concat([decipher.update(sealed.subarray(TAG_END)), decipher.final()]).toString();
    } catch {
      throw new Failure(
        `The secret ${name} cannot be opened with this key.`,
        'Restore the key, or set the secret again.',
      );
    }
  }

  write(name: string, value: string): void {
    if (!isName(name)) throw new BadCall(`"${name}" cannot name a secret.`, 'Use letters, digits and "_".');
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    if (!process.env.MILLRACE_SECRETS_KEY && !existsSync(this.keyFile)) {
      writeFileSync(this.keyFile, randomBytes(32).toString('hex'), { ...PRIVATE, flag: 'wx' });
    }
    const nonce = randomBytes(NONCE_END - 1);
    const cipher = createCipheriv('aes-256-gcm', this.key(), nonce).setAAD(Buffer.from(name));
    const text = Buffer.concat([cipher.update(value), cipher.final()]);
    const staged = join(this.folder, `${name}.${process.pid}`);
    writeFileSync(staged, Buffer.concat([Buffer.of(FORMAT), nonce, cipher.getAuthTag(), text]), PRIVATE);
    renameSync(staged, join(this.folder, name));
  }

  delete(name: string): void {
    if (!this.names().includes(name)) throw new NotFound(`There is no stored secret ${name}.`);
    rmSync(join(this.folder, name));
  }

  private key(): Buffer {
    return createHash('sha256')
      .update(process.env.MILLRACE_SECRETS_KEY || readFileSync(this.keyFile, 'utf8'))
      .digest();
  }
}

function isName(name: string): boolean {
  return /^\w{1,200}$/.test(name);
}
