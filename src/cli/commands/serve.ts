import { Argument, Command, Option } from 'commander';
import { BadCall } from '../../common/failure.ts';
import type { AdminOptions } from '../managing.ts';
import type { ServeOptions } from '../serving.ts';
import { drainOption, duration, projectCommand, repeated } from './shared.ts';

const serving = (): Promise<typeof import('../serving.ts')> => import('../serving.ts');
const role = (): Option =>
  new Option('--role <role>', 'what it may do').choices(['viewer', 'operator', 'editor', 'admin']).default('viewer');

function managing(
  noun: 'users' | 'tokens' | 'secrets',
  description: string,
  verbs: string[],
  examples: string[],
): Command {
  return projectCommand(noun, description, examples)
    .argument('[action]', `${verbs.join(', ')} (default: list them)`)
    .argument('[name]')
    .action(async (verb: string | undefined, name: string | undefined, options: AdminOptions) =>
      (await import('../managing.ts')).manage(noun, verb ?? 'list', name, options),
    );
}

export function serveCommands(): Command[] {
  return [
    projectCommand('serve', 'Run the scheduler, the API and the web app', ['', '--port 8080 --env prod'])
      .option('--port <port>', 'where to listen; 0 takes a free port', '4680')
      .option('--host <host>', 'the address to listen on', '127.0.0.1')
      .addOption(drainOption('30s'))
      .action(async (options: ServeOptions) => (await serving()).serve(options)),

    projectCommand('backfill', "Have a server queue a run for each of a schedule's past slots", [
      'nightly --from 2030-01-01 --to 2030-01-31 --server http://127.0.0.1:4680',
    ])
      .argument('<workflow>', 'its name')
      .requiredOption('--from <date>', "the first date or time, in the workflow's zone")
      .requiredOption('--to <date>', 'the last, which is included')
      .option('--param <name=value>', 'sets a variable; repeat it for more', repeated)
      .option('--json', 'prints the runs as JSON')
      .action(() => {
        throw new BadCall('A backfill is queued on a server.', 'Give --server, or run one slot with "run --for".');
      }),

    projectCommand('backup', "Write the project's state to a file, even while it is in use", ['state.tgz'])
      .argument('<file>', 'the archive to create')
      .action(async (file: string, options: object) => (await import('../backups.ts')).backup(file, options)),

    projectCommand('restore', "Replace the project's state with a backup", ['state.tgz'])
      .argument('<file>', 'the archive')
      .action(async (file: string, options: object) => (await import('../backups.ts')).restore(file, options)),

    projectCommand('store', "Copy the project's history and state into the store that MILLRACE_STORE names", [
      'copy',
      'copy --env prod',
    ])
      .addArgument(new Argument('<action>', 'it can be interrupted, and run again').choices(['copy']))
      .action(async (_: string, options: object) => (await import('../backups.ts')).copyToShared(options)),

    managing(
      'users',
      "Manage a server's users",
      ['add', 'link', 'remove'],
      ['add ops@example.com --role operator', 'link owner'],
    ).addOption(role()),
    managing(
      'tokens',
      "Manage a server's tokens",
      ['add', 'remove'],
      ['add ci --role operator --expires-in 90d', 'remove ci'],
    )
      .addOption(role())
      .option('--expires-in <duration>', 'how long it works (default: for ever)', duration),
    managing('secrets', 'Manage encrypted secrets', ['set', 'remove'], ['set PG < password.txt', 'remove PG']),
  ];
}

/** How a server or pmcmd gives a run or a flow a process of its own. */
export function hostCommands(): Command[] {
  return [
    new Command('host')
      .arguments('<id> <resumption>')
      .action(async (id: string, resumption: string) => (await serving()).host(id, JSON.parse(resumption))),
    new Command('host-detached')
      .arguments('<order>')
      .action(async (order: string) => (await import('../pmcmd/detached.ts')).hostDetached(JSON.parse(order))),
    new Command('host-errand')
      .arguments('<errand>')
      .action(async (errand: string) => (await serving()).hostErrand(JSON.parse(errand))),
    new Command('host-flow').action(async () => (await serving()).hostFlow()),
  ];
}

const REMOTE = new Set(['run', 'resume', 'backfill', 'runs', 'logs', 'stop', 'abort', 'raise', 'list', 'variables']);

export function withServerOption(command: Command): Command {
  if (!REMOTE.has(command.name())) return command;
  return command
    .addOption(
      new Option('--server <url>', 'does it on this server, with the token in $MILLRACE_TOKEN').env('MILLRACE_SERVER'),
    )
    .hook('preAction', () => {
      if (command.opts().server) command.action(async () => (await import('../remote.ts')).callServer(command));
    });
}
