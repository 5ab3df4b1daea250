import { Command } from 'commander';

export function onConnection(name: string, description: string, example: string): Command {
  return new Command(name)
    .description(description)
    .argument('<connection>', "a URL, a connection's name, or the path of a data file or folder")
    .option('--json', 'prints JSON')
    .option('--env <name>', 'the environment whose connections to use')
    .addHelpText('after', `\nExample:\n  millrace ${name} ${example}`);
}

export function connectionCommands(): Command[] {
  return [
    onConnection('tables', "List a connection's tables, or a table's columns", 'warehouse orders')
      .argument('[table]', 'with --json, its first rows are given too')
      .action(async (connection: string, table: string | undefined, options: object) =>
        (await import('../connections.ts')).tables(connection, table, options),
      ),
    onConnection('connect', 'Try a connection, and change nothing', 'warehouse').action(
      async (connection: string, options: object) => (await import('../connections.ts')).connect(connection, options),
    ),
  ];
}
