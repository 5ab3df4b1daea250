import { Command, InvalidArgumentError } from 'commander';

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
