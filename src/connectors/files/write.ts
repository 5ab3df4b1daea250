import { existsSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { Failure } from '../../common/failure.ts';
import type { WorkContext } from '../connector.ts';
import type { Rows } from '../database.ts';
import { COMMA } from '../formats/bytes.ts';
import { type ColumnRule, fittedBatches, hasChecks } from '../loading/fit.ts';
import { foldCase, type Layout, planLayout, rulesFor } from '../loading/layout.ts';
import type { Write } from '../loading/writer.ts';
import { withScratch } from '../scratch.ts';
import type { FileFormat, FileRows } from './formats.ts';
import { mergeRows } from './merge.ts';

export interface FileState {
  path: string;
  format: FileFormat;
  /** Where its rows are now: at `path`, or in a draft. */
  current: string;
}

interface FilePlan {
  /** The rows that are there, if any of them stay. */
  kept?: FileRows;
  layout: Layout;
  rules: ColumnRule[];
}

/** A file with no bytes, which is how JSON Lines holds no rows, names no columns. */
export async function storedRows(path: string, label: string, format: FileFormat): Promise<FileRows> {
  if (statSync(path).size > 0) return format.rows(path, label, true);
  return { label, columns: [], key: [], estimatedCount: 0, async *read() {} };
}

/** Stored values keep their spelling, so 2.75 would come to stand under 1,50 and make text of the column. */
async function refuseOtherDecimalMark({ path, format, current }: FileState, old: FileRows, rows: Rows): Promise<void> {
  const getsFractions = (name: string) =>
    rows.columns.some(({ name: own, type }) => foldCase(own) === foldCase(name) && /decimal|float/.test(type.kind));
  const doubted = old.columns.filter(({ name, type }) => type.kind === 'text' && getsFractions(name));
  if (doubted.length === 0 || old.delimiter === undefined || old.delimiter === COMMA) return;
  const { columns } = await format.rows(current, basename(path));
  const number = doubted.find(({ name }) => columns.find((each) => each.name === name)?.type.kind === 'decimal');
  if (!number) return;
  throw new Failure(
    `The numbers in the column "${number.name}" of ${path} are spelt otherwise than new ones would be.`,
    'Set "decimal" to the mark that the file uses, "," or ".".',
  );
}

/** A column of JSON that has held only strings so far must not turn the objects that join them into text. */
async function rowsToMerge(file: FileState, { rows }: Write): Promise<FileRows> {
  const { path, format, current } = file;
  const old = await storedRows(current, basename(path), format);
  await refuseOtherDecimalMark(file, old, rows);
  const getsJson = (name: string) =>
    rows.columns.some((column) => column.type.kind === 'json' && foldCase(column.name) === foldCase(name));
  const names = old.columns.flatMap(({ name, type }) => (type.kind !== 'json' && getsJson(name) ? name : []));
  return (names.length > 0 && (await format.rowsWithJson?.(current, basename(path), names))) || old;
}

export async function planFile({ path, format, current }: FileState, write: Write): Promise<FilePlan> {
  const mayHaveKey = (write.declaredKey ?? write.rows.key).length > 0 || format.keepsKeys;
  const readsOld = write.mode === 'merge' ? mayHaveKey : write.mode !== 'replace';
  const old = readsOld && existsSync(current) ? await rowsToMerge({ path, format, current }, write) : undefined;
  // A file takes whatever type its new rows have, so only the names of its columns count.
  const existing = old && {
    key: old.key,
    columns: (old.columns.length > 0 ? old : write.rows).columns.map(({ name }) => {
      const source = write.rows.columns.find((column) => foldCase(column.name) === foldCase(name));
      return { name, type: source?.type ?? ({ kind: 'text' } as const), typeName: '', nullable: true };
    }),
  };
  const layout = planLayout(write, existing, { ignoresCase: false });
  const rules = rulesFor(layout).map((rule) => ({ ...rule, convert: undefined }));
  return { kept: layout.mode === 'replace' ? undefined : old, layout, rules };
}

/** Writes the whole of the file's next version to `draft`. */
export async function writeFile(file: FileState, write: Write, draft: string, context: WorkContext): Promise<number> {
  const { path, format } = file;
  const { kept, layout, rules } = await planFile(file, write);
  const { mode } = layout;
  // Appended rows are held to a key only by a file that remembers one.
  const key = mode === 'insert' && !(format.keepsKeys && (kept?.key ?? layout.key).length > 0) ? [] : layout.key;
  const rows: Rows = {
    ...write.rows,
    columns: layout.placements.map(({ source, name }) => ({
      ...source,
      name,
      nullable: source.nullable && !layout.key.includes(name),
    })),
    key,
    read: () => fittedBatches(basename(path), write.rows, rules),
    shortcuts: hasChecks(rules) ? undefined : write.rows.shortcuts,
  };
  const isEmpty = !kept || kept.estimatedCount === 0;
  if (isEmpty && (mode === 'update' || mode === 'delete')) {
    await format.write(draft, { ...(kept as Rows), shortcuts: undefined }, kept);
    return 0;
  }
  const addsNothing = isEmpty && kept?.columns.every(({ name }, index) => rows.columns[index]?.name === name);
  const old = addsNothing ? undefined : kept;
  const lacking = old && key.find((name) => !old.columns.some((column) => column.name === name));
  if (lacking !== undefined) {
    throw new Failure(
      `${path} has no column "${lacking}", so its rows cannot be merged by that key.`,
      'Remove the file.',
    );
  }
  if (!old && !layout.lastWins && !(mode === 'insert' && key.length > 0)) return format.write(draft, rows, kept);

  return withScratch(async (scratch) => {
    const merged = await mergeRows(old, rows, mode === 'replace' ? 'upsert' : mode, scratch, context);
    await format.write(draft, merged.rows, kept);
    return merged.written;
  }, dirname(path));
}
