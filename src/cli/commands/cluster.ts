import { Argument, type Command } from 'commander';
import type { TrialOptions } from '../trial/trial.ts';
import type { WorkerOptions } from '../working.ts';
import { drainOption, positive, projectCommand, repeated } from './shared.ts';

export function clusterCommands(): Command[] {
  return [
    projectCommand('worker', "Do a cluster's work on this machine", ['', '--label plant --slots 4 --env prod'])
      .option('--label <label>', 'also takes the tasks with this "runs_on"; repeat it for more', repeated)
      .option('--slots <count>', 'how many tasks it runs at once', positive, 16)
      .option('--name <name>', "what it is shown as (default: this machine's name)")
      .addOption(drainOption('10m'))
      .action(async (options: WorkerOptions) => (await import('../working.ts')).work(options)),

    projectCommand('cluster', 'Try a cluster on this machine: PostgreSQL, Temporal, a server and workers', [
      'trial',
      'trial --workers 4 --label plant',
    ])
      .addArgument(new Argument('<action>', 'it runs until Ctrl-C, and keeps nothing').choices(['trial']))
      .option('--workers <count>', 'how many workers it starts', positive, 2)
      .option('--label <label>', 'gives every worker this label; repeat it for more', repeated)
      .option('--port <port>', 'where the server listens; 0 takes a free port', '4680')
      .action(async (_: string, options: TrialOptions) => (await import('../trial/trial.ts')).trial(options)),

    projectCommand('workers', "List a cluster's workers and what they run", ['', '--json'])
      .option('--json', 'prints them as JSON')
      .action(async (options: object) => (await import('../working.ts')).listWorkers(options)),
  ];
}
