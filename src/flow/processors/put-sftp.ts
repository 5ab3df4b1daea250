import { posix } from 'node:path';
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import type { SftpServer } from '../../connectors/storage/sftp/server.ts';
import { inFolder, reasonOf } from '../../connectors/storage/storage.ts';
import { flag } from '../../definition/fields.ts';
import { expression, expressionOf } from '../expressions.ts';
import { choice, whole } from '../fields.ts';
import { parseFileTime, parsePermissions } from '../files/file-attributes.ts';
import { fileNameOf } from '../files/paths.ts';
import type { Item } from '../item.ts';
import type { Step } from '../processor.ts';
import { defineSftpProcessor, SftpServers, sftpFields } from '../remote/sftp.ts';

const MOST_RENAMES = 99;

const schema = z.strictObject({
  ...sftpFields,
  remote_path: expression
    .prefault('.')
    .meta({ description: 'The folder. The file is named by the "filename" attribute.' }),
  create_directory: flag.prefault(false).meta({ description: 'If false, a missing folder is a failure.' }),
  conflict_resolution: choice(['NONE', 'REPLACE', 'IGNORE', 'RENAME', 'REJECT', 'FAIL'])
    .prefault('FAIL')
    .meta({ description: 'What to do when the file exists. NONE replaces it too. RENAME tries 1.name to 99.name.' }),
  'reject_zero-byte_files': flag.prefault(true).meta({ description: 'Sends empty items to reject.' }),
  dot_rename: flag
    .optional()
    .meta({ description: 'Accepted, and not needed: a file always has another name until it is whole.' }),
  temporary_filename: expression.optional().meta({ description: 'That name. By default a hidden one.' }),
  batch_size: whole.optional().meta({ description: 'Accepted, and not needed: the connection stays open.' }),
  permissions: expressionOf(parsePermissions).optional().meta({ description: 'As rw-r----- or 640.' }),
  last_modified_time: expressionOf(parseFileTime).optional().meta({ description: 'As 2025-06-01T09:30:00+0200.' }),
});

type Options = z.output<typeof schema>;

/** Noted once the draft is whole. If the draft is gone after a crash, it was published, wherever the file is now. */
interface Begun {
  draft: string;
  path: string;
}

const replaces = ({ conflict_resolution: way }: Options): boolean => way === 'NONE' || way === 'REPLACE';

/** Undefined when no name is free. */
async function freePath(
  server: SftpServer,
  folder: string,
  name: string,
  options: Options,
): Promise<string | undefined> {
  for (let number = 0; number <= (options.conflict_resolution === 'RENAME' ? MOST_RENAMES : 0); number++) {
    const path = inFolder(folder, number === 0 ? name : `${number}.${name}`);
    if (replaces(options) || !(await server.stat(path))) return path;
  }
  return undefined;
}

async function stage(server: SftpServer, path: string, item: Item, options: Options): Promise<Begun> {
  const name = fileNameOf(
    item.with({ filename: options.temporary_filename?.evaluate(item) || `.millrace-${item.uuid}.part` }),
  );
  if (name === posix.basename(path))
    throw new Failure(`The temporary name "${name}" is the file's own.`, 'Change "temporary_filename".');
  if (options.create_directory) await server.makeFolder(posix.dirname(path));
  const time = options.last_modified_time?.(item);
  await server.stage(path, item.content.stream(), {
    name,
    mode: options.permissions?.(item),
    atime: time,
    mtime: time,
  });
  return { draft: inFolder(posix.dirname(path), name), path };
}

/** Gives the path that was written, or undefined if another file is in the way. */
async function put(
  server: SftpServer,
  folder: string,
  item: Item,
  step: Step,
  options: Options,
): Promise<string | undefined> {
  for (let begun = step.state.get<Begun>(item.uuid); ; begun = undefined) {
    if (begun && !(await server.stat(begun.draft))) return begun.path;
    if (!begun) {
      const path = await freePath(server, folder, fileNameOf(item), options);
      if (path === undefined) return undefined;
      begun = await stage(server, path, item, options);
      step.checkpoint(item.uuid, begun);
    }
    try {
      await server.publish(begun.draft, begun.path, replaces(options) ? undefined : null);
      return begun.path;
    } catch (error) {
      // With no answer, the note stays for the next attempt to find out what happened.
      if (!reasonOf(error) || reasonOf(error) === 'unreachable') throw error;
      step.checkpoint(item.uuid, undefined);
      await server.remove(begun.draft);
      if (reasonOf(error) !== 'conflict') throw error;
    }
  }
}

export const putSftp = defineSftpProcessor({
  kind: 'put_sftp',
  nifi: ['PutSFTP'],
  summary: 'Writes each item as a file on an SFTP server, which appears whole and exactly once, even after a crash.',
  options: schema,
  example: { hostname: 'files.example.com', username: 'etl', private_key_path: 'keys/etl', remote_path: 'inbox' },
  relationships: ['success', 'reject', 'failure'],
  failures: ['failure', 'reject'],
  effects: true,
  async create(options, context) {
    const servers = await SftpServers.open(options, context);
    return {
      async each(item, step) {
        if (item.size === 0 && options['reject_zero-byte_files']) {
          return step.fail(item, 'It is empty. To send such files, set "reject_zero-byte_files: false".', 'reject');
        }
        const [server, folder] = [servers.at(servers.accountOf(item)), servers.path(options.remote_path, item)];
        const path = await put(server, folder, item, step, options);
        step.state.delete(item.uuid);
        if (path !== undefined) {
          step.record('SEND', item, server.urlOf(path));
          return step.send(item.with({ filename: posix.basename(path) }), 'success');
        }
        const way = options.conflict_resolution;
        if (way === 'IGNORE') return step.send(item, 'success');
        const message = `${server.urlOf(inFolder(folder, fileNameOf(item)))} exists already. See "conflict_resolution".`;
        return step.fail(item, message, way === 'FAIL' ? 'failure' : 'reject');
      },
      close: () => servers.close(),
    };
  },
});
