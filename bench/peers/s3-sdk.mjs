// Sends or fetches one file's bytes with the AWS SDK alone: put|get, the file, and the endpoint with its keys as JSON.
import { createWriteStream, readFileSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';

const [action, file, server] = process.argv.slice(2);
const { endpoint, access_key_id: accessKeyId, secret_access_key: secretAccessKey } = JSON.parse(server);
const credentials = { accessKeyId, secretAccessKey };
const client = new S3Client({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true });
const object = { Bucket: 'tests', Key: 'bytes' };
if (action === 'put') await client.send(new PutObjectCommand({ ...object, Body: readFileSync(file) }));
else await pipeline((await client.send(new GetObjectCommand(object))).Body, createWriteStream(file));
client.destroy();
