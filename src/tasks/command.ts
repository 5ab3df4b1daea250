import { existsSync, unlinkSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import { flag, oneOrMore, template, text } from '../definition/fields.ts';
import { renderShell, type ShellFamily } from '../language/shell.ts';
import type { Template } from '../language/template.ts';
import { readOutputs } from './command-outputs.ts';
import { ProcessFailure, runProcess } from './processes/run-process.ts';
import { defineTask, type TaskContext } from './task.ts';

const commands = oneOrMore(template('shell')).refine((list) => list.length > 0, 'Give at least one command.');

const longForm = z.lazy(() =>
  z.strictObject({
    run: commands.meta({ description: 'A command, or a list of them. Each gets a shell of its own.' }),
    shell: text
      .optional()
      .meta({ description: 'The shell and its flags, such as "bash -eo pipefail". Default /bin/sh.' }),
    cwd: text.optional().meta({ description: "The folder to run in. Default: the project's." }),
    env: z
      .record(z.string().regex(/^[^=\0]+$/), text)
      .optional()
      .meta({ description: 'More environment variables.' }),
    ignore_failures: flag.optional().meta({ description: 'Runs every command, and succeeds whatever they exit with.' }),
  }),
);

type Options = z.output<typeof longForm>;

const DEFAULT_SHELL = process.platform === 'win32' ? 'cmd.exe' : '/bin/sh';

function familyOf(program: string): ShellFamily | undefined {
  const name = basename(program, '.exe');
  if (name === 'cmd') return 'cmd';
  return /^(ba|da|a|k|mk|z)?sh$/.test(name) ? 'posix' : undefined;
}

function labelOf({ parts }: Template): string {
  const written = parts
    .map((part) => (typeof part === 'string' ? part : part.source))
    .join('')
    .trim();
  const [line = ''] = written.split('\n', 1);
  return `The command "${line.slice(0, 60)}${line.length > 60 || line !== written ? '…' : ''}"`;
}

function runOne(
  command: Template,
  { shell = DEFAULT_SHELL, cwd = '.', env }: Options,
  outputFile: string,
  context: TaskContext,
): Promise<void> {
  const [program = shell, ...flags] = shell.includes(' -') ? shell.split(/ +/) : [shell];
  const family = familyOf(program);
  const { script, environment } = renderShell(command, family);
  const hasValues = Object.keys(environment).length > 0;
  if (!family && hasValues) {
    throw new Failure(
      `Placeholders cannot be quoted for ${program}.`,
      'Pass them under "env", and read them from there.',
    );
  }
  const args = family === 'cmd' ? ['/d', hasValues ? '/v:on' : '/v:off', '/s', '/c', `"${script}"`] : ['-c', script];
  return runProcess(
    {
      program,
      args: [...flags, ...args],
      cwd: resolve(context.root, cwd),
      env: Object.assign(context.childEnvironment(), env, environment, { MILLRACE_OUTPUT: outputFile }),
      windowsVerbatimArguments: family === 'cmd',
      label: labelOf(command),
    },
    context,
  );
}

export const commandTask = defineTask({
  kind: 'command',
  summary: 'Runs shell commands in order. Lines name=value written to the file $MILLRACE_OUTPUT become outputs.',
  options: z.union([commands.transform((run): Options => ({ run })), longForm]),
  example: ['./export.sh {pipeline:region}', 'echo "files=$(ls out | wc -l)" >> "$MILLRACE_OUTPUT"'],
  givesOutputs: true,
  async run(options, context) {
    const outputFile = context.scratchPath();
    try {
      for (const command of options.run) {
        await runOne(command, options, outputFile, context).catch((error: unknown) => {
          if (!options.ignore_failures || !(error instanceof ProcessFailure)) throw error;
          context.log(error.message);
        });
      }
      return { outputs: readOutputs(outputFile) };
    } finally {
      if (existsSync(outputFile)) unlinkSync(outputFile);
    }
  },
});
