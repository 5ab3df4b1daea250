import { Command, Option } from 'commander';
import type { AdminOptions, ServeOptions } from '../serving.ts';
import { projectCommand } from './shared.ts';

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
      (await serving()).manage(noun, verb ?? 'list', name, options),
    );
}

export function serveCommands(): Command[] {
  return [
    projectCommand('serve', 'Run the scheduler, the API and the web app', ['', '--port 8080 --env prod'])
      .option('--port <port>', 'where to listen; 0 takes a free port', '4680')
      .option('--host <host>', 'the address to listen on', '127.0.0.1')
      .option('--drain <duration>', 'how long working tasks get to end when it is told to stop', '30s')
      .action(async (options: ServeOptions) => (await serving()).serve(options)),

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
      .option('--expires-in <duration>', 'how long it works (default: for ever)'),
    managing('secrets', 'Manage encrypted secrets', ['set', 'remove'], ['set PG < password.txt', 'remove PG']),
  ];
}

/** How a server runs a run in a process of its own. */
export function hostCommand(): Command {
  return new Command('host')
    .arguments('<id> <resumption>')
    .action(async (id: string, resumption: string) => (await serving()).host(id, JSON.parse(resumption)));
}
