import { randomUUID } from 'node:crypto';
import { accessSync, constants, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import type { Readable } from 'node:stream';
import { createTransport, type SendMailOptions } from 'nodemailer';
import { detectMimeType } from 'nodemailer/lib/mime-funcs';
import { codeOf, Failure } from '../../common/failure.ts';
import { schemeOf } from '../../definition/connections.ts';
import type { ConnectionSettings } from '../connector.ts';
import { dataPath } from '../local/project-path.ts';
import { writeWhole } from '../local/write-whole.ts';
import { mailboxes } from './addresses.ts';
import { type MailContext, sendBySmtp } from './smtp.ts';

export type Attachment = { filename: string; contentType?: string } & ({ path: string } | { content: Buffer });

export interface Mail {
  from?: string;
  to?: string[];
  cc?: string[];
  bcc?: string[];
  replyTo?: string[];
  subject: string;
  text?: string;
  html?: string;
  headers?: Record<string, string>;
  attachments?: Attachment[];
}

export function fileAttachment(root: string, file: string): Attachment {
  const path = dataPath(root, file);
  try {
    accessSync(path, constants.R_OK);
  } catch (error) {
    const why = codeOf(error) === 'ENOENT' ? 'it does not exist' : `it cannot be read (${codeOf(error)})`;
    throw new Failure(`${file} cannot be attached: ${why}.`, "Paths start from the project's folder.");
  }
  if (!statSync(path).isFile()) throw new Failure(`${file} cannot be attached: it is not a file.`, 'Name each file.');
  return { filename: basename(path), path };
}

/** Any encoding but base64 lets line endings be changed on the way. MIME forbids it for a message, which so goes as bytes. */
function encoded(attachment: Attachment) {
  const type = attachment.contentType ?? detectMimeType(attachment.filename);
  const contentType = /^(message|multipart)\//i.test(type) ? 'application/octet-stream' : attachment.contentType;
  return { ...attachment, contentType, contentTransferEncoding: 'base64' as const };
}

function compose(mail: Mail, sender: string | undefined): SendMailOptions {
  const [to, cc, bcc] = [mailboxes('to', mail.to), mailboxes('cc', mail.cc), mailboxes('bcc', mail.bcc)];
  if (to.length + cc.length + bcc.length === 0)
    throw new Failure('The mail has no recipient.', 'Give "to" an address.');
  const [from, another] = mailboxes('from', [mail.from ?? sender ?? `Millrace <millrace@${hostname()}>`]);
  if (!from || another) throw new Failure('"from" must be one address.');
  return {
    from,
    to,
    cc,
    bcc,
    replyTo: mailboxes('reply_to', mail.replyTo),
    subject: mail.subject.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ').trim(),
    text: mail.text,
    html: mail.html,
    attachments: mail.attachments?.map(encoded),
    headers: { 'Auto-Submitted': 'auto-generated', ...mail.headers },
    disableUrlAccess: true,
  };
}

/** Sends over SMTP, or writes an .eml file into the folder of a `file:` connection. Gives the message's id. */
export async function sendMail(settings: ConnectionSettings, mail: Mail, context: MailContext): Promise<string> {
  context.signal.throwIfAborted();
  const scheme = schemeOf(settings.url);
  if (scheme === 'smtp' || scheme === 'smtps') return sendBySmtp(settings, (sender) => compose(mail, sender), context);
  if (scheme !== 'file') {
    throw new Failure(`The connection "${settings.name}" cannot send mail.`, 'Use smtp://, smtps:// or file:.');
  }
  const transport = createTransport({ streamTransport: true, newline: 'windows' });
  const { message, messageId } = await transport.sendMail(compose(mail, undefined));
  const name = `${new Date().toISOString().replace(/[-:.]/g, '')}-${randomUUID().slice(0, 8)}.eml`;
  const folder = settings.url.replace(/^file:(\/\/)?/i, '');
  await writeWhole(join(dataPath(context.root, folder), name), message as Readable, context.signal);
  return messageId;
}
