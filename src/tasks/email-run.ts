import { Failure } from '../common/failure.ts';
import { escapeMarkup } from '../common/markup.ts';
import { type Attachment, fileAttachment, sendMail } from '../connectors/mail/send.ts';
import type { EmailOptions } from './email.ts';
import { expand } from './email-codes.ts';
import type { TaskContext, TaskResult } from './task.ts';

/** Servers refuse large mail, and an alert must arrive however much its task printed. */
const MOST_LOG_CHARACTERS = 4 * 1024 * 1024;

async function logAttachment(name: string, pieces: AsyncIterable<string>): Promise<Attachment> {
  let log = '';
  for await (const piece of pieces) {
    log += piece;
    if (log.length > 2 * MOST_LOG_CHARACTERS) log = log.slice(-MOST_LOG_CHARACTERS - 1);
  }
  const note = log.length > MOST_LOG_CHARACTERS ? 'This is the end of the log. "millrace logs" prints it all.\n' : '';
  const content = Buffer.from(note + log.slice(-MOST_LOG_CHARACTERS));
  return { filename: `${name}.log`, contentType: 'text/plain; charset=utf-8', content };
}

export async function runEmail(options: EmailOptions, context: TaskContext): Promise<TaskResult> {
  const { connection, from, to, cc, bcc, reply_to: replyTo, attach = [], attach_log = [] } = options;
  const subject = options.subject ? expand(options.subject, 'subject', context).text : context.run.workflow;
  const body = options.body && expand(options.body, 'body', context);
  const html = options.html && expand(options.html, 'body', context, escapeMarkup);

  const attachments = attach.map((file) => fileAttachment(context.root, file));
  let notes = '';
  for (const file of new Set([...(body?.files ?? []), ...(html?.files ?? [])])) {
    try {
      attachments.push(fileAttachment(context.root, file));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      context.log(error.problem);
      notes += `\n${error.problem}`;
    }
  }
  const logs = new Map(attach_log.map((task) => [task, context.readLog(task)]));
  const owner = body?.attachesLog || html?.attachesLog ? context.owner() : undefined;
  if (owner) logs.set(owner.path || context.run.workflow, owner.readLog());
  for (const [name, log] of logs) attachments.push(await logAttachment(name, log));

  const text = body || !html ? (body?.text ?? '') + notes : undefined;
  const page = html && html.text + (notes && `<pre>${escapeMarkup(notes)}</pre>`);
  const settings = context.connection(connection);
  const id = await sendMail(settings, { from, to, cc, bcc, replyTo, subject, text, html: page, attachments }, context);
  context.log(`Sent ${id} to ${[to, cc, bcc].flatMap((each) => each ?? []).join(', ')} through ${settings.name}.`);
  return {};
}
