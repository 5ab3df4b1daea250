import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { period } from '../fields.ts';
import { transportFields } from '../http/transport-options.ts';
import { defineProcessor } from '../processor.ts';
import { tlsServices } from '../services/ssl-context.ts';

const options = z.strictObject({
  urls: text
    .refine(
      (urls) => urls.split(',').every((url) => /^https?:\/\/\S+$/i.test(url.trim())),
      'Write https://host:port/nifi.',
    )
    .meta({ description: 'The NiFi, or some nodes of its cluster apart by commas.' }),
  port: text.meta({ description: 'The name or id of its public port.' }),
  communications_timeout: period.prefault('30s').meta({ description: 'How long it may stay silent.' }),
  ...transportFields,
});

export type RemotePortOptions = z.output<typeof options>;

const work = () => import('../site-to-site/workers.ts');

export const remoteInputPort = defineProcessor({
  kind: 'remote_input_port',
  nifi: ['RemoteInputPort'],
  summary: 'Sends items, with their attributes, to an input port of a NiFi by site-to-site over HTTP.',
  example: { urls: 'https://nifi.example.com:8443/nifi', port: 'From agents' },
  options,
  services: tlsServices,
  relationships: ['success', 'failure'],
  effects: true,
  batchSize: 1000,
  create: async (given, context) => (await work()).sender(given, context),
});

export const remoteOutputPort = defineProcessor({
  kind: 'remote_output_port',
  nifi: ['RemoteOutputPort'],
  summary:
    'Takes items from an output port of a NiFi by site-to-site over HTTP, which lets go of them once they are on disk.',
  example: { urls: 'https://nifi.example.com:8443/nifi', port: 'To reports' },
  options,
  services: tlsServices,
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  pollEvery: 10_000,
  create: async (given, context) => (await work()).receiver(given, context),
});
