import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** Passes connections on to a local port. `onAnswer` sees each chunk from the server, and may return false to cut the line. */
export async function relay(port, onAnswer) {
  const sockets = new Set();
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: '127.0.0.1', noDelay: true });
    for (const [one, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(one);
      one.on('error', () => {}).on('close', () => other.destroySoon());
    }
    client.pipe(upstream);
    upstream.on('data', (chunk) => (onAnswer(chunk) === false ? client.destroy() : client.write(chunk)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return server.address().port;
}
