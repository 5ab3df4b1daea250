import { Command, InvalidArgumentError, Option } from 'commander';
import { DURATION_FIX, parseDuration } from '../../common/duration.ts';

export const RUN_ID = ['<id>', 'a run\'s id, a part of it that no other has, or "last"'] as const;

/** A command that works in a project. Its action imports its code, so that start-up loads only one command's. */
export function projectCommand(name: string, description: string, examples: string[]): Command {
  return new Command(name)
    .description(description)
    .option('--project <folder>', 'a folder of the project (default: the current one)')
    .option('--env <name>', 'the environment (default: $MILLRACE_ENV)')
    .addHelpText(
      'after',
      `\nExamples:\n${examples.map((example) => `  millrace ${name} ${example}`.trimEnd()).join('\n')}`,
    );
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function positive(text: string): number {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

export function duration(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) throw new InvalidArgumentError(DURATION_FIX);
  return milliseconds;
}

export function drainOption(usual: string): Option {
  return new Option('--drain <duration>', 'how long working tasks get to end when it is told to stop')
    .argParser(duration)
    .default(duration(usual), usual);
}
