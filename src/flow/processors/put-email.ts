import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { escapeMarkup } from '../../common/markup.ts';
import type { ConnectionSettings } from '../../connectors/connector.ts';
import { flag, text } from '../../definition/fields.ts';
import { render } from '../../language/render.ts';
import { charset } from '../charset.ts';
import { type Expression, expression, isTrue } from '../expressions.ts';
import type { Item } from '../item.ts';
import { defineProcessor } from '../processor.ts';
import { tokenProvider, tokenRole } from '../services/oauth2-access-token-provider.ts';

const addresses = expression.optional().meta({ description: 'Addresses, with commas between them.' });

const options = z.strictObject({
  connection: text.optional().meta({ description: 'A mail connection, in place of the `smtp_` options.' }),
  smtp_hostname: expression.optional().meta({ description: 'The server.' }),
  smtp_port: expression.prefault(25).meta({ description: 'Its port. 465 begins with TLS.' }),
  smtp_username: expression.optional().meta({ description: 'The login.' }),
  smtp_password: expression.optional().meta({ description: 'Its password.' }),
  oauth2_access_token_provider: tokenProvider,
  smtp_auth: expression.prefault(true).meta({ description: 'Whether the login is used.' }),
  smtp_start_tls: expression.prefault(false).meta({
    description: 'Whether TLS is required. It is used when offered, and required for a login to another machine.',
  }),
  from: expression.optional().meta({ description: 'The sender.' }),
  to: addresses,
  cc: addresses,
  bcc: addresses,
  reply_to: addresses,
  subject: expression.prefault('Message from Millrace').meta({ description: 'The subject.' }),
  message: expression.optional().meta({ description: 'The body. In HTML, the values of expressions stay text.' }),
  content_type: expression.prefault('text/plain').meta({ description: 'text/plain or text/html.' }),
  attach_file: flag.default(false).meta({ description: 'Whether the content is attached, under its `filename`.' }),
  flowfile_content_as_message: expression.prefault(false).meta({ description: 'Whether the content is the body.' }),
  input_character_set: charset,
  include_all_attributes_in_message: flag
    .default(false)
    .meta({ description: 'Whether they are listed below the body.' }),
});

type Options = z.output<typeof options>;

function serverOf(given: Options, item: Item): ConnectionSettings {
  const [host = '', port] = [given.smtp_hostname?.evaluate(item), given.smtp_port.evaluate(item)];
  if (!/^([\w.-]+|\[[\da-f:]+\]):\d+$/i.test(`${host}:${port}`))
    throw new Failure(`"${host}:${port}" is not a server and its port.`, 'Correct "smtp_hostname" and "smtp_port".');
  const url = `${port === '465' ? 'smtps' : 'smtp'}://${host}:${port}`;
  const user = isTrue(given.smtp_auth.evaluate(item)) ? given.smtp_username?.evaluate(item) || undefined : undefined;
  const starttls = isTrue(given.smtp_start_tls.evaluate(item)) ? 'required' : undefined;
  return { name: url, url, options: { user, password: given.smtp_password?.evaluate(item), starttls } };
}

function bodyOf(given: Options, item: Item): { text: string } | { html: string } {
  const isHtml = /^\s*text\/html/i.test(given.content_type.evaluate(item));
  const asText = isHtml ? escapeMarkup : String;
  let body = isTrue(given.flowfile_content_as_message.evaluate(item))
    ? given.input_character_set.decode(item.content.bytes())
    : render(given.message?.parts(item) ?? [], (value, _, { source }) =>
        /:escape(Html\d|Xml)\(\)\s*}$/.test(source) ? value : asText(value),
      );
  if (given.include_all_attributes_in_message) {
    const list = asText(Array.from(item.attributes(), ([name, value]) => `${name} = ${value}`).join('\n'));
    body += isHtml ? `<pre>${list}</pre>` : `\n\n${list}\n`;
  }
  return isHtml ? { html: body } : { text: body };
}

export const putEmail = defineProcessor({
  kind: 'put_email',
  nifi: ['PutEmail'],
  summary: 'Sends one mail for each item.',
  example: { connection: 'mail', to: 'ops@example.com', subject: '${filename} failed', message: '${error.message}' },
  options,
  connections: { connection: 'mail' },
  services: { oauth2_access_token_provider: tokenRole },
  relationships: ['success', 'failure'],
  effects: true,
  check({ connection, smtp_hostname, to, cc, bcc }, checker) {
    if ((connection === undefined) === (smtp_hostname === undefined))
      checker.error([], 'The mail needs one server.', 'Give either "connection" or "smtp_hostname".');
    if (!to && !cc && !bcc) checker.error([], 'The mail has no recipient.', 'Add "to".');
  },
  async create(given, context) {
    const { sendMail } = await import('../../connectors/mail/send.ts');
    const provider = given.oauth2_access_token_provider;
    const tokens = provider === undefined ? undefined : await context.service(tokenRole, provider);
    return {
      async each(item, step) {
        const list = (field: Expression | undefined) => field && [field.evaluate(item)];
        const server = given.connection === undefined ? serverOf(given, item) : context.connection(given.connection);
        const path = given.attach_file ? await step.pathOf(item.content) : undefined;
        const mail = {
          from: given.from?.evaluate(item),
          to: list(given.to),
          cc: list(given.cc),
          bcc: list(given.bcc),
          replyTo: list(given.reply_to),
          subject: given.subject.evaluate(item),
          ...bodyOf(given, item),
          attachments: path ? [{ filename: item.get('filename') ?? '', path }] : [],
        };
        const token = await tokens?.current();
        const settings = token ? { ...server, options: { ...server.options, access_token: token } } : server;
        const id = await sendMail(settings, mail, context).catch((error: unknown) => {
          if (token) tokens?.refused(token);
          throw error;
        });
        step.record('SEND', item, id);
        step.send(item, 'success');
      },
    };
  },
});
