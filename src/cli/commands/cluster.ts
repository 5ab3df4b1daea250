import { type Command, InvalidArgumentError, Option } from 'commander';
import { DURATION_FIX, parseDuration } from '../../common/duration.ts';
import type { WorkerOptions } from '../working.ts';
import { positive, projectCommand, repeated } from './shared.ts';

function duration(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) throw new InvalidArgumentError(DURATION_FIX);
  return milliseconds;
}

export function clusterCommands(): Command[] {
  return [
    projectCommand('worker', "Do a cluster's work on this machine", ['', '--label plant --slots 4 --env prod'])
      .option('--label <label>', 'also takes the tasks with this "runs_on"; repeat it for more', repeated)
      .option('--slots <count>', 'how many tasks it runs at once', positive, 16)
      .option('--name <name>', "what it is shown as (default: this machine's name)")
      .addOption(
        new Option('--drain <duration>', 'how long working tasks get to end when it is told to stop')
          .argParser(duration)
          .default(600_000, '10m'),
      )
      .action(async (options: WorkerOptions) => (await import('../working.ts')).work(options)),

    projectCommand('workers', "List a cluster's workers and what they run", ['', '--json'])
      .option('--json', 'prints them as JSON')
      .action(async (options: object) => (await import('../working.ts')).listWorkers(options)),
  ];
}
