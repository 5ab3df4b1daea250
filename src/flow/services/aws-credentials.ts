import * as z from 'zod';
import { defineService } from '../processor.ts';
import { awsCredentials, credentialFields } from '../remote/s3.ts';

export const awsCredentialsProvider = defineService({
  kind: 'aws_credentials_provider_controller_service',
  nifi: ['AWSCredentialsProviderControllerService'],
  summary: "Credentials for the S3 processors. With no key, they are the AWS SDK's own: environment, profile or role.",
  options: z.strictObject(credentialFields),
  example: { access_key_id: '{secret:AWS_KEY}', secret_access_key: '{secret:AWS_SECRET}' },
  role: awsCredentials,
  create: (options) => options,
});
