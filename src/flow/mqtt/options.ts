// The options that consume_mqtt and publish_mqtt share.
import * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { choice, period, whole } from '../fields.ts';
import type { OptionChecker } from '../processor.ts';
import { recordOptions, recordServices } from '../records/records.ts';
import { tlsFields, tlsServices } from '../services/ssl-context.ts';

const seconds = z.union([whole, period.transform((milliseconds) => Math.ceil(milliseconds / 1000))]);
export const quality = whole.pipe(z.literal([0, 1, 2])).prefault(1);

export const brokerOptions = z.strictObject({
  broker_uri: text
    .refine(
      (uris) => uris.split(',').every((uri) => /^(tcp|ssl|mqtts?|wss?):\/\/[^\s@]+$/.test(uri.trim())),
      'Write an address such as tcp://host:1883 or ssl://host:8883.',
    )
    .meta({
      description:
        'The broker, or several to try, apart by commas. With ssl:// or wss://, its certificate is verified.',
    }),
  client_id: text.optional().meta({ description: 'By default a new one at each start.' }),
  username: text.optional().meta({ description: 'The login.' }),
  password: text.optional().meta({ description: 'Its password.' }),
  mqtt_specification_version: choice(['3.1.0', '3.1.1', '5.0'], { 0: '3.1.1', 3: '3.1.0', 4: '3.1.1', 5: '5.0' })
    .prefault('3.1.1')
    .meta({ description: "The protocol's version." }),
  connection_timeout: seconds.prefault(30).meta({ description: 'In seconds, or with a unit.' }),
  keep_alive_interval: seconds.prefault(60).meta({ description: 'In seconds, or with a unit.' }),
  ...tlsFields,
  last_will_topic: text.optional().meta({ description: 'Where the broker says so if this client vanishes.' }),
  last_will_message: text.optional().meta({ description: 'What it says.' }),
  last_will_retain: flag.default(false).meta({ description: 'Whether it keeps that for later subscribers.' }),
  last_will_qos_level: quality.meta({ description: 'At what quality.' }),
  ...recordOptions.partial().shape,
  message_demarcator: text.optional().meta({ description: 'What stands between the messages of one item.' }),
});

export type BrokerOptions = z.output<typeof brokerOptions>;

export const brokerServices = { ...tlsServices, ...recordServices };

export function checkBroker(
  { record_reader, record_writer, message_demarcator }: BrokerOptions,
  checker: OptionChecker,
): void {
  if (!record_reader !== !record_writer)
    checker.error([], 'Records need a reader and a writer.', 'Set both "record_reader" and "record_writer".');
  if (record_reader && message_demarcator)
    checker.error(['message_demarcator'], 'Records need no demarcator.', 'Remove it.');
}
