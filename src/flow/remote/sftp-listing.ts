import { posix } from 'node:path';
import type * as z from 'zod';
import type { ServerFile, SftpServer } from '../../connectors/storage/sftp/server.ts';
import { inFolder } from '../../connectors/storage/storage.ts';
import { flag } from '../../definition/fields.ts';
import { expression, regex } from '../expressions.ts';
import { dataSize, period } from '../fields.ts';
import { fileTime, permissionText } from '../files/file-attributes.ts';
import { Arrivals } from './arrivals.ts';
import type { SftpServers } from './sftp.ts';

export const sftpListingFields = {
  remote_path: expression.prefault('.').meta({ description: 'The folder.' }),
  search_recursively: flag.prefault(false).meta({ description: 'Looks in the folders below it too.' }),
  file_filter_regex: regex.optional().meta({ description: "Must match a file's whole name." }),
  path_filter_regex: regex
    .optional()
    .meta({ description: 'Must match the whole relative folder, when searching recursively.' }),
  ignore_dotted_files: flag
    .prefault(true)
    .meta({ description: 'Leaves out files and folders whose name starts with a dot.' }),
  minimum_file_age: period.prefault('0 sec').meta({ description: "By the server's time of change." }),
  maximum_file_age: period.optional().meta({ description: 'Older files are left out.' }),
  minimum_file_size: dataSize.prefault('0 B').meta({ description: 'Smaller files are left out.' }),
  maximum_file_size: dataSize.optional().meta({ description: 'Larger files are left out.' }),
  settle_time: period
    .prefault('5 sec')
    .meta({ description: 'How long a file must be seen unchanged. Raise it for senders that pause.' }),
};

/** `within` is its folder, relative to the one that is listed. */
export type ListedFile = ServerFile & { within: string };

export function sftpArrivals(
  options: z.output<z.ZodObject<typeof sftpListingFields>>,
  servers: SftpServers,
  tracks: boolean,
): { server: SftpServer; arrivals: Arrivals<ListedFile> } {
  const server = servers.at(servers.accountOf());
  const isShown = (path: string) => !options.ignore_dotted_files || !posix.basename(path).startsWith('.');
  const between = (value: number, least: number, most = Number.POSITIVE_INFINITY) => value >= least && value <= most;
  const isWanted = ({ path, within, size, modified }: ListedFile) =>
    isShown(path) &&
    (options.file_filter_regex?.matches(posix.basename(path)) ?? true) &&
    (!options.search_recursively || (options.path_filter_regex?.matches(within) ?? true)) &&
    between(size, options.minimum_file_size, options.maximum_file_size) &&
    between(Math.max(0, Date.now() - modified), options.minimum_file_age, options.maximum_file_age);

  async function* list(): AsyncGenerator<ListedFile> {
    const folder = servers.path(options.remote_path).replace(/(?<=\/)\.$/, '');
    for await (const file of server.list(folder, options.search_recursively ? isShown : undefined)) {
      const listed = { ...file, within: file.path.slice(inFolder(folder, '').length).replace(/\/?[^/]*$/, '') };
      if (isWanted(listed)) yield listed;
    }
  }
  const keyOf = ({ path }: ListedFile) => server.urlOf(path);
  return { server, arrivals: new Arrivals({ list, tracks, settle: options.settle_time, keyOf }) };
}

export function serverFileAttributes(file: ServerFile, { login }: SftpServer): Record<string, string> {
  return {
    filename: posix.basename(file.path),
    'file.size': String(file.size),
    'file.lastModifiedTime': fileTime(file.modified),
    'file.owner': String(file.owner),
    'file.group': String(file.group),
    'file.permissions': permissionText(file.mode),
    'sftp.remote.host': login.host,
    'sftp.remote.port': String(login.port),
  };
}
