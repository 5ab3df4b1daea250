import type { OutgoingHttpHeaders } from 'node:http';
import type { Exchange } from './route.ts';

const RECHECK = 1000;
const RECHECKS_BETWEEN_BEATS = 15;
/** A reader that is this far behind is dropped. It can connect again. */
const MOST_UNSENT_BYTES = 8 * 1024 * 1024;

export const EVENT_STREAM = 'text/event-stream';

export interface EventStream {
  send(event: string, data: unknown): void;
  end(): void;
  /** Fires when the reader has gone or lost its access, or the server closes. */
  closed: AbortSignal;
}

export function openEventStream({
  request,
  reply,
  gate,
  service,
}: Pick<Exchange, 'request' | 'reply' | 'gate' | 'service'>): EventStream {
  const { raw } = reply;
  const closer = new AbortController();
  const write = (text: string): void => {
    if (raw.writableLength > MOST_UNSENT_BYTES) raw.destroy();
    else if (!raw.writableEnded) raw.write(text);
  };
  const end = (): void => void raw.end();
  const recheck = (): void => {
    if (service.closing.aborted) end();
    else gate.identify(request).then((caller) => caller ?? end(), end);
  };
  let rechecks = 0;
  // A token can also be revoked by another process, or expire.
  const timer = setInterval(() => {
    recheck();
    if (++rechecks % RECHECKS_BETWEEN_BEATS === 0) write(':\n\n');
  }, RECHECK);
  gate.onRevoked.add(recheck);
  raw.on('close', () => {
    clearInterval(timer);
    gate.onRevoked.delete(recheck);
    closer.abort();
  });
  reply.type(EVENT_STREAM).header('x-accel-buffering', 'no').hijack();
  raw.writeHead(200, reply.getHeaders() as OutgoingHttpHeaders).write(':\n\n');
  return {
    send: (event, data) => write(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`),
    end,
    closed: closer.signal,
  };
}
