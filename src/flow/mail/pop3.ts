// The few commands of POP3 (RFC 1939) that taking mail needs, on bytes, so that a message arrives exactly.
import { connect, isIP } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { Access, MailboxOptions, Session } from './mailbox.ts';

const [LF, DOT] = [0x0a, 0x2e];
const LONGEST_LINE = 64 * 1024 * 1024;

async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let [begun, size]: [Buffer[], number] = [[], 0];
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      yield Buffer.concat([...begun, chunk.subarray(start, end + 1)]);
      [begun, size, start] = [[], 0, end + 1];
    }
    begun.push(chunk.subarray(start));
    size += chunk.length - start;
    if (size > LONGEST_LINE) throw new Error('A line is over 64 MB.');
  }
}

export async function openPop3(options: MailboxOptions, { port, tls, token, signal }: Access): Promise<Session> {
  const host = options.host_name;
  const socket = options.use_ssl
    ? connectTls({ ...tls, host, port, servername: isIP(host) ? undefined : host })
    : connect({ host, port });
  const abort = () => socket.destroy(new Error('Stopped.'));
  signal.addEventListener('abort', abort);
  socket.on('close', () => signal.removeEventListener('abort', abort));
  socket.setTimeout(options.connection_timeout, () => socket.destroy(new Error('The server did not answer in time.')));
  const lines = linesOf(socket);

  async function line(): Promise<Buffer> {
    const { done, value } = await lines.next();
    if (done) throw new Error('The server closed the connection.');
    return value;
  }
  async function ask(command?: string, expected = '+OK'): Promise<void> {
    if (command && /[\r\n]/.test(command)) throw new Error('The login holds a line break.');
    if (command) socket.write(`${command}\r\n`);
    const answer = (await line()).toString();
    // A refused token is explained in a challenge, which must be answered before the refusal comes.
    if (answer.startsWith('+ ') && expected === '+OK') return ask('*');
    if (!answer.startsWith(expected)) throw new Error(answer.replace(/^-ERR /, '').slice(0, 200));
  }
  async function* body(command: string): AsyncGenerator<Buffer> {
    await ask(command);
    for (let each = await line(); each.length > 3 || !/^\.\r?\n$/.test(each.toString()); each = await line())
      yield each[0] === DOT ? each.subarray(1) : each;
  }

  const numbers = new Map<string, string>();
  try {
    await ask();
    if (token) {
      // RFC 5034 allows the AUTH command 255 bytes, which few tokens fit.
      await ask('AUTH XOAUTH2', '+');
      await ask(Buffer.from(`user=${options.user_name}\x01auth=Bearer ${token}\x01\x01`).toString('base64'));
    } else for (const command of [`USER ${options.user_name}`, `PASS ${options.password}`]) await ask(command);
    for await (const entry of body('UIDL')) {
      const [number = '', id = ''] = entry.toString().trim().split(/\s+/);
      // RFC 1939 lets identical copies of a message share an id.
      let unique = id;
      for (let copy = 2; numbers.has(unique); copy++) unique = `${id} ${copy}`;
      numbers.set(unique, number);
    }
  } catch (error) {
    socket.destroy();
    throw error;
  }
  return {
    ids: async () => [...numbers.keys()],
    read: async (id) => body(`RETR ${numbers.get(id)}`),
    async finish(ids) {
      for (const id of ids) if (numbers.has(id)) await ask(`DELE ${numbers.get(id)}`);
      // Only QUIT makes the server delete.
      await ask('QUIT');
    },
    // With no QUIT, a server that deletes what was retrieved keeps it.
    close: async () => void socket.destroy(),
  };
}
