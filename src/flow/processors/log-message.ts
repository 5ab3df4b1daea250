import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { expression, expressionOf } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';

const LEVELS = ['trace', 'debug', 'info', 'warn', 'error'];

/** Gives what a line of that level starts with, or undefined for a level that is not shown. */
export const logLevel = expressionOf((written) => {
  const level = written.trim().toLowerCase();
  if (!LEVELS.includes(level))
    throw new Failure(`"${written}" is not a log level.`, `Choose from: ${LEVELS.join(', ')}.`);
  return level === 'info' ? '' : level === 'warn' || level === 'error' ? `${level.toUpperCase()}: ` : undefined;
})
  .prefault('info')
  .meta({ description: 'One of info, warn and error. At trace and debug nothing is written.' });

/** Data cannot forge a line of the log, or steer the terminal that shows it. */
export function printable(text: string): string {
  return text.replace(/(?!\t)\p{Cc}/gu, (control) =>
    control === '\n' ? '\\n' : `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

export const logMessage = defineProcessor({
  kind: 'log_message',
  nifi: ['LogMessage'],
  summary: "Writes a line to the flow's log for each item.",
  example: { log_message: 'Saved ${filename}' },
  options: z.strictObject({
    log_level: logLevel,
    log_prefix: expression.prefault('').meta({ description: 'What comes before the message.' }),
    log_message: expression.prefault('').meta({ description: 'The message.' }),
  }),
  relationships: ['success'],
  create: ({ log_level, log_prefix, log_message }, context) => ({
    each(item, step) {
      const level = log_level(item);
      if (level !== undefined) context.log(level + printable(log_prefix.evaluate(item) + log_message.evaluate(item)));
      step.send(item, 'success');
    },
  }),
});
