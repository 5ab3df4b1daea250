import { counted } from '../common/count.ts';
import { BadCall } from '../common/failure.ts';
import { preview as previewStep } from '../runtime/preview.ts';
import type { WorkspaceOptions } from '../runtime/workspace.ts';
import { write } from './output.ts';
import { JsonRows, TableRows } from './result-rows.ts';
import { splitParam } from './running.ts';
import { withInterruptions } from './signals.ts';
import { targetOf, withWorkspace } from './workspace.ts';

export interface PreviewOptions extends WorkspaceOptions {
  param?: string[];
  paramFile?: string;
  rows: string;
  json?: boolean;
}

export async function preview(mapping: string, step: string, options: PreviewOptions): Promise<void> {
  if (!/^\d{1,9}$/.test(options.rows)) throw new BadCall(`--rows cannot be "${options.rows}".`, 'Give a whole number.');
  const printer = options.json ? new JsonRows() : new TableRows();
  await withWorkspace(options, mapping, async (workspace) => {
    const call = {
      target: targetOf(workspace, mapping),
      step,
      rows: Number(options.rows),
      params: (options.param ?? []).map(splitParam),
      paramFile: options.paramFile,
      log: (line: string) => void write(process.stderr, `${line}\n`),
    };
    const rejected = await withInterruptions((interruptions) =>
      previewStep(
        workspace,
        call,
        interruptions,
        (batch) => void write(process.stdout, workspace.secrets.mask(printer.add(batch))),
      ),
    );
    write(process.stdout, printer.end(0));
    if (rejected > 0) write(process.stderr, `A session would reject ${counted(rejected, 'row')} up to this step.\n`);
  });
}
