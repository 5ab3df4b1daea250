// What the SFTP processors share: how they name a server, and their connections to it.
import type * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { sftpConnector } from '../../connectors/files/remote-connectors.ts';
import { optionsOf } from '../../connectors/options.ts';
import { type SftpLogin, sftpOptions, sftpPlace } from '../../connectors/storage/sftp/options.ts';
import type { SftpServer } from '../../connectors/storage/sftp/server.ts';
import { inFolder } from '../../connectors/storage/storage.ts';
import { withUrlOptions } from '../../connectors/url-options.ts';
import { text } from '../../definition/fields.ts';
import { type Expression, expression } from '../expressions.ts';
import { period } from '../fields.ts';
import { writtenPath } from '../files/paths.ts';
import type { Item } from '../item.ts';
import type { Processor, ProcessorContext } from '../processor.ts';
import { stated } from './s3.ts';

export const sftpFields = {
  connection: text.optional().meta({ description: 'An sftp:// connection. It gives whatever is not set here.' }),
  hostname: expression.optional().meta({ description: 'The server.' }),
  port: expression.optional().meta({ description: 'Default 22.' }),
  username: expression.optional().meta({ description: 'Who logs in.' }),
  ...sftpOptions.omit({ timeout: true }).shape,
  password: text.optional().meta({ description: 'Give this or a private key.' }),
  connection_timeout: period.optional().meta({ description: 'As data_timeout. The longer of the two counts.' }),
  data_timeout: period.optional().meta({ description: 'How long the server may stay silent. Default 30 sec.' }),
};

type Given = z.output<z.ZodObject<typeof sftpFields>>;

export function defineSftpProcessor<Options extends Given>(processor: Processor<Options>): Processor<Options> {
  return {
    ...processor,
    connections: { connection: 'sftp' },
    check(options, checker) {
      processor.check?.(options, checker);
      if (options.connection || (options.hostname && options.username)) return;
      checker.error([], 'No server and user are named.', 'Set "hostname" and "username", or "connection".');
    },
  };
}

/** Which server, without its secrets, so that it can be stored. */
export type Account = Pick<SftpLogin, 'host' | 'port' | 'user'>;

export class SftpServers {
  private readonly servers = new Map<string, SftpServer>();

  private constructor(
    private readonly given: Given,
    private readonly base: { login?: SftpLogin; path: string },
    private readonly connect: (account: Account) => SftpServer,
  ) {}

  static async open(given: Given, context: ProcessorContext): Promise<SftpServers> {
    const { SftpServer } = await import('../../connectors/storage/sftp/server.ts');
    const settings = given.connection ? withUrlOptions(context.connection(given.connection)) : undefined;
    const base = settings
      ? sftpPlace(settings, optionsOf(settings, sftpConnector.options))
      : { login: undefined, path: '' };
    const timeout = Math.max(given.connection_timeout ?? 0, given.data_timeout ?? 0) || undefined;
    const options = { ...base.login, ...stated({ ...sftpOptions.parse(given), timeout }) };
    return new SftpServers(given, base, (account) => new SftpServer({ ...options, ...account }, context));
  }

  accountOf(item?: Item): Account {
    const { given, base } = this;
    const host = given.hostname?.evaluate(item) ?? base.login?.host ?? '';
    const port = given.port?.evaluate(item) || String(base.login?.port ?? 22);
    if (host === '' || !/^[1-9]\d*$/.test(port) || Number(port) > 65_535) {
      throw new Failure(`"${host}:${port}" is not the address of a server.`, 'Check "hostname" and "port".');
    }
    return { host, port: Number(port), user: given.username?.evaluate(item) ?? base.login?.user ?? '' };
  }

  at(account: Account): SftpServer {
    const key = JSON.stringify(account);
    if (!this.servers.has(key)) this.servers.set(key, this.connect(account));
    return this.servers.get(key) as SftpServer;
  }

  /** A relative path starts in the connection's folder, and otherwise in the user's home. */
  path(written: Expression, item?: Item): string {
    const path = writtenPath(written, item);
    return path.startsWith('/') ? path : inFolder(this.base.path, path);
  }

  async close(): Promise<void> {
    for (const server of this.servers.values()) await server.close();
  }
}
