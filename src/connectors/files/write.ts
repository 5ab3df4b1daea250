import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { Failure } from '../../common/failure.ts';
import type { WorkContext } from '../connector.ts';
import type { Load, Rows } from '../database.ts';
import { fittedBatches, hasChecks } from '../loading/fit.ts';
import { foldCase, planLayout, rulesFor } from '../loading/layout.ts';
import { withScratch } from '../scratch.ts';
import { takeTurn } from '../turns.ts';
import type { FileFormat } from './formats.ts';
import { mergeRows } from './merge.ts';
import { publish, versionOf } from './publish.ts';

/** The load's rows under the file's names and with its key, checked as they are read. */
function laidOut(load: Load, label: string, old: Rows | undefined) {
  // A file takes whatever type its new rows have, so only the names of its columns count.
  const existing = old && {
    key: old.key,
    columns: old.columns.map(({ name }) => {
      const source = load.rows.columns.find((column) => foldCase(column.name) === foldCase(name));
      return { name, type: source?.type ?? ({ kind: 'text' } as const), typeName: '', nullable: true };
    }),
  };
  const layout = planLayout(load, existing, { ignoresCase: false });
  const rules = rulesFor(layout).map((rule) => ({ ...rule, convert: undefined }));
  const rows: Rows = {
    ...load.rows,
    columns: layout.placements.map(({ source, name }) => ({
      ...source,
      name,
      nullable: source.nullable && !layout.key.includes(name),
    })),
    key: layout.key,
    read: () => fittedBatches(label, load.rows, rules),
    shortcuts: hasChecks(rules) ? undefined : load.rows.shortcuts,
  };
  return { rows, layout };
}

/** Undefined if another process replaced the file while its rows were being merged. */
async function attempt(
  path: string,
  format: FileFormat,
  load: Load,
  context: WorkContext,
): Promise<number | undefined> {
  const version = versionOf(path);
  const hasKey = (load.declaredKey ?? load.rows.key).length > 0;
  const label = basename(path);
  const old =
    load.mode === 'merge' && (hasKey || format.keepsKeys) && existsSync(path)
      ? await format.rows(path, label, true)
      : undefined;
  const { rows, layout } = laidOut(load, label, old);
  const kept = layout.merges && old?.estimatedCount !== 0 ? old : undefined;
  const lacking = kept && layout.key.find((name) => !kept.columns.some((column) => column.name === name));
  if (lacking !== undefined) {
    throw new Failure(
      `${path} has no column "${lacking}", so its rows cannot be merged by that key.`,
      'Remove the file.',
    );
  }

  return withScratch(async (scratch) => {
    const merged = kept || layout.lastWins ? await mergeRows(kept, rows, scratch, context) : undefined;
    const draft = scratch.newPath();
    const count = await format.write(draft, merged?.rows ?? rows);
    context.signal.throwIfAborted();
    const published = await publish(draft, path, () => !layout.merges || versionOf(path) === version);
    return published ? (merged?.written ?? count) : undefined;
  }, dirname(path));
}

export function loadFile(named: string, format: FileFormat, load: Load, context: WorkContext): Promise<number> {
  mkdirSync(dirname(named), { recursive: true });
  const path = existsSync(named) ? realpathSync(named) : named;
  return takeTurn(`write ${path}`, context.signal, async () => {
    for (;;) {
      const count = await attempt(path, format, load, context);
      if (count !== undefined) return count;
    }
  });
}
