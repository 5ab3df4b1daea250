// Takes messages from a mailbox, whichever protocol reaches it.
import * as z from 'zod';
import { Failure, messageOf } from '../../common/failure.ts';
import { flag, text } from '../../definition/fields.ts';
import { period, whole } from '../fields.ts';
import type { OptionChecker, ProcessorContext, Worker } from '../processor.ts';
import { tokenProvider, tokenRole } from '../services/oauth2-access-token-provider.ts';
import { type Tls, tlsFields, tlsOf, tlsServices } from '../services/ssl-context.ts';
import { isDiskFull } from '../store/database.ts';

/** Each step lists the whole mailbox, so a backlog is taken in about this many. */
const BACKLOG_STEPS = 5;
const USUAL_FETCH = 100;

export const mailboxOptions = z.strictObject({
  host_name: text.meta({ description: 'The mail server.' }),
  port: whole.optional().meta({ description: "By default the protocol's own." }),
  user_name: text.meta({ description: 'The login.' }),
  password: text.optional().meta({ description: 'Its password.' }),
  oauth2_access_token_provider: tokenProvider,
  use_ssl: flag
    .default(true)
    .meta({ description: "Whether the connection is TLS, with the server's certificate verified." }),
  ...tlsFields,
  fetch_size: whole
    .pipe(z.number().min(1))
    .optional()
    .meta({ description: 'The most messages in one step. Default 100, or more of a backlog.' }),
  delete_messages: flag.default(false).meta({ description: 'Whether a message is deleted once its copy is on disk.' }),
  connection_timeout: period.prefault('30s').meta({ description: 'How long the server may stay silent.' }),
});
export type MailboxOptions = z.output<typeof mailboxOptions>;

export const mailboxServices = { ...tlsServices, oauth2_access_token_provider: tokenRole };

export function checkMailbox(
  { password, oauth2_access_token_provider: provider }: MailboxOptions,
  checker: OptionChecker,
): void {
  if (password === undefined && provider === undefined)
    checker.error([], 'There is no way to log in.', 'Set "password" or "oauth2_access_token_provider".');
}

export interface Access {
  port: number;
  tls: Tls | undefined;
  /** In place of the password. */
  token: string | undefined;
  signal: AbortSignal;
}

/** One login. An id names the same message in every session. */
export interface Session {
  ids(): Promise<string[]>;
  read(id: string): Promise<AsyncIterable<Buffer>>;
  /** Deletes or marks those that are still there. */
  finish(ids: string[]): Promise<void>;
  close(): Promise<void>;
}

export async function mailboxWorker(
  options: MailboxOptions,
  context: ProcessorContext,
  mailbox: { url: string; port: number; isChanged: boolean; open(access: Access): Promise<Session> },
): Promise<Worker> {
  const tls = await tlsOf(options, context);
  const provider = options.oauth2_access_token_provider;
  const tokens = provider === undefined ? undefined : await context.service(tokenRole, provider);

  async function inSession(work: (session: Session) => Promise<void>): Promise<void> {
    let session: Session | undefined;
    const token = await tokens?.current();
    try {
      session = await mailbox.open({ port: mailbox.port, tls, token, signal: context.signal });
      await work(session);
    } catch (error) {
      if (isDiskFull(error)) throw error;
      if (token && !session) tokens?.refused(token);
      const cause = (error as { responseText?: string }).responseText ?? messageOf(error);
      const fix = /certificate/.test(cause)
        ? 'For a private authority, give an "ssl_context_service".'
        : 'Check the host, the port, "use_ssl" and the login.';
      throw new Failure(`${mailbox.url}: ${cause.trim().replace(/\.?$/, '.')}`, fix);
    } finally {
      await session?.close();
    }
  }
  let backlog = 0;
  const keyOf = (id: string): string => `${mailbox.url} ${id}`;
  return {
    poll: (step) =>
      inSession(async (session) => {
        const ids = await session.ids();
        const [present, seen] = [new Set(ids.map(keyOf)), step.state.entries()];
        for (const key of seen.keys()) if (!present.has(key)) step.state.delete(key);
        const fresh = ids.filter((id) => !seen.has(keyOf(id)));
        if (fresh.length > backlog || fresh.length <= USUAL_FETCH) backlog = fresh.length;
        const most = options.fetch_size ?? Math.max(USUAL_FETCH, Math.ceil(backlog / BACKLOG_STEPS));
        const taken = fresh.slice(0, Math.min(most, context.room()));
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
