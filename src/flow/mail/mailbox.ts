// Takes messages from a mailbox, whichever protocol reaches it.
import * as z from 'zod';
import { Failure, messageOf } from '../../common/failure.ts';
import { flag, text } from '../../definition/fields.ts';
import { period, whole } from '../fields.ts';
import type { ProcessorContext, Worker } from '../processor.ts';

export const mailboxOptions = z.strictObject({
  host_name: text.meta({ description: 'The mail server.' }),
  port: whole.optional().meta({ description: "By default the protocol's own." }),
  user_name: text.meta({ description: 'The login.' }),
  password: text.meta({ description: 'Its password.' }),
  use_ssl: flag
    .default(true)
    .meta({ description: "Whether the connection is TLS, with the server's certificate verified." }),
  fetch_size: whole.pipe(z.number().min(1)).prefault(100).meta({ description: 'The most messages in one step.' }),
  delete_messages: flag.default(false).meta({ description: 'Whether a message is deleted once its copy is on disk.' }),
  connection_timeout: period.prefault('30s').meta({ description: 'How long the server may stay silent.' }),
});
export type MailboxOptions = z.output<typeof mailboxOptions>;

/** One login. An id names the same message in every session. */
export interface Session {
  ids(): Promise<string[]>;
  read(id: string): Promise<AsyncIterable<Buffer>>;
  /** Deletes or marks those that are still there. */
  finish(ids: string[]): Promise<void>;
  close(): Promise<void>;
}

export function mailboxWorker(
  options: MailboxOptions,
  context: ProcessorContext,
  mailbox: { url: string; isChanged: boolean; open(): Promise<Session> },
): Worker {
  async function inSession(work: (session: Session) => Promise<void>): Promise<void> {
    let session: Session | undefined;
    try {
      session = await mailbox.open();
      await work(session);
    } catch (error) {
      // A full disk is the engine's to handle.
      if ((error as NodeJS.ErrnoException).code === 'ENOSPC') throw error;
      const cause = (error as { responseText?: string }).responseText ?? messageOf(error);
      throw new Failure(`${mailbox.url}: ${cause.trim()}`, 'Check the host, the port, "use_ssl" and the login.');
    } finally {
      await session?.close();
    }
  }
  const keyOf = (id: string): string => `${mailbox.url} ${id}`;
  return {
    poll: (step) =>
      inSession(async (session) => {
        const ids = await session.ids();
        const [present, seen] = [new Set(ids.map(keyOf)), step.state.entries()];
        for (const key of seen.keys()) if (!present.has(key)) step.state.delete(key);
        const fresh = ids.filter((id) => !seen.has(keyOf(id)));
        const taken = fresh.slice(0, Math.min(options.fetch_size, context.room()));
        for (const id of taken) {
          const item = step.create(
            undefined,
            { 'mime.type': 'message/rfc822' },
            await step.write(await session.read(id)),
          );
          step.record('RECEIVE', item, mailbox.url);
          step.send(item, 'success');
          step.state.set(keyOf(id), true);
        }
        if (taken.length > 0 && mailbox.isChanged) step.afterCommit(taken);
        if (taken.length < fresh.length) step.again(0);
      }),
    settle: (ids: string[]) => inSession((session) => session.finish(ids)),
  };
}
