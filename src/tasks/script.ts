import { existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import { codePath } from '../connectors/local/project-path.ts';
import { text } from '../definition/fields.ts';
import { plainValue } from '../workflow/document.ts';
import { ProcessFailure, runProcess } from './processes/run-process.ts';
import type { ScriptCall, ScriptReport } from './processes/script.process.ts';
import { structure, structureAsJson } from './structure.ts';
import { defineTask, type TaskContext } from './task.ts';

const longForm = z.lazy(() =>
  z.strictObject({
    file: text.meta({ description: 'A TypeScript or JavaScript module.' }),
    export: text.optional().meta({ description: 'The function to call. Default: the default export.' }),
    with: structure
      .optional()
      .meta({ description: 'Values for the script. A placeholder that stands alone keeps its type.' }),
  }),
);

type Options = z.output<typeof longForm>;

function callOf(options: Options, reportFile: string, context: TaskContext): ScriptCall {
  const { root, run, path, attempt } = context;
  const file = codePath(root, options.file);
  if (!existsSync(file)) {
    throw new Failure(`There is no script ${options.file}.`, "Give a module's path, from the project's folder.");
  }
  return {
    root,
    file,
    name: options.export ?? 'default',
    reportFile,
    run: { ...run, task: path, attempt },
    variables: Object.fromEntries(Array.from(context.variables(), ([name, value]) => [name, plainValue(value)])),
    with: JSON.parse(structureAsJson(options.with ?? {}, (value) => JSON.stringify(plainValue(value)))),
  };
}

export const scriptTask = defineTask({
  kind: 'script',
  summary: 'Calls a TypeScript or JavaScript function in a process of its own. What it returns becomes outputs.',
  options: z.union([text.transform((file): Options => ({ file })), longForm]),
  example: { file: 'scripts/score.ts', with: { threshold: 10 } },
  givesOutputs: true,
  async run(options, context) {
    const reportFile = context.scratchPath();
    const label = `The script ${options.file}`;
    try {
      const crash = await runProcess(
        {
          program: process.execPath,
          // The build makes import.meta.url the bundle's path.
          args: [join(dirname(import.meta.url), 'script.process.cjs')],
          cwd: context.root,
          env: context.childEnvironment(),
          // Secrets are among the variables, so they go through no file.
          input: JSON.stringify(callOf(options, reportFile, context)),
          label,
        },
        context,
      ).catch((error: unknown) => {
        if (error instanceof ProcessFailure) return error;
        throw error;
      });
      if (!existsSync(reportFile)) {
        throw crash ?? new Failure(`${label} ended before its function returned.`, 'Return, in place of process.exit.');
      }
      const report: ScriptReport = JSON.parse(readFileSync(reportFile, 'utf8'));
      if ('error' in report) throw new Failure(report.error);
      return report;
    } finally {
      rmSync(reportFile, { force: true });
    }
  },
});
