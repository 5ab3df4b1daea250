// The connection that consume_mqtt and publish_mqtt share.
import type { IClientOptions, MqttClient } from 'mqtt';
import * as z from 'zod';
import { Failure, messageOf } from '../../common/failure.ts';
import { text } from '../../definition/fields.ts';
import { choice, whole } from '../fields.ts';

export const brokerOptions = z.strictObject({
  broker_uri: text
    .refine(
      (uri) => /^(tcp|ssl|mqtts?|wss?):\/\/[^\s,@]+$/.test(uri),
      'Write one address, such as tcp://host:1883 or ssl://host:8883.',
    )
    .meta({ description: 'The broker. With ssl:// or wss://, its certificate is verified.' }),
  client_id: text.optional().meta({ description: 'By default a new one at each start.' }),
  username: text.optional().meta({ description: 'The login.' }),
  password: text.optional().meta({ description: 'Its password.' }),
  mqtt_specification_version: choice(['3.1.1', '5.0'], { 0: '3.1.1', 4: '3.1.1', 5: '5.0' })
    .prefault('3.1.1')
    .meta({ description: "The protocol's version." }),
  connection_timeout: whole.prefault(30).meta({ description: 'In seconds.' }),
  keep_alive_interval: whole.prefault(60).meta({ description: 'In seconds.' }),
});

/** `prepare` sees the client before any message can arrive. */
export async function connectBroker(
  options: z.output<typeof brokerOptions>,
  more: IClientOptions,
  prepare?: (client: MqttClient) => void,
): Promise<MqttClient> {
  const { connect } = await import('mqtt');
  const client = connect(options.broker_uri.replace(/^tcp:/, 'mqtt:').replace(/^ssl:/, 'mqtts:'), {
    clientId: options.client_id,
    username: options.username,
    password: options.password,
    protocolVersion: options.mqtt_specification_version === '5.0' ? 5 : 4,
    connectTimeout: options.connection_timeout * 1000,
    keepalive: options.keep_alive_interval,
    ...more,
  });
  prepare?.(client);
  try {
    await new Promise((resolve, reject) => {
      client.once('connect', resolve).on('error', reject);
      client.once('close', () => reject(new Error('It closed the connection')));
    });
    return client;
  } catch (error) {
    client.end(true);
    throw new Failure(`${options.broker_uri}: ${messageOf(error)}.`, 'Check the address and the login.');
  }
}
