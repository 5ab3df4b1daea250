import { Command } from 'commander';

const EXAMPLES = `
Examples:
  millrace query warehouse "SELECT count(*) FROM orders"
  millrace query sqlite:shop.db "SELECT * FROM orders LIMIT 5" --json
  millrace query orders.parquet "SELECT region, sum(total) FROM orders GROUP BY region"`;

export function queryCommand(): Command {
  return new Command('query')
    .description('Run SQL on a database, a data file or a folder of them, and print the rows')
    .argument('<connection>', "a URL, a connection's name, or the path of a data file or folder")
    .argument('<sql>', 'the statements; a file is a table, named without its extension')
    .option('--json', 'print an array of objects')
    .option('--env <name>', 'the environment whose connections to use')
    .addHelpText('after', EXAMPLES)
    .action(async (connection: string, sql: string, options: { json?: boolean; env?: string }) => {
      await (await import('../querying.ts')).query(connection, sql, options);
    });
}
