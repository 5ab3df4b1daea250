import { join } from 'node:path';
import { counted } from '../common/count.ts';
import { BadCall } from '../common/failure.ts';
import { type ImportCall, importProject } from '../import/import.ts';
import { summaryOf } from '../import/report.ts';
import { print, printJson } from './output.ts';

export interface ImportOptions {
  out: string;
  mapPath?: string[];
  force?: boolean;
  json?: boolean;
}

function splitMove(move: string): [string, string] {
  const [, from, to] = /^([^=]+)=(.+)$/s.exec(move) ?? [];
  if (from === undefined || to === undefined)
    throw new BadCall(`--map-path "${move}" is not two paths.`, 'Write OLD=NEW.');
  return [from, to];
}

export async function runImport(
  product: ImportCall['product'],
  files: string[],
  { out, mapPath = [], force, json }: ImportOptions,
): Promise<void> {
  const report = await importProject({ product, files, out, force, movedPaths: mapPath.map(splitMove) });
  if (json) return printJson(report);
  const left = `${counted(report.connections.length, 'connection')} and ${counted(report.secrets.length, 'secret')} to fill in`;
  print(...summaryOf(report), left, `Read ${join(out, 'IMPORT.md')} next.`);
}
