import * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { callOf, commandFields } from '../command-options.ts';
import { expression } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';
import { type Exit, runProgram } from '../programs.ts';

export const executeProcess = defineProcessor({
  kind: 'execute_process',
  nifi: ['ExecuteProcess'],
  summary: 'Runs a program on a schedule, and makes an item of its output. A status other than 0 is a failure.',
  example: { command: 'df', command_arguments: '-P /' },
  options: z.strictObject({
    command: expression.meta({ description: "The program: a path, or a name on the system's PATH." }),
    ...commandFields(' '),
    redirect_error_stream: flag.default(false).meta({ description: 'Whether its errors are part of the output.' }),
    output_mime_type: text.optional().meta({ description: 'The `mime.type` of the output.' }),
  }),
  input: 'none',
  relationships: ['success', 'failure'],
  effects: true,
  create: (options, context) => ({
    async poll(step) {
      const call = {
        ...callOf(options.command, options, undefined, context.root),
        joinsErrors: options.redirect_error_stream,
      };
      const exit: Exit = { status: 0, errors: '' };
      const content = await step.write(runProgram(call, context, (how) => Object.assign(exit, how)));
      if (content.size === 0 && exit.status === 0) return;
      const facts = {
        command: call.program,
        'command.arguments': call.args.join(' '),
        'mime.type': options.output_mime_type,
      };
      const item = step.create(undefined, facts, content);
      if (exit.status === 0) step.send(item, 'success');
      else step.fail(item, `"${call.program}" exited with status ${exit.status}. ${exit.errors}`.trim());
    },
  }),
});
