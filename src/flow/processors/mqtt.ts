import type * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { period } from '../fields.ts';
import { brokerOptions, brokerServices, checkBroker, quality } from '../mqtt/options.ts';
import { defineProcessor } from '../processor.ts';

const consuming = brokerOptions.extend({
  topic_filter: text.meta({ description: 'The topics, apart by commas, with + and # as wildcards.' }),
  group_id: text.optional().meta({ description: 'Consumers of one group share the messages.' }),
  quality_of_service: quality.meta({ description: '0 is at most once. 1 and 2 are at least once.' }),
  clean_session: flag
    .optional()
    .meta({ description: 'Whether messages are missed while it is away. Default: only with no `client_id`.' }),
  session_expiry_interval: period
    .optional()
    .meta({ description: 'In MQTT 5, for how long they are kept. Default: for ever.' }),
  add_attributes_as_fields: flag
    .default(true)
    .meta({ description: 'Whether records get _topic, _qos, _isDuplicate and _isRetained.' }),
});

const publishing = brokerOptions.extend({
  topic: expression.meta({ description: 'The topic, with no wildcard.' }),
  quality_of_service: quality.meta({ description: "With 1 or 2, success waits for the broker's answer." }),
  retain_message: flag.default(false).meta({ description: 'Whether the broker keeps it for later subscribers.' }),
});

export type ConsumeOptions = z.output<typeof consuming>;
export type PublishOptions = z.output<typeof publishing>;

export const consumeMqtt = defineProcessor({
  kind: 'consume_mqtt',
  nifi: ['ConsumeMQTT'],
  summary:
    'Makes an item of each MQTT message, or with records or a demarcator of those that arrive together. It acknowledges them once on disk.',
  example: { broker_uri: 'tcp://broker:1883', client_id: 'intake', topic_filter: 'sensors/#' },
  options: consuming,
  services: brokerServices,
  check: (options, checker) => checkBroker(options, checker),
  input: 'listener',
  relationships: { of: ({ record_reader }) => (record_reader ? ['Message', 'parse.failure'] : ['Message']) },
  failures: ['parse.failure'],
  optionalRoutes: ['parse.failure'],
  create: async (options, context) => (await import('../mqtt/consume.ts')).consumer(options, context),
});

export const publishMqtt = defineProcessor({
  kind: 'publish_mqtt',
  nifi: ['PublishMQTT'],
  summary: "Publishes an item's content as an MQTT message, or each of its records or demarcated parts as one.",
  example: { broker_uri: 'tcp://broker:1883', topic: 'orders/${region}' },
  options: publishing,
  services: brokerServices,
  check: (options, checker) => checkBroker(options, checker),
  relationships: ['success', 'failure'],
  effects: true,
  batchSize: 100,
  isSerial: true,
  create: async (options, context) => (await import('../mqtt/publish.ts')).publisher(options, context),
});
