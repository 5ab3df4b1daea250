import { ImapFlow } from 'imapflow';
import type { MailboxOptions, Session } from './mailbox.ts';

export async function openImap(options: MailboxOptions & { folder: string }, port: number): Promise<Session> {
  const { connection_timeout: timeout } = options;
  const client = new ImapFlow({
    host: options.host_name,
    port,
    secure: options.use_ssl,
    auth: { user: options.user_name, pass: options.password },
    connectionTimeout: timeout,
    greetingTimeout: timeout,
    socketTimeout: timeout,
    disableAutoIdle: true,
    logger: false,
  });
  // The command that is under way is rejected too.
  client.on('error', () => undefined);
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
        if (uids.length === 0) return;
        const done = options.delete_messages
          ? client.messageDelete(uids, byUid)
          : client.messageFlagsAdd(uids, ['\\Seen'], byUid);
        if (!(await done)) throw new Error('The server refused to change the messages.');
      },
      close: () => client.logout().catch(() => client.close()),
    };
  } catch (error) {
    client.close();
    throw error;
  }
}
