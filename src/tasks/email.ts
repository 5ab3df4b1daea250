import * as z from 'zod';
import { oneOrMore, template, text } from '../definition/fields.ts';
import { mayHoldPlaceholders } from '../language/placeholders.ts';
import { defineTask } from './task.ts';

const list = oneOrMore(text).optional();

const options = z.lazy(() =>
  z
    .strictObject({
      connection: text.meta({ description: 'An smtp:// or smtps:// server, or a file: folder for .eml files.' }),
      to: list.meta({ description: 'Addresses: a list, or text with commas or semicolons between them.' }),
      cc: list.meta({ description: 'Who gets a copy.' }),
      bcc: list.meta({ description: 'Who gets a copy, unseen by the others.' }),
      from: text.optional().meta({ description: "The sender. Default: the connection's." }),
      reply_to: list.meta({ description: 'Where replies go.' }),
      subject: template('mail').optional().meta({ description: 'One line. In a hook it may hold codes such as %s.' }),
      body: template('mail').optional().meta({ description: 'Plain text. In a hook it may hold codes such as %e.' }),
      html: template('mail').optional().meta({ description: 'The body as HTML, in which values are escaped.' }),
      attach: list.meta({ description: 'Files to attach. A missing one fails the task.' }),
      attach_log: list.meta({ description: 'Tasks whose logs are attached.' }),
    })
    .refine(({ to, cc, bcc }) => to ?? cc ?? bcc, 'Give "to" an address.'),
);

export type EmailOptions = z.output<typeof options>;

export const emailTask = defineTask({
  kind: 'email',
  isContained: true,
  summary: "Sends a mail, with files and tasks' logs attached.",
  options,
  example: { connection: 'mail', to: 'ops@example.com', subject: 'Loaded', body: 'Run {pipeline:runid} has ended.' },
  check({ connection, attach_log = [] }, checker) {
    checker.connection(['connection'], connection, 'mail');
    for (const [index, task] of attach_log.entries()) {
      if (!mayHoldPlaceholders(task)) checker.task(['attach_log', index], task);
    }
  },
  run: async (given, context) => (await import('./email-run.ts')).runEmail(given, context),
});
