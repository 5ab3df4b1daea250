import { Command } from 'commander';
import type { CopyOptions } from '../copying.ts';
import { positive } from './shared.ts';

const EXAMPLES = `
Examples:
  millrace copy orders.csv sqlite:shop.db
  millrace copy sqlite:shop.db postgres://me@localhost/warehouse --table orders --table people=staff
  millrace copy shop warehouse --table orders --mode incremental --cursor updated_at
  millrace copy shop warehouse --mode cdc --watch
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
    .option('--mode <mode>', 'full (the default), incremental, append, history or cdc')
    .option('--cursor <column>', 'a column that rises whenever a row is added or changed')
    .option('--lookback <amount>', 'how far before its position a run reads again (default: 5m, or 0 for a number)')
    .option('--deletes <way>', 'hard, soft or skip: what becomes of a row that has left the source')
    .option('--history', 'with --mode cdc, keeps a version for every change')
    .option('--reload', 'starts again, and replaces the rows')
    .option('--watch', 'with --mode cdc, goes on following the log until it is interrupted')
    .option('--parallel <count>', 'how many tables, or key ranges of one, are read at once', positive)
    .option('--alter-schema', 'also widens tables that Millrace did not create')
    .option('--format <format>', 'csv, tsv, json, jsonl, parquet or xlsx, for the files that are created in a folder')
    .option('--env <name>', 'the environment whose connections to use')
    .addHelpText('after', EXAMPLES)
    .action(async (from: string, to: string, options: CopyOptions) => {
      await (await import('../copying.ts')).copy(from, to, options);
    });
}
