import { ImapFlow } from 'imapflow';
import type { Access, MailboxOptions, Session } from './mailbox.ts';

/** RFC 7162 asks that a command stay under 8,192 bytes. */
const UIDS_IN_A_COMMAND = 700;

export async function openImap(
  options: MailboxOptions & { folder: string },
  { port, tls, token, signal }: Access,
): Promise<Session> {
  const { connection_timeout: timeout } = options;
  const client = new ImapFlow({
    host: options.host_name,
    port,
    secure: options.use_ssl,
    tls,
    auth: { user: options.user_name, ...(token ? { accessToken: token } : { pass: options.password }) },
    connectionTimeout: timeout,
    greetingTimeout: timeout,
    socketTimeout: timeout,
    disableAutoIdle: true,
    logger: false,
  });
  // The command that is under way is rejected too.
  client.on('error', () => undefined);
  const abort = (): void => client.close();
  signal.addEventListener('abort', abort);
  client.on('close', () => signal.removeEventListener('abort', abort));
  try {
    await client.connect();
    // When the server renumbers a folder, its old numbers name nothing.
    const prefix = `${(await client.mailboxOpen(options.folder)).uidValidity}:`;
    const byUid = { uid: true };
    return {
      async ids() {
        const found = await client.search({ seen: false, deleted: false }, byUid);
        if (!found) throw new Error('The server refused to list the messages.');
        return found.map((uid) => prefix + uid);
      },
      async read(id) {
        const { content } = await client.download(id.slice(prefix.length), undefined, byUid);
        if (!content) throw new Error('A message vanished while it was being read.');
        return content;
      },
      async finish(ids) {
        const uids = ids.filter((id) => id.startsWith(prefix)).map((id) => Number(id.slice(prefix.length)));
        while (uids.length > 0) {
          const some = uids.splice(0, UIDS_IN_A_COMMAND);
          const done = options.delete_messages
            ? client.messageDelete(some, byUid)
            : client.messageFlagsAdd(some, ['\\Seen'], byUid);
          if (!(await done)) throw new Error('The server refused to change the messages.');
        }
      },
      close: () => client.logout().catch(() => client.close()),
    };
  } catch (error) {
    client.close();
    throw error;
  }
}
