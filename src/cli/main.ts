import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { BadCall, messageOf } from '../common/failure.ts';

const program = new Command('millrace').version(version).exitOverride();

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
    return;
  }
  process.stderr.write(`${messageOf(error)}\n`);
  process.exitCode = error instanceof BadCall ? 2 : 1;
});
