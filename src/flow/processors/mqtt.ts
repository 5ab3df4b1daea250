import { setTimeout as sleep } from 'node:timers/promises';
import type { IPublishPacket, MqttClient } from 'mqtt';
import * as z from 'zod';
import { Failure, messageOf } from '../../common/failure.ts';
import { flag, text } from '../../definition/fields.ts';
import { Content } from '../content.ts';
import { expression } from '../expressions.ts';
import { whole } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { brokerOptions, connectBroker } from '../remote/mqtt.ts';

const FULL_REST = 100;
const NEVER_EXPIRES = 0xffffffff;
const quality = whole.pipe(z.literal([0, 1, 2])).prefault(1);

export const consumeMqtt = defineProcessor({
  kind: 'consume_mqtt',
  nifi: ['ConsumeMQTT'],
  summary: 'Makes an item of each MQTT message, and acknowledges it once the item is on disk.',
  example: { broker_uri: 'tcp://broker:1883', client_id: 'intake', topic_filter: 'sensors/#' },
  options: brokerOptions.extend({
    topic_filter: text.meta({ description: 'The topics, with + and # as wildcards.' }),
    group_id: text.optional().meta({ description: 'Consumers of one group share the messages.' }),
    quality_of_service: quality.meta({ description: '0 is at most once. 1 and 2 are at least once.' }),
    clean_session: flag
      .optional()
      .meta({ description: 'Whether messages are missed while it is away. Default: only with no `client_id`.' }),
  }),
  input: 'listener',
  relationships: ['Message'],
  optionalRoutes: ['parse.failure'],
  create(options, context) {
    let client: MqttClient | undefined;
    let isClosed = false;
    let arrive = (): void => undefined;
    const arrived = new Promise<void>((resolve) => {
      arrive = resolve;
    });
    async function take({ topic, payload, qos, dup, retain }: IPublishPacket): Promise<void> {
      arrive();
      while (context.isFull() && !isClosed) await sleep(FULL_REST);
      const attributes = {
        'mqtt.broker': options.broker_uri,
        'mqtt.topic': topic,
        'mqtt.qos': String(qos),
        'mqtt.isDuplicate': String(dup),
        'mqtt.isRetained': String(retain),
      };
      await context.receive((step) => {
        const item = step.create(undefined, attributes, Content.of(Buffer.from(payload)));
        step.record('RECEIVE', item, `${options.broker_uri}/${topic}`);
        step.send(item, 'Message');
      });
    }
    return {
      async listen() {
        const clean = options.client_id === undefined || (options.clean_session ?? false);
        const properties = { sessionExpiryInterval: clean ? 0 : NEVER_EXPIRES };
        client = await connectBroker(options, { clean, properties, reconnectOnConnackError: true }, (made) => {
          made.on('offline', () => context.log(`${options.broker_uri} is out of reach.`));
          made.handleMessage = (packet, acknowledge) =>
            void take(packet).then(
              () => acknowledge(),
              (error: unknown) => {
                // With no acknowledgement, the broker sends it again on the next connection.
                if (!isClosed) context.log(`A message was not taken: ${messageOf(error)}`);
                made.stream.destroy();
              },
            );
        });
        const filter = options.group_id ? `$share/${options.group_id}/${options.topic_filter}` : options.topic_filter;
        // At quality 2 the client would tell the broker of a message that it holds only in memory.
        const subscribed = client.subscribeAsync(filter, { qos: options.quality_of_service === 0 ? 0 : 1 });
        subscribed.catch((error: unknown) => isClosed || context.log(`${filter}: ${messageOf(error)}`));
        // A kept session's messages come before the answer, and are taken only once the flow has started.
        await Promise.race([subscribed, arrived]);
      },
      async close() {
        isClosed = true;
        await client?.endAsync(!client.connected);
      },
    };
  },
});

export const publishMqtt = defineProcessor({
  kind: 'publish_mqtt',
  nifi: ['PublishMQTT'],
  summary: "Publishes an item's content as an MQTT message.",
  example: { broker_uri: 'tcp://broker:1883', topic: 'orders/${region}' },
  options: brokerOptions.extend({
    topic: expression.meta({ description: 'The topic, with no wildcard.' }),
    quality_of_service: quality.meta({ description: "With 1 or 2, success waits for the broker's answer." }),
    retain_message: flag.default(false).meta({ description: 'Whether the broker keeps it for later subscribers.' }),
  }),
  relationships: ['success', 'failure'],
  effects: true,
  isSerial: true,
  create(options) {
    let client: MqttClient | undefined;
    return {
      async each(item, step) {
        const topic = options.topic.evaluate(item);
        if (!/^[^#+\0]+$/.test(topic)) throw new Failure(`"${topic}" is not a topic.`, 'Give one with no + or #.');
        if (!client?.connected) {
          client?.end(true);
          client = await connectBroker(options, { reconnectPeriod: 0 });
        }
        const open = client;
        await new Promise<void>((resolve, reject) => {
          const lost = () => reject(new Failure(`${options.broker_uri} closed the connection.`));
          open.once('close', lost);
          open.publish(
            topic,
            item.content.bytes(),
            { qos: options.quality_of_service, retain: options.retain_message },
            (error) => {
              open.off('close', lost);
              if (error) reject(error);
              else resolve();
            },
          );
        });
        step.record('SEND', item, `${options.broker_uri}/${topic}`);
        step.send(item, 'success');
      },
      close: async () => void (await client?.endAsync(!client.connected)),
    };
  },
});
