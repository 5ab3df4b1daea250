// COPY … FROM STDIN, one message for each batch.
import type { Duplex } from 'node:stream';
import type { Connection } from 'pg';
import type { RowBatch } from '../types.ts';
import type { PostgresSession } from './session.ts';

/** What `pg` has and its type declarations leave out. */
interface CopyConnection extends Connection {
  endCopyFrom(): void;
  sendCopyFail(reason: string): void;
}

function send(socket: Duplex, bytes: Buffer): Promise<unknown> {
  const header = Buffer.from('d\0\0\0\0');
  header.writeUInt32BE(bytes.length + 4, 1);
  return new Promise((resolve) => {
    socket.cork();
    socket.write(header);
    socket.write(bytes, resolve);
    socket.uncork();
  });
}

/** Gives the number of rows that the server took. */
export function copyIn(session: PostgresSession, statement: string, batches: AsyncIterable<RowBatch>): Promise<number> {
  return session.interruptibly(async () => {
    let count = 0;
    let refused = false;
    let feeding: Promise<{ error: unknown } | undefined> | undefined;

    async function feed(connection: CopyConnection): Promise<{ error: unknown } | undefined> {
      try {
        for await (const { bytes } of session.watch.feeding(batches)) {
          if (refused) return undefined;
          await send(connection.stream, bytes);
        }
        if (!refused) connection.endCopyFrom();
        return undefined;
      } catch (error) {
        if (!refused) connection.sendCopyFail('the source failed');
        return { error };
      }
    }

    try {
      await new Promise<void>((resolve, reject) => {
        session.client.query({
          submit: (connection: Connection) => connection.query(statement),
          handleCopyInResponse(connection: CopyConnection) {
            feeding = feed(connection);
          },
          handleCommandComplete({ text }: { text: string }) {
            count = Number(text.split(' ')[1]);
          },
          handleReadyForQuery: resolve,
          handleError: reject,
        } as never);
      });
      return count;
    } catch (error) {
      refused = true;
      throw (await feeding)?.error ?? error;
    }
  });
}
