import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { Content } from '../content.ts';
import { Expression } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';

const JAVA_DATE = '${date:toNumber():toDate()}';

export const extractEmailHeaders = defineProcessor({
  kind: 'extract_email_headers',
  nifi: ['ExtractEmailHeaders'],
  summary: "Puts a mail message's addresses, subject and date in attributes that start with `email.headers.`.",
  example: { additional_header_list: 'x-mailer:list-id' },
  options: z.strictObject({
    additional_header_list: text.prefault('x-mailer').meta({ description: 'More headers, apart by colons.' }),
  }),
  relationships: ['success', 'failure'],
  async create(options) {
    const { addressesIn, messageOfItem } = await import('../mail/message.ts');
    const more = options.additional_header_list.split(':').map((name) => name.trim().toLowerCase());
    const javaDate = new Expression(JAVA_DATE);
    return {
      async each(item, step) {
        const message = await messageOfItem(item);
        const hasDate = message.headers.has('date');
        const headers: Record<string, string | undefined> = {
          subject: message.subject,
          'message-id': message.messageId,
          sent_date: hasDate ? javaDate.evaluate(undefined, { get: () => String(message.date?.getTime()) }) : undefined,
        };
        for (const name of ['from', 'to', 'cc', 'bcc'] as const)
          for (const [index, address] of addressesIn(message[name]).entries()) headers[`${name}.${index}`] = address;
        for (const { key, line } of message.headerLines)
          if (more.includes(key))
            headers[key] = line
              .slice(line.indexOf(':') + 1)
              .replace(/\r?\n/g, '')
              .trim();
        const attributes = Object.fromEntries(
          Object.entries(headers).map(([name, value]) => [`email.headers.${name}`, value]),
        );
        step.send(
          item.with({ ...attributes, 'email.attachment_count': String(message.attachments.length) }),
          'success',
        );
      },
    };
  },
});

export const extractEmailAttachments = defineProcessor({
  kind: 'extract_email_attachments',
  nifi: ['ExtractEmailAttachments'],
  summary: 'Makes an item of each attachment of a mail message.',
  example: {},
  options: z.strictObject({}),
  relationships: ['attachments', 'original', 'failure'],
  async create() {
    const { messageOfItem } = await import('../mail/message.ts');
    return {
      async each(item, step) {
        const { attachments } = await messageOfItem(item);
        for (const [index, { filename, contentType, content }] of attachments.entries()) {
          const attributes = {
            // The sender chooses the name, so it must not lead to another folder.
            filename: filename?.split(/[\\/]/).at(-1)?.replace(/^\.+$/, '') || `${item.get('filename')}-${index + 1}`,
            'mime.type': contentType,
            'email.attachment.parent.filename': item.get('filename'),
            'email.attachment.parent.uuid': item.uuid,
          };
          step.send(step.create(item, attributes, Content.of(content)), 'attachments');
        }
        step.send(item, 'original');
      },
    };
  },
});
