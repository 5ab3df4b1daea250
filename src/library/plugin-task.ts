import { once } from 'node:events';
import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import { outputsOf } from '../tasks/returned-outputs.ts';
import type { WorkTask } from '../tasks/task.ts';
import { plainValue } from '../workflow/document.ts';
import type { TaskPlugin } from './plugin-types.ts';
import { connected } from './rows.ts';

const rows = z.number().int().min(0).optional();
const result = z
  .strictObject({
    outputs: z.record(z.string(), z.unknown()).optional(),
    rowsRead: rows,
    rowsWritten: rows,
    rowsRejected: rows,
  })
  .nullish();

export function taskOf(plugin: TaskPlugin): WorkTask {
  const { kind, summary, options, example, isRepeatable, isContained } = plugin;
  return {
    ...{ kind, summary, options, example, isRepeatable, isContained },
    givesOutputs: true,
    // A server gives the run a process, so that a plug-in cannot stall it.
    movesData: true,
    async run(given, context) {
      const { run, path, attempt, kill } = context;
      const variables = Array.from(context.variables(), ([name, value]) => [name.toLowerCase(), plainValue(value)]);
      const own = {
        run: { id: run.id, workflow: run.workflow, task: path, attempt },
        variables: Object.fromEntries(variables),
      };
      // Code that ignores its signal cannot be ended, but the run need not wait for it past the grace period.
      const killed = once(kill, 'abort').then(() => kill.throwIfAborted());
      const { data, error } = result.safeParse(
        await Promise.race([killed, (async () => plugin.run(given, { ...connected(context), ...own }))()]),
      );
      if (error) {
        const fix = 'Return nothing, or {outputs, rowsRead, rowsWritten, rowsRejected}.';
        throw new Failure(`"${kind}" returned something else than a result: ${error.issues[0]?.message}.`, fix);
      }
      return { ...data, outputs: outputsOf(data?.outputs ?? {}) };
    },
  };
}
