import { Command } from 'commander';
import type { FlowOptions } from '../flow-inspecting.ts';
import { positive, projectCommand } from './shared.ts';

const ITEM = ['<item>', 'its file name or its id'] as const;
const LIMIT = ['--limit <count>', 'how many items (default: 50)', positive] as const;
const JSON_OPTION = ['--json', 'prints JSON'] as const;

const code = (): Promise<typeof import('../flow-inspecting.ts')> => import('../flow-inspecting.ts');

function ofFlow(name: string, description: string, examples: string[]): Command {
  return projectCommand(`flow ${name}`, description, examples)
    .name(name)
    .argument('<flow>', 'its name, or the path of its file');
}

export function flowCommands(): Command[] {
  const mending = (action: 'replay' | 'drop', description: string): Command =>
    ofFlow(action, description, ['save_files report.csv', 'save_files --all'])
      .argument('[items...]', 'their file names or ids')
      .option('--all', 'every dead letter')
      .option(...JSON_OPTION)
      .action(async (flow: string, items: string[], options: FlowOptions) =>
        (await code()).mend(action, flow, items, options),
      );
  const commands = [
    ofFlow('queues', 'Show what waits, and why', ['save_files', 'save_files save --json'])
      .argument('[processor]', 'lists the items that wait for it')
      .option(...LIMIT)
      .option(...JSON_OPTION)
      .action(async (flow: string, processor: string | undefined, options: FlowOptions) =>
        (await code()).queues(flow, processor, options),
      ),
    ofFlow('dead', 'List the dead letters, with their errors', ['save_files'])
      .option(...LIMIT)
      .option(...JSON_OPTION)
      .action(async (flow: string, options: FlowOptions) => (await code()).dead(flow, options)),
    ofFlow('trace', 'Show what has happened to an item', ['save_files report.csv'])
      .argument(...ITEM)
      .option(...LIMIT)
      .option(...JSON_OPTION)
      .action(async (flow: string, item: string, options: FlowOptions) => (await code()).trace(flow, item, options)),
    ofFlow('content', 'Print the content of a queued item or a dead letter', ['save_files report.csv'])
      .argument(...ITEM)
      .action(async (flow: string, item: string, options: FlowOptions) => (await code()).content(flow, item, options)),
    mending('replay', 'Queue dead letters again where they failed'),
    mending('drop', 'Delete dead letters'),
    ofFlow('release', 'On a cluster, go on without the workers that are down, and their queued items', [
      'save_files',
    ]).action(async (flow: string, options: FlowOptions) => (await code()).release(flow, options)),
  ];
  const flow = new Command('flow')
    .description("Look into a flow's queues, and mend its dead letters")
    .addHelpText('after', '\nExamples:\n  millrace flow dead save_files\n  millrace flow replay save_files --all');
  for (const command of commands) flow.addCommand(command.exitOverride());
  return [flow];
}
