import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import { text } from '../definition/fields.ts';
import { assignments, bareName } from '../definition/language-fields.ts';
import type { Value } from '../language/value.ts';
import { defineTask } from './task.ts';

const longForm = z.lazy(() =>
  z.strictObject({
    name: text.meta({ description: 'A flow of this project.' }),
    with: assignments.optional().meta({ description: "Sets the flow's parameters from expressions." }),
  }),
);

const whole = (count: number): Value => ({ type: 'bigint', text: String(count) });

export const flowTask = defineTask({
  kind: 'flow',
  isContained: true,
  summary: 'Runs a flow until it is drained. It fails if the flow has dead letters.',
  options: z.union([text.transform((name): z.output<typeof longForm> => ({ name })), longForm]),
  isRepeatable: true,
  movesData: true,
  example: { name: 'save_files', with: { region: '$$region' } },
  givesOutputs: true,
  check(options, checker) {
    checker.flow(['name'], options.name);
    for (const [name, formula] of Object.entries(options.with ?? {})) checker.formula(['with', name], formula);
  },
  async run({ name, with: given = {} }, context) {
    const params = Object.entries(given).map(([key, formula]): [string, string] => [
      bareName(key),
      context.evaluate(formula).text ?? '',
    ]);
    const { status, error, deadLetters, queued } = await context.runFlow(name, params);
    context.signal.throwIfAborted();
    if (error !== undefined) throw new Failure(error);
    if (status !== 'SUCCEEDED') {
      throw new Failure(
        `The flow "${name}" has dead letters: ${deadLetters}.`,
        `See them with "millrace flow dead ${name}".`,
      );
    }
    return { outputs: [['queued', whole(queued)]] };
  },
});
