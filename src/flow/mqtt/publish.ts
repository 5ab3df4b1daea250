// The work of publish_mqtt. Many messages are on their way at once, in order.
import { buffer } from 'node:stream/consumers';
import type { MqttClient } from 'mqtt';
import { Failure, messageOf } from '../../common/failure.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import type { PublishOptions } from '../processors/mqtt.ts';
import { fittedFor, inParts, type RecordTools, recordTools } from '../records/io.ts';
import { connectBroker } from './broker.ts';

/** Mosquitto, for one, drops a client that has more than 20 unanswered at quality 2. */
const MOST_UNANSWERED = 20;

type Publish = (payload: Buffer) => Promise<void>;

async function eachMessage(item: Item, demarcator: string | undefined, publish: Publish): Promise<void> {
  const bytes = item.content.bytes();
  if (!demarcator) return publish(bytes);
  for (let start = 0, end = 0; start < bytes.length; start = end + Buffer.byteLength(demarcator)) {
    end = bytes.indexOf(demarcator, start);
    if (end < 0) end = bytes.length;
    if (end > start) await publish(bytes.subarray(start, end));
  }
}

async function eachRecord(
  item: Item,
  { read, writer }: RecordTools,
  signal: AbortSignal,
  publish: Publish,
): Promise<void> {
  await inParts(fittedFor(writer, await read(item), item), 1, signal, async (one) =>
    publish(await buffer(writer.encode(one))),
  );
}

export async function publisher(options: PublishOptions, context: ProcessorContext): Promise<Worker> {
  const { record_reader, record_writer, quality_of_service: qos, retain_message: retain } = options;
  const tools =
    record_reader && record_writer ? await recordTools({ record_reader, record_writer }, context) : undefined;
  let client: MqttClient | undefined;
  let window = MOST_UNANSWERED;

  async function publishAll(items: Item[], open: MqttClient): Promise<Map<Item, string>> {
    const faults = new Map<Item, string>();
    const unanswered: Promise<unknown>[] = [];
    const ends = new Set<(error: Error) => void>();
    const lost = new Failure(`${options.broker_uri} closed the connection.`);
    const loseAll = (): void => ends.forEach((end) => void end(lost));
    open.once('close', loseAll);
    for (const item of items) {
      const failed = (error: unknown) => faults.set(item, messageOf(error));
      try {
        const topic = options.topic.evaluate(item);
        if (!/^[^#+\0]+$/.test(topic)) throw new Failure(`"${topic}" is not a topic.`, 'Give one with no + or #.');
        const publish: Publish = async (payload) => {
          if (unanswered.length >= window) await unanswered.shift();
          if (!open.connected) throw lost;
          const answered = new Promise<void>((resolve, reject) => {
            const end = (error?: Error): void => {
              ends.delete(end);
              if (error) reject(error);
              else resolve();
            };
            ends.add(end);
            open.publish(topic, payload, { qos, retain }, end);
          });
          unanswered.push(answered.catch(failed));
        };
        await (tools
          ? eachRecord(item, tools, context.signal, publish)
          : eachMessage(item, options.message_demarcator, publish));
      } catch (error) {
        failed(error);
      }
    }
    await Promise.all(unanswered);
    open.off('close', loseAll);
    return faults;
  }

  return {
    async batch(items: Item[], step: Step) {
      if (!client?.connected) {
        client?.end(true);
        client = await connectBroker(options, context, { reconnectPeriod: 0 }, (made) =>
          made.on('connect', ({ properties }) => {
            window = Math.min(MOST_UNANSWERED, properties?.receiveMaximum ?? Infinity);
          }),
        );
      }
      const faults = await publishAll(items, client);
      context.signal.throwIfAborted();
      for (const item of items) {
        const fault = faults.get(item);
        if (fault !== undefined) step.fail(item, fault);
        else {
          step.record('SEND', item, `${options.broker_uri}/${options.topic.evaluate(item)}`);
          step.send(item, 'success');
        }
      }
    },
    close: async () => void (await client?.endAsync(!client.connected)),
  };
}
