import type { Command } from 'commander';
import type { RunsOptions } from '../history.ts';
import { positive, projectCommand, RUN_ID } from './shared.ts';

export function historyCommands(): Command[] {
  return [
    projectCommand('runs', 'List runs, the newest first', ['', 'sales --limit 5 --json'])
      .argument('[workflow]', "only this workflow's")
      .option('--limit <count>', 'how many (default: 20, and with --json all)', positive)
      .option('--json', 'prints them as a JSON array')
      .action(async (workflow: string | undefined, options: RunsOptions) =>
        (await import('../history.ts')).runs(workflow, options),
      ),

    projectCommand('logs', "Print a run's log", ['last', '3fa9c2d1 orders --follow'])
      .argument(...RUN_ID)
      .argument('[task]', "only this task's, with its hooks and the tasks within it")
      .option('-f, --follow', 'keeps printing until the run ends')
      .action(async (id: string, task: string | undefined, options: object) =>
        (await import('../history.ts')).logs(id, task, options),
      ),
  ];
}
