// What the S3 processors share: how they name a bucket and its credentials.
import type * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { s3Connector } from '../../connectors/files/remote-connectors.ts';
import { optionsOf } from '../../connectors/options.ts';
import type { Bucket } from '../../connectors/storage/s3/bucket.ts';
import type { S3Options } from '../../connectors/storage/s3/options.ts';
import { s3Place } from '../../connectors/storage/s3/place.ts';
import { inFolder } from '../../connectors/storage/storage.ts';
import { withUrlOptions } from '../../connectors/url-options.ts';
import { flag, text } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { period } from '../fields.ts';
import type { Item } from '../item.ts';
import type { Processor, ProcessorContext, Role } from '../processor.ts';

export type AwsCredentials = Pick<S3Options, 'access_key_id' | 'secret_access_key' | 'session_token'>;
export const awsCredentials: Role<AwsCredentials> = { name: 'AWS credentials' };

export const credentialFields = {
  access_key_id: text.optional().meta({ description: "Without it, the AWS SDK's own credentials are used." }),
  secret_access_key: text.optional().meta({ description: 'The secret of access_key_id.' }),
  session_token: text.optional().meta({ description: 'For temporary credentials.' }),
};

export const s3Fields = {
  connection: text.optional().meta({ description: 'An s3:// connection. It gives whatever is not set here.' }),
  bucket: expression.optional().meta({ description: "The bucket's name." }),
  region: text.optional().meta({ description: 'By default the one in AWS_REGION, or else us-east-1.' }),
  endpoint_override_url: text.optional().meta({ description: 'The URL of an S3-compatible service.' }),
  use_path_style_access: flag.optional().meta({ description: 'Default true with an endpoint of your own.' }),
  aws_credentials_provider_service: text.optional().meta({ description: 'A service that gives the credentials.' }),
  ...credentialFields,
  communications_timeout: period.optional().meta({ description: 'How long S3 may stay silent. Default 30 sec.' }),
};

type Given = z.output<z.ZodObject<typeof s3Fields>>;

export function defineS3Processor<Options extends Given>(processor: Processor<Options>): Processor<Options> {
  return {
    ...processor,
    services: { aws_credentials_provider_service: awsCredentials },
    connections: { connection: 's3' },
    check({ bucket, connection }, checker) {
      if (!bucket && !connection) checker.error([], 'No bucket is named.', 'Set "bucket", or "connection".');
    },
  };
}

export interface Buckets {
  of(item?: Item): Bucket;
  /** The folder in the connection's URL, with its slash. Listings and new objects are inside it. */
  folder: string;
  close(): void;
}

export async function openBuckets(given: Given, context: ProcessorContext): Promise<Buckets> {
  const settings = given.connection ? withUrlOptions(context.connection(given.connection)) : undefined;
  const place = settings && s3Place(settings, optionsOf(settings, s3Connector.options));
  const { aws_credentials_provider_service: service, access_key_id, secret_access_key, session_token } = given;
  const own: S3Options = {
    ...(service ? await context.service(awsCredentials, service) : { access_key_id, secret_access_key, session_token }),
    endpoint: given.endpoint_override_url,
    region: given.region,
    path_style: given.use_path_style_access,
    timeout: given.communications_timeout,
  };
  const { Bucket } = await import('../../connectors/storage/s3/bucket.ts');
  const { createClient } = await import('../../connectors/storage/s3/client.ts');
  const client = createClient({ ...place?.options, ...stated(own) });
  return {
    folder: inFolder(place?.path ?? '', ''),
    of(item) {
      const name = given.bucket?.evaluate(item) ?? place?.bucket ?? '';
      if (/^[\w.:/-]+$/.test(name)) return new Bucket(client, name, context.signal);
      throw new Failure(`"${name}" is not the name of a bucket.`, 'Check "bucket".');
    },
    close: () => client.destroy(),
  };
}

/** Without the options that are unset or empty, as a parameter with no value leaves them. */
export function stated<Options extends object>(options: Options): Partial<Options> {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => (value ?? '') !== '')) as Partial<Options>;
}

export const objectKey = expression.prefault('${filename}');

export function keyOf(key: z.output<typeof objectKey>, item: Item): string {
  const value = key.evaluate(item);
  // Some services and proxies resolve these, which would lead to another folder or bucket.
  if (value !== '' && !/(^|\/)\.\.(\/|$)/.test(value)) return value;
  throw new Failure(`"${value}" cannot be the key of an object.`, 'It must not be empty, or have ".." as a folder.');
}

export const unquoted = (etag: string | undefined): string | undefined => etag?.replaceAll('"', '');
