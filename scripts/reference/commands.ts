// The command line's declarations as Markdown.
import type { Command } from 'commander';
import { commands } from '../../src/cli/commands/list.ts';
import { withServerOption } from '../../src/cli/commands/serve.ts';
import { prose, table } from './markdown.ts';

const SHARED = ['--project', '--env', '--server'];

/** Commander keeps added help only as a listener, so the examples are read from what it prints. */
function examplesOf(command: Command): string {
  let help = '';
  const writeOut = (text: string) => {
    help += text;
  };
  command.configureOutput({ writeOut }).outputHelp();
  return help.match(/(?<=^ {2})millrace .*/gm)?.join('\n') ?? '';
}

function sectionsOf(command: Command, parents = ''): string[] {
  const name = parents + command.name();
  if (command.commands.length > 0) return command.commands.flatMap((inner) => sectionsOf(inner, `${name} `));
  const help = command.createHelp();
  const isShared = ({ long = '' }) => SHARED.includes(long);
  const rows = [
    ...command.registeredArguments.map((each) => [`\`${each.name()}\``, prose(help.argumentDescription(each))]),
    ...command.options
      .filter((each) => !isShared(each))
      .map((each) => [`\`${each.flags}\``, prose(help.optionDescription(each))]),
  ].filter(([, meaning]) => meaning);
  const shared = command.options.filter(isShared).map(({ long }) => `\`${long}\``);
  const examples = examplesOf(command);
  const parts = [
    `## ${name}`,
    `\`millrace ${name} ${command.usage()}\``,
    `${prose(command.description())}.`,
    rows.length > 0 && table(['Argument or option', 'Meaning'], rows),
    shared.length > 0 && `[Shared options](#shared-options): ${shared.join(', ')}.`,
    examples && `\`\`\`sh\n${examples}\n\`\`\``,
  ];
  return [parts.filter(Boolean).join('\n\n')];
}

export function commandSections(): string[] {
  const all = commands().map(withServerOption);
  const options = all.flatMap((command) => command.options);
  const shared = SHARED.flatMap((name) => options.find(({ long }) => long === name) ?? []);
  const rows = shared.map(({ flags, description, envVar }) => [
    `\`${flags}\``,
    prose(envVar ? `${description} (default: $${envVar})` : description),
  ]);
  return [
    `## Shared options\n\n${table(['Option', 'Meaning'], rows)}`,
    ...all.flatMap((command) => sectionsOf(command)),
  ];
}
