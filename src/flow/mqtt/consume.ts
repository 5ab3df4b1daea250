// The work of consume_mqtt. Messages that arrive together share a commit, and are acknowledged after it.
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { IPublishPacket, MqttClient } from 'mqtt';
import { Failure, messageOf } from '../../common/failure.ts';
import { withScratch } from '../../connectors/scratch.ts';
import { JsonNumber, type JsonObject } from '../../language/nifi/json/value.ts';
import { Content, joined } from '../content.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import type { ConsumeOptions } from '../processors/mqtt.ts';
import { RecordBuilder } from '../records/builder.ts';
import { type RecordTools, recordTools } from '../records/io.ts';
import { objectsOf } from '../records/objects.ts';
import { connectBroker } from './broker.ts';

const FULL_REST = 100;
const NEVER_EXPIRES = 0xffffffff;
const MOST_WAITING = { count: 10_000, bytes: 16 << 20 };
/** Told this, the client goes on to the next message and leaves the acknowledgement to us. */
const LATER = new Error('It is acknowledged later.');

const acknowledgement = ({ messageId = 0 }: IPublishPacket): Buffer =>
  Buffer.of(0x40, 2, messageId >> 8, messageId & 0xff);
const contentOf = ({ payload }: IPublishPacket): Content => Content.of(Buffer.from(payload));

class Messages {
  constructor(
    private readonly options: ConsumeOptions,
    private readonly tools: RecordTools | undefined,
  ) {}

  async send(packets: IPublishPacket[], step: Step): Promise<void> {
    const { broker_uri, message_demarcator: demarcator } = this.options;
    if (this.tools) return this.sendRecords(packets, this.tools, step);
    if (demarcator === undefined) {
      for (const packet of packets) step.send(this.received(this.itemOf(packet, step), step), 'Message');
      return;
    }
    const content = joined(packets.flatMap((packet) => [Content.of(demarcator), contentOf(packet)]).slice(1));
    step.send(this.received(step.create(undefined, { 'mqtt.broker': broker_uri }, content), step), 'Message');
  }

  private sendRecords(packets: IPublishPacket[], { read, write }: RecordTools, step: Step): Promise<void> {
    const refuse = (some: IPublishPacket[]) => (error: unknown) => {
      if (!(error instanceof Failure)) throw error;
      for (const packet of some) step.fail(this.received(this.itemOf(packet, step), step), error.message);
    };
    return withScratch(async (scratch) => {
      let builder: RecordBuilder | undefined;
      const parsed: IPublishPacket[] = [];
      const parse = async (packet: IPublishPacket): Promise<void> => {
        const records = await read(this.itemOf(packet, step));
        const objects: JsonObject[][] = [];
        for await (const batch of objectsOf(records)) objects.push(batch);
        builder ??= new RecordBuilder(scratch, records.columns);
        for (const record of objects.flat()) builder.add(this.withFacts(record, packet));
        parsed.push(packet);
      };
      for (const packet of packets) await parse(packet).catch(refuse([packet]));
      if (!builder?.count) return;
      const item = step.create(undefined, { 'mqtt.broker': this.options.broker_uri });
      await write(builder.finish(), item, step).then(
        ({ attributes, content }) => step.send(this.received(item.with(attributes, content), step), 'Message'),
        refuse(parsed),
      );
    });
  }

  private withFacts(record: JsonObject, { topic, qos, dup, retain }: IPublishPacket): JsonObject {
    if (!this.options.add_attributes_as_fields) return record;
    return record
      .set('_topic', topic)
      .set('_qos', new JsonNumber(String(qos)))
      .set('_isDuplicate', dup)
      .set('_isRetained', retain);
  }

  private itemOf(packet: IPublishPacket, step: Step): Item {
    const attributes = {
      'mqtt.broker': this.options.broker_uri,
      'mqtt.topic': packet.topic,
      'mqtt.qos': String(packet.qos),
      'mqtt.isDuplicate': String(packet.dup),
      'mqtt.isRetained': String(packet.retain),
    };
    return step.create(undefined, attributes, contentOf(packet));
  }

  private received(item: Item, step: Step): Item {
    step.record('RECEIVE', item, `${this.options.broker_uri}/${item.get('mqtt.topic') ?? this.options.topic_filter}`);
    return item;
  }
}

export async function consumer(options: ConsumeOptions, context: ProcessorContext): Promise<Worker> {
  const { record_reader, record_writer } = options;
  const tools =
    record_reader && record_writer ? await recordTools({ record_reader, record_writer }, context) : undefined;
  const messages = new Messages(options, tools);
  /** A message is acknowledged only on the connection that it came by. */
  const waiting: { packet: IPublishPacket; stream: MqttClient['stream'] }[] = [];
  let [waitingBytes, isTaking, isClosed] = [0, false, false];
  let [client, readOn, arrive]: [MqttClient?, (() => void)?, (() => void)?] = [];

  async function takeAll(): Promise<void> {
    isTaking = true;
    while (waiting.length > 0 && !isClosed) {
      await (context.isFull() ? sleep(FULL_REST) : setImmediate());
      if (context.isFull()) continue;
      const taken = waiting.splice(0);
      const resume = readOn;
      [waitingBytes, readOn] = [0, undefined];
      resume?.();
      try {
        await context.receive((step) =>
          messages.send(
            taken.map(({ packet }) => packet),
            step,
          ),
        );
        const stream = taken.at(-1)?.stream;
        const owed = taken.filter((each) => each.stream === stream && each.packet.qos === 1);
        if (owed.length > 0 && stream?.writable)
          stream.write(Buffer.concat(owed.map(({ packet }) => acknowledgement(packet))));
      } catch (error) {
        // With no acknowledgement, the broker sends them again on the next connection.
        if (!isClosed) context.log(`Messages were not taken: ${messageOf(error)}`);
        for (const { stream } of taken) stream.destroy();
      }
    }
    isTaking = false;
  }

  function prepare(made: MqttClient): void {
    made.on('offline', () => context.log(`${options.broker_uri} is out of reach.`));
    made.handleMessage = (packet, done) => {
      const next = (): void => done(packet.qos === 1 ? LATER : undefined);
      waitingBytes += packet.payload.length;
      if (waiting.push({ packet, stream: made.stream }) < MOST_WAITING.count && waitingBytes < MOST_WAITING.bytes)
        next();
      else readOn = next;
      arrive?.();
      if (!isTaking) void takeAll();
    };
  }

  return {
    async listen() {
      const clean = options.client_id === undefined || (options.clean_session ?? false);
      const expiry = Math.min(Math.ceil((options.session_expiry_interval ?? Infinity) / 1000), NEVER_EXPIRES);
      const arrived = new Promise<void>((resolve) => {
        arrive = resolve;
      });
      const session = {
        clean,
        properties: { sessionExpiryInterval: clean ? 0 : expiry },
        reconnectOnConnackError: true,
      };
      client = await connectBroker(options, context, session, prepare);
      const share = options.group_id ? `$share/${options.group_id}/` : '';
      const filters = options.topic_filter.split(',').map((filter) => share + filter.trim());
      // At quality 2 the client would tell the broker of a message that it holds only in memory.
      const subscribed = client.subscribeAsync(filters, { qos: options.quality_of_service === 0 ? 0 : 1 });
      subscribed.catch((error: unknown) => isClosed || context.log(`${options.topic_filter}: ${messageOf(error)}`));
      // A kept session's messages may come before the answer, and are taken only once the flow has started.
      await Promise.race([subscribed, arrived]);
    },
    async close() {
      isClosed = true;
      await client?.endAsync(!client.connected || readOn !== undefined);
    },
  };
}
