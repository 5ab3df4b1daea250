import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/**
 * Passes connections on to a local port. `onAnswer` sees each chunk from the server, with the client's latest, and
 * `onRequest` each from the client. Either may return false to cut the line, or 'stall': then nothing more passes on
 * it, and neither end learns that the other has gone.
 */
export async function relay(port, onAnswer, onRequest = () => true) {
  const sockets = new Set();
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const upstream = connect({ port, host: '127.0.0.1', noDelay: true });
    let [isStalled, request] = [false, Buffer.alloc(0)];
    for (const [one, other, judge] of [
      [client, upstream, onRequest],
      [upstream, client, (chunk) => onAnswer(chunk, request)],
    ]) {
      sockets.add(one);
      one.on('error', () => {});
      for (const event of ['end', 'close']) one.on(event, () => isStalled || other.destroySoon());
      one.on('data', (chunk) => {
        if (one === client) request = chunk;
        const verdict = isStalled ? 'stall' : judge(chunk);
        isStalled = verdict === 'stall';
        if (isStalled) one.pause();
        else if (verdict === false) client.destroy();
        else other.write(chunk);
      });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return server.address().port;
}
