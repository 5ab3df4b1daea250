import { setDefaultAutoSelectFamilyAttemptTimeout } from 'node:net';
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { BadCall, messageOf } from '../common/failure.ts';
import { commands } from './commands/list.ts';
import { hostCommands, withServerOption } from './commands/serve.ts';
import { printFailure } from './output.ts';

// Each running DuckDB statement takes one of these threads, and file I/O would wait behind the default four.
process.env.UV_THREADPOOL_SIZE ??= '32';
// Later Nodes have this. Without it, pg loads all of fetch to learn where it runs, which takes 30 ms.
if (!('navigator' in globalThis)) Object.assign(globalThis, { navigator: { userAgent: 'Node.js/20' } });
// Node gives each of a host's addresses 250 ms, and so fails on a distant server that has IPv6 too.
setDefaultAutoSelectFamilyAttemptTimeout(2000);

const EXAMPLES = `
Examples:
  millrace init my-pipelines              start a project
  millrace run sales --param region=eu    run a workflow
  millrace copy orders.csv sqlite:shop.db copy data with no workflow
  millrace logs last                      read the latest run's log

Exit status: 0 succeeded; 1 did not succeed; 2 a bad call or definition, and nothing ran.`;

const program = new Command('millrace')
  .description('Runs data pipelines from YAML files.')
  .version(version)
  .exitOverride()
  .addHelpText('after', EXAMPLES);

for (const command of commands()) program.addCommand(withServerOption(command).copyInheritedSettings(program));
for (const command of hostCommands()) program.addCommand(command, { hidden: true });

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    process.stderr.write(`${messageOf(error)}\n`);
    process.exitCode = error instanceof BadCall ? 2 : 1;
  }
  if (process.exitCode !== 0 && process.argv.includes('--json')) printFailure(messageOf(error));
});
