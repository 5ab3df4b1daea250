import { type Command, Option } from 'commander';
import type { ResumeOptions, RunOptions } from '../running.ts';
import { projectCommand, RUN_ID, repeated } from './shared.ts';

export function runCommands(): Command[] {
  return [
    projectCommand('run', 'Run a workflow, a reusable task or a flow', [
      'sales',
      'workflows/nightly.yaml --param region=eu --env prod',
      'wf_nightly --param-file nightly.par --dry-run',
      'sales --from check --json',
      'save_files --watch',
    ])
      .argument('<name>', 'its name, or the path of its file')
      .option('--param <name=value>', 'sets a variable or a session parameter; repeat it for more', repeated)
      .option('--param-file <file>', "a PowerCenter parameter file, in place of the workflow's own")
      .addOption(new Option('--task <task>', 'runs only this task').conflicts('from'))
      .option('--from <task>', 'runs this task and those after it')
      .option('--for <date>', 'the value of scheduledfor (default: the start)')
      .option('--watch', 'keeps a flow, or a replication in the mode cdc, running until it is interrupted')
      .option('--dry-run', 'prints the plan, and each value with where it came from')
      .option('--json', 'prints the run as JSON')
      .action(async (target: string, options: RunOptions) => (await import('../running.ts')).run(target, options)),

    projectCommand('resume', 'Go on with an interrupted, failed, stopped or suspended run', [
      'last',
      '3fa9c2d1 --corrected',
    ])
      .argument(...RUN_ID)
      .option('--corrected', 'uses the definition as it is now, and not as the run started')
      .option('--json', 'prints the run as JSON')
      .action(async (id: string, options: ResumeOptions) => (await import('../running.ts')).resume(id, options)),
  ];
}
