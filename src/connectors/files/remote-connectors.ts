import * as z from 'zod';
import { defineConnector } from '../database.ts';
import { S3_EXAMPLE, SFTP_EXAMPLE } from '../storage/address.ts';
import { s3Options } from '../storage/s3/options.ts';
import { s3Place } from '../storage/s3/place.ts';
import { sftpOptions, sftpPlace } from '../storage/sftp/options.ts';
import { fileOptions } from './options.ts';

export const s3Connector = defineConnector({
  name: 's3',
  summary: 'Files in Amazon S3 or a compatible service, as tables: a folder, one file or a pattern.',
  schemes: ['s3'],
  capabilities: ['tables', 's3'],
  options: z.lazy(() => fileOptions.extend(s3Options.shape)),
  optionsInUrl: true,
  example: S3_EXAMPLE,
  async open(opening) {
    const { Bucket } = await import('../storage/s3/bucket.ts');
    const { createClient } = await import('../storage/s3/client.ts');
    const { options, bucket, path } = s3Place(opening.settings, opening.options);
    const storage = new Bucket(createClient(options), bucket, opening.context.signal);
    return (await import('./remote.ts')).openRemoteFiles(opening, storage, path);
  },
});

export const sftpConnector = defineConnector({
  name: 'sftp',
  summary: 'Files on an SFTP server, as tables: a folder, one file or a pattern.',
  schemes: ['sftp'],
  capabilities: ['tables', 'sftp'],
  options: z.lazy(() => fileOptions.extend(sftpOptions.shape)),
  optionsInUrl: true,
  example: SFTP_EXAMPLE,
  async open(opening) {
    const { SftpServer } = await import('../storage/sftp/server.ts');
    const { login, path } = sftpPlace(opening.settings, opening.options);
    return (await import('./remote.ts')).openRemoteFiles(opening, new SftpServer(login, opening.context), path);
  },
});
