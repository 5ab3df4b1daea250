// Secrets that are kept encrypted. Each is sealed with AES-256-GCM and bound to its name.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BadCall, Failure, NotFound } from '../common/failure.ts';
import { folderShelf, type Shelf } from './shelves.ts';

const FORMAT = 1;
const [NONCE_END, TAG_END] = [13, 29];
const SHARE_THE_KEY = 'Set MILLRACE_SECRETS_KEY to the same long random text on every machine.';

export class Vault {
  readonly folder: string;
  readonly keyFile: string;
  private readonly shelf: Shelf;

  /** A `shared` shelf takes the place of the folder. The key is never kept there. */
  constructor(
    stateFolder: string,
    private readonly shared?: Shelf,
  ) {
    this.folder = join(stateFolder, 'secrets');
    this.keyFile = join(stateFolder, 'secrets.key');
    this.shelf = shared ?? folderShelf(this.folder);
  }

  names(): string[] {
    return this.shelf.names().filter(isName).sort();
  }

  read(name: string): string | undefined {
    const sealed = isName(name) ? this.shelf.get(name) : undefined;
    if (!sealed) return undefined;
    if (sealed[0] !== FORMAT)
      throw new Failure(`The secret ${name} was written by a newer Millrace.`, 'Upgrade Millrace.');
    try {
      const decipher = createDecipheriv('aes-256-gcm', this.key(), sealed.subarray(1, NONCE_END));
      decipher.setAAD(Buffer.from(name)).setAuthTag(sealed.subarray(NONCE_END, TAG_END));
      return Buffer.concat([decipher.update(sealed.subarray(TAG_END)), decipher.final()]).toString();
    } catch {
      throw new Failure(
        `The secret ${name} cannot be opened with this key.`,
        this.shared
          ? 'Set MILLRACE_SECRETS_KEY as on the machine that stored it, or set the secret again.'
          : 'Restore the key, or set the secret again.',
      );
    }
  }

  async write(name: string, value: string): Promise<void> {
    if (!isName(name)) throw new BadCall(`"${name}" cannot name a secret.`, 'Use letters, digits and "_".');
    if (!process.env.MILLRACE_SECRETS_KEY) {
      if (this.shared)
        throw new BadCall('A secret in a shared store needs a key that every machine has.', SHARE_THE_KEY);
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      if (!existsSync(this.keyFile))
        writeFileSync(this.keyFile, randomBytes(32).toString('hex'), { mode: 0o600, flush: true, flag: 'wx' });
    }
    const nonce = randomBytes(NONCE_END - 1);
    const cipher = createCipheriv('aes-256-gcm', this.key(), nonce).setAAD(Buffer.from(name));
    const text = Buffer.concat([cipher.update(value), cipher.final()]);
    await this.shelf.put(name, Buffer.concat([Buffer.of(FORMAT), nonce, cipher.getAuthTag(), text]));
  }

  async delete(name: string): Promise<void> {
    if (!this.names().includes(name)) throw new NotFound(`There is no stored secret ${name}.`);
    await this.shelf.remove(name);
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
