import { posix } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../common/failure.ts';
import { inFolder, reasonOf, StorageFailure } from '../../connectors/storage/storage.ts';
import { flag } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { choice } from '../fields.ts';
import { writtenPath } from '../files/paths.ts';
import { type Account, defineSftpProcessor, SftpServers, sftpFields } from '../remote/sftp.ts';

const FAILURES = { missing: 'not.found', denied: 'permission.denied' } as Partial<Record<string, string>>;

interface Completion {
  account: Account;
  path: string;
  version: string;
  /** The folder that it moves to. Without one it is deleted. */
  folder?: string;
  uuid: string;
}

export const fetchSftp = defineSftpProcessor({
  kind: 'fetch_sftp',
  nifi: ['FetchSFTP'],
  summary: "Replaces each item's content with a file from an SFTP server, which is then left, moved or deleted.",
  options: z.strictObject({
    ...sftpFields,
    remote_file: expression
      .prefault('${path}/${filename}')
      .meta({ description: 'Its whole path, as list_sftp gives it.' }),
    completion_strategy: choice(['None', 'Move File', 'Delete File'])
      .prefault('None')
      .meta({ description: 'What becomes of the file once its copy is on disk.' }),
    move_destination_directory: expression
      .optional()
      .meta({ description: 'A file of the same name there is kept, and this one renamed.' }),
    create_directory: flag.prefault(false).meta({ description: 'Creates the folder that files move to.' }),
  }),
  example: {
    hostname: '${sftp.remote.host}',
    username: 'etl',
    private_key_path: 'keys/etl',
    completion_strategy: 'Delete File',
  },
  check(options, checker) {
    if (options.completion_strategy !== 'Move File' || options.move_destination_directory) return;
    checker.error(['completion_strategy'], 'There is nowhere to move files to.', 'Set "move_destination_directory".');
  },
  relationships: ['success', 'not.found', 'permission.denied', 'comms.failure'],
  failures: ['comms.failure', 'not.found', 'permission.denied'],
  batchSize: 20,
  async create(options, context) {
    const servers = await SftpServers.open(options, context);
    const destination = options.completion_strategy === 'Move File' ? options.move_destination_directory : undefined;

    async function complete({ account, path, version, folder, uuid }: Completion): Promise<void> {
      const server = servers.at(account);
      // A file that has changed since is another one, and stays.
      if ((await server.stat(path))?.version !== version) return;
      if (folder === undefined) return server.remove(path);
      if (options.create_directory) await server.makeFolder(folder);
      const { base, name, ext } = posix.parse(path);
      const isTaken = await server.stat(inFolder(folder, base));
      return server.publish(path, inFolder(folder, isTaken ? `${name}-${uuid}${ext}` : base), null);
    }

    return {
      async each(item, step) {
        const [account, path] = [servers.accountOf(item), writtenPath(options.remote_file, item)];
        const folder = destination && servers.path(destination, item);
        const server = servers.at(account);
        try {
          const file = await server.stat(path);
          if (!file) throw new StorageFailure('missing', `${server.urlOf(path)} does not exist.`);
          const attributes = {
            filename: posix.basename(path),
            path: posix.dirname(path),
            'sftp.remote.host': account.host,
            'sftp.remote.port': String(account.port),
            'sftp.remote.filename': path,
          };
          const fetched = item.with(attributes, await step.write(server.read(file)));
          step.record('FETCH', fetched, server.urlOf(path));
          step.send(fetched, 'success');
          const completion: Completion = { account, path, version: file.version, folder, uuid: item.uuid };
          if (options.completion_strategy !== 'None') step.afterCommit(completion);
        } catch (error) {
          if (!(error instanceof StorageFailure)) throw error;
          const relationship = FAILURES[error.reason] ?? 'comms.failure';
          step.fail(item.with({ 'fetch.failure.reason': relationship }), error.message, relationship);
        }
      },
      settle: (completion: Completion) =>
        complete(completion).catch((error: unknown) => {
          if (!reasonOf(error) || reasonOf(error) === 'unreachable') throw error;
          context.log(`The file was fetched, and stays on the server. ${messageOf(error)}`);
        }),
      close: () => servers.close(),
    };
  },
});
