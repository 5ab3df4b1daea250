import { Argument, Command } from 'commander';
import { importers } from '../../import/list.ts';
import type { ImportOptions } from '../importing.ts';
import { repeated } from './shared.ts';

export function importCommand(): Command {
  return new Command('import')
    .description("Turn another product's exports into a project, with a report")
    .addArgument(new Argument('<product>').choices(Object.keys(importers)))
    .argument('<files...>', 'the exports; together they make one project')
    .requiredOption('--out <folder>', 'where to write it')
    .option('--map-path <old=new>', 'moves the paths that start with old; repeat it for more', repeated)
    .option('--force', 'replaces files that are there')
    .option('--json', 'prints the report as JSON')
    .addHelpText(
      'after',
      "\nExample:\n  millrace import powercenter exports/*.xml --out pipelines --map-path 'C:\\infa=/srv/data'",
    )
    .action(async (product: keyof typeof importers, files: string[], options: ImportOptions) =>
      (await import('../importing.ts')).runImport(product, files, options),
    );
}
