// An HTTP server that takes in bodies. A body is whole before a step sees it, so a slow client holds up nothing.
import { once } from 'node:events';
import { type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { Busboy, type BusboyHeaders } from '@fastify/busboy';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { type Scratch, withScratch } from '../../connectors/scratch.ts';
import type { Content } from '../content.ts';
import type { ProcessorContext, Worker } from '../processor.ts';
import { tlsOf } from '../services/ssl-context.ts';
import { Spool } from '../spool.ts';
import { guardedServer } from './listener-guard.ts';
import type { ListenerOptions } from './listener-options.ts';

const MOST_PARTS = 1000;
const CLOSING_MS = 1000;

/** Answers the request with this status. */
export class Refusal extends Error {
  constructor(readonly status: number) {
    super(STATUS_CODES[status]);
  }
}

/** The body, or one part of a form. */
export interface Part {
  content: Content;
  mimeType: string | undefined;
  /** Of a form's part: `http.multipart.*`. */
  attributes: Record<string, string | undefined>;
  filename?: string;
}

export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  path: string;
  query: string;
  /** Reads the body. Its parts last until the handler returns. */
  parts(): Promise<Part[]>;
}

export function answer(response: ServerResponse, status: number, text = ''): void {
  if (!response.headersSent) response.writeHead(status, { 'content-type': 'text/plain' }).end(text);
}

async function* limited(request: IncomingMessage, most: number): AsyncIterable<Buffer> {
  let size = 0;
  // The socket stays open, to carry the refusal.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > most) throw new Refusal(413);
    yield chunk;
  }
}

async function formParts(body: Content, headers: BusboyHeaders, scratch: Scratch): Promise<Part[]> {
  const found: { spool: Spool; name: string; filename?: string; mimeType: string }[] = [];
  try {
    const form = new Busboy({ headers, isPartAFile: () => true, limits: { parts: MOST_PARTS + 1 } });
    form.on('file', (name, stream, filename, _, mimeType) => {
      const spool = new Spool(scratch);
      found.push({ spool, name, filename, mimeType });
      stream.on('data', (chunk: Buffer) => spool.add(chunk)).on('error', (error) => form.destroy(error));
    });
    await pipeline(body.stream(), form);
  } catch (error) {
    throw codeOf(error) === 'ENOSPC' ? error : new Refusal(400);
  }
  if (found.length === 0 || found.length > MOST_PARTS) throw new Refusal(found.length === 0 ? 400 : 413);
  return found.map(({ spool, name, filename, mimeType }, index) => ({
    content: spool.finish(),
    mimeType,
    filename,
    attributes: {
      'http.multipart.name': name,
      'http.multipart.filename': filename,
      'http.multipart.content.type': mimeType,
      'http.multipart.size': String(spool.size),
      'http.multipart.fragments.sequence.number': String(index + 1),
      'http.multipart.fragments.total.number': String(found.length),
    },
  }));
}

export async function httpListener(
  options: ListenerOptions,
  context: ProcessorContext,
  handle: (exchange: Exchange) => Promise<void>,
): Promise<Worker> {
  const { listening_port: port, hostname, maximum_request_size: most } = options;

  async function partsOf(request: IncomingMessage, scratch: Scratch): Promise<Part[]> {
    if (Number(request.headers['content-length']) > most) throw new Refusal(413);
    if (context.isFull()) throw new Refusal(503);
    const spool = new Spool(scratch);
    for await (const chunk of limited(request, most)) spool.add(chunk);
    const mimeType = request.headers['content-type'];
    if (/^multipart\/form-data/i.test(mimeType ?? ''))
      return formParts(spool.finish(), request.headers as BusboyHeaders, scratch);
    return [{ content: spool.finish(), mimeType, attributes: {} }];
  }

  const tls = await tlsOf(options, context);
  const server: Server = guardedServer(options, tls, context.root, (request, response) => {
    const [, path = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(request.url ?? '') ?? [];
    withScratch((scratch) => handle({ request, response, path, query, parts: () => partsOf(request, scratch) })).catch(
      (error: unknown) => {
        const isOurs = !(error instanceof Refusal) && codeOf(error) !== 'ECONNRESET';
        if (isOurs) context.log(`A request was refused: ${messageOf(error)}`);
        const status = error instanceof Refusal ? error.status : 503;
        // A client that is still sending hears the answer only if its bytes are taken.
        request.resume();
        answer(response, status, `${STATUS_CODES[status]}\n`);
      },
    );
  });

  return {
    async listen() {
      await once(server.listen(port, hostname), 'listening').catch((error: unknown) => {
        const why = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
        throw new Failure(`Cannot listen on ${hostname}:${port}: ${why}.`, 'Choose another "listening_port".');
      });
      context.log(
        `Listening on ${options.certificate || tls ? 'https' : 'http'}://${hostname}:${(server.address() as AddressInfo).port}`,
      );
    },
    async close() {
      if (!server.listening) return;
      const hurry = setTimeout(() => server.closeAllConnections(), CLOSING_MS);
      await once(server.close(), 'close');
      clearTimeout(hurry);
    },
  };
}
