// The work of remote_input_port and remote_output_port. Each side confirms a CRC-32 of the bytes that it saw.
import { Readable } from 'node:stream';
import { text as textOf } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { Failure, messageOf } from '../../common/failure.ts';
import { headOf, packetsIn } from '../archives/flowfile-stream.ts';
import { chunksOf } from '../content.ts';
import { transportOf } from '../http/transport.ts';
import type { Item } from '../item.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import type { RemotePortOptions } from '../processors/remote-ports.ts';
import { batchHeaders, CODES, SiteToSite } from './client.ts';

const REST = 10_000;
const MOST_RECEIVED = { count: 1000, bytes: 64 << 20 };

async function* summed(chunks: AsyncIterable<Buffer>, sum: { crc: number }): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    // zlib answers 0 for an empty buffer, whatever came before.
    if (chunk.length > 0) sum.crc = crc32(chunk, sum.crc);
    yield chunk;
  }
}

export async function sender(options: RemotePortOptions, context: ProcessorContext): Promise<Worker> {
  const client = new SiteToSite(options, 'input', await transportOf(options, context), context);
  let turn = 0;
  let lastComplaint = '';

  async function transfer(url: string, items: Item[]): Promise<void> {
    const parts = items.flatMap((item) => [headOf(item, 'site-to-site'), item.content]);
    const sum = { crc: 0 };
    const reply = await client.call('POST', `${url}/flow-files`, [202], {
      headers: { 'content-type': 'application/octet-stream', accept: 'text/plain' },
      body: {
        size: parts.reduce((size, part) => size + part.size, 0),
        open: () => Readable.from(summed(chunksOf(parts), sum)),
      },
    });
    const isWhole = (await textOf(reply.body)).trim() === String(sum.crc);
    const code = await client.end(url, isWhole ? CODES.confirm : CODES.badChecksum);
    if (!isWhole) throw new Failure(`${url} received other bytes than were sent, so the transfer was cancelled.`);
    if (code !== CODES.finished && code !== CODES.finishedButFull)
      throw new Failure(`${url} did not keep the items (code ${code}).`);
  }

  /** Tries the nodes in turn, and gives the one that took the items. */
  async function send(items: Item[]): Promise<string> {
    const ports = await client.ports();
    for (let left = ports.length - 1; ; left--) {
      const port = ports[turn++ % ports.length] as string;
      try {
        await client.within(port, {}, (url) => transfer(url, items));
        return port;
      } catch (error) {
        if (left === 0) throw error;
      }
    }
  }

  return {
    async batch(items, step) {
      try {
        const port = await send(items);
        lastComplaint = '';
        for (const item of items) {
          step.record('SEND', item, port);
          step.send(item, 'success');
        }
      } catch (error) {
        // No item is at fault, so they wait for NiFi, if the run can wait.
        if (!context.isWatching || !(error instanceof Failure)) throw error;
        if (error.message !== lastComplaint) context.log(`Items wait. ${error.message}`);
        lastComplaint = error.message;
        for (const item of items) step.putBack(item, REST);
      }
    },
  };
}

export async function receiver(options: RemotePortOptions, context: ProcessorContext): Promise<Worker> {
  const client = new SiteToSite(options, 'output', await transportOf(options, context), context);
  let turn = 0;

  /** Tells whether the node had any. */
  async function receive(port: string, step: Step): Promise<boolean> {
    const headers = batchHeaders(Math.min(MOST_RECEIVED.count, context.room()), MOST_RECEIVED.bytes);
    const sum = { crc: 0 };
    const [url, stream] = await client.within(port, headers, async (opened) => {
      const call = { headers: { ...headers, accept: '*/*' }, mostBytes: Infinity };
      const reply = await client.call('GET', `${opened}/flow-files`, [200, 202], call);
      const content = await step.write(summed(reply.body, sum));
      return [opened, reply.status === 202 && content.size > 0 ? content : undefined] as const;
    });
    if (!stream) return false;
    const { hostname, host } = new URL(port);
    const facts = { 's2s.host': hostname, 's2s.address': host, 's2s.port.id': port.split('/').at(-1) };
    const packets = [...packetsIn(stream, 'site-to-site', `What ${host} sent`)];
    for (const { attributes, content } of packets) {
      const item = step.create(undefined, { ...attributes, ...facts, uuid: undefined }, content);
      step.record('RECEIVE', item, port);
      step.send(item, 'success');
    }
    step.afterCommit([url, sum.crc]);
    return true;
  }

  return {
    async poll(step) {
      const ports = await client.ports();
      const faults: Failure[] = [];
      for (const _ of ports) {
        try {
          if (await receive(ports[turn++ % ports.length] as string, step)) return step.again(0);
        } catch (error) {
          if (!(error instanceof Failure)) throw error;
          faults.push(error);
        }
      }
      if (faults[0]) throw faults[0];
    },
    async settle([url, checksum]: [string, number]) {
      // A transaction that is not confirmed expires, and NiFi then offers its items again.
      const code = await client.end(url, CODES.confirm, checksum).catch(messageOf);
      if (code !== CODES.confirm) context.log(`NiFi did not let go of some items, and may send them again: ${code}`);
    },
  };
}
