import { flag, text } from '../../definition/fields.ts';
import { checkMailbox, mailboxOptions, mailboxServices, mailboxWorker } from '../mail/mailbox.ts';
import { defineProcessor } from '../processor.ts';

const example = { host_name: 'mail.example.com', user_name: 'orders', password: '{secret:MAIL_PASSWORD}' };

export const consumePop3 = defineProcessor({
  kind: 'consume_pop3',
  nifi: ['ConsumePOP3'],
  summary: 'Takes each message of a POP3 mailbox once, whole.',
  example,
  options: mailboxOptions,
  services: mailboxServices,
  check: (options, checker) => checkMailbox(options, checker),
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  async create(options, context) {
    const { openPop3 } = await import('../mail/pop3.ts');
    const port = options.port ?? (options.use_ssl ? 995 : 110);
    return mailboxWorker(options, context, {
      url: `pop3://${encodeURIComponent(options.user_name)}@${options.host_name}:${port}`,
      port,
      isChanged: options.delete_messages,
      open: (access) => openPop3(options, access),
    });
  },
});

export const consumeImap = defineProcessor({
  kind: 'consume_imap',
  nifi: ['ConsumeIMAP'],
  summary: 'Takes each unread message of an IMAP folder once, whole.',
  example,
  options: mailboxOptions.extend({
    folder: text.default('INBOX').meta({ description: 'The folder to read.' }),
    mark_messages_as_read: flag
      .default(false)
      .meta({ description: 'Whether a message is marked once its copy is on disk.' }),
  }),
  services: mailboxServices,
  check: (options, checker) => checkMailbox(options, checker),
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  async create(options, context) {
    const { openImap } = await import('../mail/imap.ts');
    const port = options.port ?? (options.use_ssl ? 993 : 143);
    return mailboxWorker(options, context, {
      url: `imap://${encodeURIComponent(options.user_name)}@${options.host_name}:${port}/${options.folder}`,
      port,
      isChanged: options.delete_messages || options.mark_messages_as_read,
      open: (access) => openImap(options, access),
    });
  },
});
