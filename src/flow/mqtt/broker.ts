import type { Socket } from 'node:net';
import { connect, type IClientOptions, type MqttClient } from 'mqtt';
import { Failure, messageOf } from '../../common/failure.ts';
import type { ServiceContext } from '../processor.ts';
import { tlsOf } from '../services/ssl-context.ts';
import type { BrokerOptions } from './options.ts';

const VERSIONS = {
  '3.1.0': { protocolVersion: 3, protocolId: 'MQIsdp' },
  '3.1.1': { protocolVersion: 4 },
  '5.0': { protocolVersion: 5 },
} as const;

/** `prepare` sees the client before any message can arrive. */
export async function connectBroker(
  options: BrokerOptions,
  context: ServiceContext,
  more: IClientOptions,
  prepare?: (client: MqttClient) => void,
): Promise<MqttClient> {
  const {
    last_will_topic: topic,
    last_will_message: payload = '',
    last_will_qos_level: qos,
    last_will_retain: retain,
  } = options;
  const settings: IClientOptions = {
    clientId: options.client_id,
    username: options.username,
    password: options.password,
    connectTimeout: options.connection_timeout * 1000,
    keepalive: options.keep_alive_interval,
    will: topic === undefined ? undefined : { topic, payload, qos, retain },
    ...VERSIONS[options.mqtt_specification_version],
    ...((await tlsOf(options, context)) as IClientOptions),
    ...more,
  };
  let fault: unknown;
  for (const uri of options.broker_uri.split(',')) {
    const client = connect(uri.trim().replace(/^tcp:/, 'mqtt:').replace(/^ssl:/, 'mqtts:'), { ...settings });
    // An acknowledgement is a few bytes, which the system would hold back.
    client.on('connect', () => (client.stream as Partial<Socket>).setNoDelay?.(true));
    prepare?.(client);
    try {
      await new Promise((resolve, reject) => {
        client.once('connect', resolve).on('error', reject);
        client.once('close', () => reject(new Error('It closed the connection')));
      });
      return client;
    } catch (error) {
      client.end(true);
      fault = error;
    }
  }
  const fix = /certificate/.test(messageOf(fault))
    ? 'Check "ssl_context_service".'
    : 'Check the address and the login.';
  throw new Failure(`${options.broker_uri}: ${messageOf(fault).trim()}.`, fix);
}
