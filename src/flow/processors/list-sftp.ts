import { posix } from 'node:path';
import * as z from 'zod';
import { listingStrategy } from '../remote/arrivals.ts';
import { defineSftpProcessor, SftpServers, sftpFields } from '../remote/sftp.ts';
import { serverFileAttributes, sftpArrivals, sftpListingFields } from '../remote/sftp-listing.ts';

const BATCH_SIZE = 1000;

export const listSftp = defineSftpProcessor({
  kind: 'list_sftp',
  nifi: ['ListSFTP'],
  summary:
    'Gives an empty item for each file on an SFTP server that is new or has changed, once it has stopped growing.',
  options: z.strictObject({ ...sftpFields, ...sftpListingFields, listing_strategy: listingStrategy }),
  example: { hostname: 'files.example.com', username: 'etl', private_key_path: 'keys/etl', remote_path: 'outbox' },
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  async create(options, context) {
    const servers = await SftpServers.open(options, context);
    const { server, arrivals } = sftpArrivals(options, servers, options.listing_strategy !== 'none');
    return {
      poll: (step) =>
        arrivals.poll(step, Math.min(BATCH_SIZE, context.room()), (files) => {
          for (const file of files) {
            const place = { path: posix.dirname(file.path), 'sftp.listing.user': server.login.user };
            step.send(step.create(undefined, { ...serverFileAttributes(file, server), ...place }), 'success');
          }
        }),
      close: () => servers.close(),
    };
  },
});
