import type { Command } from 'commander';
import { projectCommand, RUN_ID } from './shared.ts';

export function controlCommands(): Command[] {
  return [
    projectCommand('stop', "Ask a run's tasks to end, and kill those that outlast the grace period", ['last'])
      .argument(...RUN_ID)
      .action(async (id: string, options: object) => (await import('../controlling.ts')).halt(id, 'STOPPED', options)),

    projectCommand('abort', "Kill a run's tasks at once", ['3fa9c2d1'])
      .argument(...RUN_ID)
      .action(async (id: string, options: object) => (await import('../controlling.ts')).halt(id, 'ABORTED', options)),

    projectCommand('raise', 'Raise an event in a run', ['last approved'])
      .argument(...RUN_ID)
      .argument('<event>', 'the event that a task waits for')
      .action(async (id: string, event: string, options: object) =>
        (await import('../controlling.ts')).raise(id, event, options),
      ),
  ];
}
