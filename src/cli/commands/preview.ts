import type { Command } from 'commander';
import type { PreviewOptions } from '../previewing.ts';
import { projectCommand, repeated } from './shared.ts';

export function previewCommand(): Command {
  return projectCommand('preview', "Show the first rows of a mapping's step, and write nothing", [
    'm_totals labelled --param-file nightly.par',
    "m_totals totals --param 'InputFile1=data/invoices.csv' --rows 5 --json",
  ])
    .argument('<mapping>', 'its name, or the path of its file')
    .argument('<step>', 'a step, or step.group')
    .option('--param <name=value>', 'sets a parameter; may be repeated', repeated)
    .option('--param-file <file>', 'a PowerCenter parameter file')
    .option('--rows <count>', 'how many rows to show', '20')
    .option('--json', 'prints an array of objects')
    .action(async (mapping: string, step: string, options: PreviewOptions) =>
      (await import('../previewing.ts')).preview(mapping, step, options),
    );
}
