import * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { callOf, commandFields } from '../command-options.ts';
import { expression } from '../expressions.ts';
import { unneeded, whole } from '../fields.ts';
import { firstText } from '../first-text.ts';
import { defineProcessor } from '../processor.ts';
import { type Exit, runProgram } from '../programs.ts';

export const executeStreamCommand = defineProcessor({
  kind: 'execute_stream_command',
  nifi: ['ExecuteStreamCommand'],
  summary: "Runs a program with an item's content as its input, and makes an item of its output.",
  example: { command_path: 'sort', command_arguments: ['-t', ',', '-k', '${column}'] },
  options: z.strictObject({
    command_path: expression.meta({ description: "The program: a path, or a name on the system's PATH." }),
    ...commandFields(';'),
    command_arguments_strategy: unneeded,
    ignore_stdin: flag.default(false).meta({ description: 'Whether the program is given no input.' }),
    output_destination_attribute: text
      .optional()
      .meta({ description: 'An attribute of the original to hold the output, in place of a new item.' }),
    max_attribute_length: whole.default(256).meta({ description: 'The most characters of that attribute.' }),
    output_mime_type: text.optional().meta({ description: 'The `mime.type` of the output.' }),
  }),
  relationships: {
    of: (options) => [...(options.output_destination_attribute ? [] : ['output stream', 'nonzero status']), 'original'],
  },
  optionalRoutes: ['output stream', 'nonzero status'],
  failures: ['nonzero status'],
  effects: true,
  create: (options, context) => ({
    async each(item, step) {
      const call = callOf(options.command_path, options, item, context.root);
      const exit: Exit = { status: 0, errors: '' };
      const input = options.ignore_stdin ? undefined : item.content.stream();
      const output = runProgram({ ...call, input }, context, (how) => Object.assign(exit, how));
      const facts = () => ({
        'execution.status': String(exit.status),
        'execution.error': exit.errors,
        'execution.command': call.program,
        'execution.command.args': call.args.join(options.argument_delimiter),
      });
      const destination = options.output_destination_attribute;
      if (destination) {
        const printed = await firstText(output, options.max_attribute_length);
        return step.send(item.with({ ...facts(), [destination]: printed }), 'original');
      }
      const content = await step.write(output);
      const result = step.create(item, { ...facts(), 'mime.type': options.output_mime_type }, content);
      const said = exit.errors.trim() ? `: ${exit.errors.trim()}` : '.';
      if (exit.status === 0) step.send(result, 'output stream');
      else step.fail(result, `"${call.program}" exited with status ${exit.status}${said}`, 'nonzero status');
      step.send(item.with(facts()), 'original');
    },
  }),
});
