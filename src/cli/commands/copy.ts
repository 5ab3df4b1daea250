import { Command, Option } from 'commander';
import type { CopyOptions } from '../copying.ts';

const EXAMPLES = `
Examples:
  millrace copy orders.csv sqlite:shop.db
  millrace copy sqlite:shop.db postgres://me@localhost/warehouse --table orders --table people=staff
  millrace copy shop exports/ --format parquet
  millrace copy shop large.csv --query "SELECT * FROM orders WHERE total > 100"
  millrace copy changes.csv shop --query "REPLICATE orders (id BIGINT PRIMARY KEY) SELECT * FROM changes"`;

export function copyCommand(): Command {
  const collect = (value: string, earlier: string[] = []) => [...earlier, value];
  return new Command('copy')
    .description('Copy tables between databases and files, with no workflow file')
    .argument('<from>', "a URL, a connection's name, or the path of a data file or folder")
    .argument('<to>', 'the same')
    .option('--table <name[=dest]>', 'a table or a pattern; repeat it for more (default: every table)', collect)
    .option('--query <sql>', 'a SELECT whose result to copy, or REPLICATE statements')
    .option('--key <a,b>', "the columns of the primary key (default: the source's)")
    .option('--mode <mode>', '"full" replaces the rows', 'full')
    .addOption(new Option('--cursor <column>').hideHelp())
    .option('--format <format>', 'csv, tsv, jsonl or parquet, for the files that are created in a folder')
    .option('--env <name>', 'the environment whose connections to use')
    .addHelpText('after', EXAMPLES)
    .action(async (from: string, to: string, options: CopyOptions) => {
      await (await import('../copying.ts')).copy(from, to, options);
    });
}
