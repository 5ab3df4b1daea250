import * as z from 'zod';
import { duration, flag, text } from '../../../definition/fields.ts';

export const s3Options = z.object({
  endpoint: text.optional().meta({ description: 'The URL of an S3-compatible service. The default is Amazon S3.' }),
  region: text.optional().meta({ description: 'By default the one in AWS_REGION, or else us-east-1.' }),
  access_key_id: text
    .optional()
    .meta({ description: "Without it, the AWS SDK's own credentials are used: environment, profile or role." }),
  secret_access_key: text.optional().meta({ description: 'The secret of access_key_id.' }),
  session_token: text.optional().meta({ description: 'For temporary credentials.' }),
  path_style: flag
    .optional()
    .meta({ description: 'Whether the bucket goes in the path, not the host name. Default true with an endpoint.' }),
  timeout: duration.optional().meta({ description: 'How long the service may stay silent. Default 30s.' }),
});

export type S3Options = z.output<typeof s3Options>;
