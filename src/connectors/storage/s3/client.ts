import { S3Client, S3ServiceException } from '@aws-sdk/client-s3';
import { BadCall, Failure, messageOf } from '../../../common/failure.ts';
import { newProxyAgent, proxyFor } from '../../http/proxy.ts';
import { changedMeanwhile, StorageFailure } from '../storage.ts';
import type { S3Options } from './options.ts';

export function createClient(options: S3Options): S3Client {
  const { access_key_id: accessKeyId, secret_access_key: secretAccessKey, timeout = 30_000 } = options;
  if (!accessKeyId !== !secretAccessKey) {
    throw new BadCall('S3 has only half of its credentials.', 'Give both "access_key_id" and "secret_access_key".');
  }
  const { env } = process;
  const endpoint = options.endpoint || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined;
  if (endpoint && !(/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint))) {
    throw new BadCall(`The S3 endpoint "${endpoint}" is not a URL.`, 'Write it as https://s3.example.com.');
  }
  // The SDK's notice about its own later releases would land in every run's output.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const region = options.region || env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1';
  const service = new URL(endpoint ?? `https://bucket.s3.${encodeURIComponent(region)}.amazonaws.com`);
  const proxy = proxyFor(service);
  const agent = proxy && {
    [service.protocol === 'https:' ? 'httpsAgent' : 'httpAgent']: newProxyAgent(proxy, service),
  };
  return new S3Client({
    endpoint,
    region,
    followRegionRedirects: !endpoint,
    forcePathStyle: options.path_style ?? endpoint !== undefined,
    credentials:
      accessKeyId && secretAccessKey
        ? { accessKeyId, secretAccessKey, sessionToken: options.session_token }
        : undefined,
    // Many compatible services refuse the newer checksums. The signature covers each body's SHA-256 anyway.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    // With this header, Node writes a request's head before the agent has addressed it to the proxy.
    ...(proxy && { expectContinueHeader: false }),
    requestHandler: { connectionTimeout: timeout, socketTimeout: timeout, ...agent },
  });
}

/** @param doing Such as `read`. */
export function explain(error: unknown, doing: string, url: string): Failure {
  if (error instanceof Failure) return error;
  const cannot = `Cannot ${doing} ${url}:`;
  if (error instanceof Error && error.name === 'CredentialsProviderError') {
    const fix = 'Set "access_key_id" and "secret_access_key", or give the AWS SDK credentials of its own.';
    return new StorageFailure('denied', `${cannot} there are no credentials.`, fix);
  }
  if (!(error instanceof S3ServiceException)) {
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error).split('\n')[0];
    return new StorageFailure('unreachable', `${cannot} ${cause}.`, 'Check the endpoint and the network.');
  }
  const status = error.$metadata.httpStatusCode;
  const answer = { status, code: error.name };
  if (status === 412 || error.name === 'ConditionalRequestConflict') return changedMeanwhile(url);
  if (error.name === 'NoSuchBucket') {
    return new StorageFailure('refused', `${cannot} there is no such bucket.`, 'Check its name, or create it.', answer);
  }
  if (status === 404) return new StorageFailure('missing', `${cannot} it does not exist.`, undefined, answer);
  // The answer to a HEAD request has no body to give a name or a message.
  const said = error.name.startsWith('Unknown') ? `status ${status}` : `${error.name} (${error.message})`;
  const problem = `${cannot} the service answered ${said}.`;
  return status === 401 || status === 403
    ? new StorageFailure('denied', problem, 'Check the credentials, the region and what the bucket allows.', answer)
    : new StorageFailure('refused', problem, undefined, answer);
}
