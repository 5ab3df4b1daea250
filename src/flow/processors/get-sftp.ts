import { posix } from 'node:path';
import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { overlapped, reasonOf } from '../../connectors/storage/storage.ts';
import { flag } from '../../definition/fields.ts';
import { whole } from '../fields.ts';
import type { Step } from '../processor.ts';
import { defineSftpProcessor, SftpServers, sftpFields } from '../remote/sftp.ts';
import { type ListedFile, serverFileAttributes, sftpArrivals, sftpListingFields } from '../remote/sftp-listing.ts';

const FILES_AT_ONCE = 8;

type Taken = [path: string, version: string][];

export const getSftp = defineSftpProcessor({
  kind: 'get_sftp',
  nifi: ['GetSFTP'],
  summary:
    'Takes each file that has stopped growing from an SFTP server, and deletes it there once its copy is on disk.',
  options: z.strictObject({
    ...sftpFields,
    ...sftpListingFields,
    delete_original: flag.prefault(true).meta({ description: 'If false, each version of a file is taken once.' }),
    max_selects: whole.prefault(100).meta({ description: 'The most files in one step.' }),
  }),
  example: { hostname: 'files.example.com', username: 'etl', private_key_path: 'keys/etl', remote_path: 'outbox' },
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  async create(options, context) {
    const servers = await SftpServers.open(options, context);
    const { server, arrivals } = sftpArrivals(options, servers, !options.delete_original);

    /** Gives the file if it was taken. One that cannot be does not hold up the others. */
    async function take(file: ListedFile, step: Step): Promise<ListedFile | undefined> {
      const place = {
        path: `${file.within}/`,
        'absolute.path': `${posix.dirname(file.path)}/`,
        'sftp.remote.source': server.login.host,
      };
      try {
        const content = await step.write(server.read(file));
        const item = step.create(undefined, { ...serverFileAttributes(file, server), ...place }, content);
        step.record('RECEIVE', item, server.urlOf(file.path));
        step.send(item, 'success');
        return file;
      } catch (error) {
        const reason = reasonOf(error);
        if (reason !== 'denied' && reason !== 'missing' && reason !== 'conflict') throw error;
        context.log(`Left for later. ${(error as Failure).problem}`);
        return undefined;
      }
    }

    return {
      poll: (step) =>
        arrivals.poll(step, Math.max(1, Math.min(options.max_selects, context.room())), async (files) => {
          const taken: ListedFile[] = [];
          for await (const file of overlapped(files, FILES_AT_ONCE, (each) => take(each, step)))
            if (file) taken.push(file);
          if (options.delete_original && taken.length > 0)
            step.afterCommit(taken.map(({ path, version }) => [path, version]));
          return taken;
        }),
      async settle(taken: Taken) {
        // A file that has changed since is another one, and stays.
        async function remove([path, version]: Taken[number]): Promise<void> {
          if ((await server.stat(path))?.version === version) await server.remove(path);
        }
        try {
          for await (const _ of overlapped(taken, FILES_AT_ONCE, remove));
        } catch (error) {
          if (reasonOf(error) !== 'denied') throw error;
          throw new Failure(
            (error as Failure).problem,
            'Allow it on the server, or delete the file there and set "delete_original: false".',
          );
        }
      },
      close: () => servers.close(),
    };
  },
});
