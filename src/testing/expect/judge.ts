// Holds what a run did and left against what its test expects.
import { readdirSync, readFileSync } from 'node:fs';
import { formatDuration } from '../../common/duration.ts';
import { Failure } from '../../common/failure.ts';
import type { ResultBatch } from '../../connectors/database.ts';
import { statIfThere } from '../../connectors/local/complete-files.ts';
import { dataPath } from '../../connectors/local/project-path.ts';
import type { Path } from '../../definition/component.ts';
import type { Expected } from '../schema.ts';
import type { Stage } from '../stage.ts';
import { readExpected, readFileRows, readTable } from '../tables.ts';
import type { ExpectedFile, ExpectedRows } from './fields.ts';
import { type Found, listMismatches, type Mismatch, recordMismatches } from './records.ts';
import { rowsDifference } from './rows.ts';
import { type Difference, textDifference } from './text.ts';

/** What a run did, beside the files, tables and mail that it left. */
export interface Happened {
  /** By the keys of `expect` that take one value, and `variables`. */
  run: Found & { status: string; error: string | null };
  took: number;
  tasks: Map<string, Found>;
  steps: Map<string, ResultBatch>;
  routes: Map<string, Found[]>;
  deadLetters: Found[];
}

const at = (path: Path, difference: Difference | undefined): Mismatch[] =>
  difference ? [{ ...difference, path }] : [];
const brief = (text: unknown): string => JSON.stringify(String(text).slice(0, 100));

function itemSummary({ content, attributes }: Found): string {
  const { filename, 'error.message': error } = Object(attributes);
  return `${brief(filename)}: ${brief(content)}${error ? `, which failed with ${brief(error)}` : ''}`;
}

async function tableDifference(
  expected: ExpectedRows,
  read: () => Promise<ResultBatch> | ResultBatch,
  stage: Stage,
): Promise<Difference | undefined> {
  let says = 'cannot be read.';
  try {
    const found = await read();
    if (typeof expected === 'number') return rowsDifference(expected, found);
    const { table, isOrdered } = expected;
    says = 'expects rows that cannot be read.';
    return rowsDifference('columns' in table ? table : await readExpected(stage, table, found), found, isOrdered);
  } catch (error) {
    if (error instanceof Failure) return { says: `${says} ${error.message}` };
    throw error;
  }
}

function bytesDifference(expected: Buffer, found: Buffer): Difference | undefined {
  if (expected.equals(found)) return undefined;
  return textDifference(String(expected), String(found)) ?? { says: 'differs in bytes that are not UTF-8.' };
}

async function fileDifference(expected: ExpectedFile, path: string, stage: Stage): Promise<Difference | undefined> {
  const stats = statIfThere(path);
  const isFolder = stats?.isDirectory() === true;
  const listed = (names: string[]): string =>
    names
      .toSorted()
      .map((name) => `${name}\n`)
      .join('');
  const found = !stats ? null : isFolder ? listed(readdirSync(path)) : readFileSync(path, 'utf8');
  if (Array.isArray(expected)) {
    return stats && !isFolder
      ? { says: 'is a file, and should be a folder.' }
      : textDifference(listed(expected), found ?? '');
  }
  const difference = textDifference(expected, found);
  if (difference || expected === null || typeof expected === 'string') return difference;
  const { from, rows } = expected;
  if (isFolder && (from ?? rows) !== undefined) return { says: 'is a folder, and should be a file.' };
  return (
    (from === undefined ? undefined : bytesDifference(readFileSync(stage.inProject(from)), readFileSync(path))) ??
    (rows === undefined ? undefined : tableDifference(rows, () => readFileRows(stage, path), stage))
  );
}

function endMismatches({ status, error, dead_letters = 0 }: Expected, { run, deadLetters }: Happened): Mismatch[] {
  const hasDead = Array.isArray(dead_letters) ? dead_letters.length > 0 : dead_letters > 0;
  const wanted = status ?? (error !== undefined || hasDead ? 'FAILED' : 'SUCCEEDED');
  if (run.status === wanted) return [];
  const diff = deadLetters.slice(0, 10).map((item) => `+dead letter ${itemSummary(item)}`);
  return [{ path: ['status'], says: `is ${run.status}, and should be ${wanted}. ${run.error ?? ''}`.trim(), diff }];
}

export async function judge(expected: Expected, happened: Happened, stage: Stage): Promise<Mismatch[]> {
  const { status: _, takes, tasks, mail, files, tables, rows, routes, dead_letters, ...ofRun } = expected;
  const mismatches = [...endMismatches(expected, happened), ...recordMismatches(ofRun, happened.run, [])];
  const add = (more: Mismatch[]): void => void mismatches.push(...more);

  if (takes !== undefined && Math.round(takes / 1000) !== Math.round(happened.took / 1000)) {
    add(at(['takes'], { says: `is ${formatDuration(happened.took)}, and should be ${formatDuration(takes)}.` }));
  }
  for (const [name, wanted] of Object.entries(tasks ?? {})) {
    // A hook, or a round of a loop, is reported only once it has run.
    add(recordMismatches(wanted, happened.tasks.get(name) ?? { status: 'NOTSTARTED', attempts: 0 }, ['tasks', name]));
  }
  for (const [step, wanted] of Object.entries(rows ?? {})) {
    const found = happened.steps.get(step);
    // The status says why.
    if (!found && mismatches[0]?.path[0] === 'status') continue;
    add(at(['rows', step], found ? await tableDifference(wanted, () => found, stage) : { says: 'was not reached.' }));
  }
  for (const [route, wanted] of Object.entries(routes ?? {})) {
    add(listMismatches(wanted, happened.routes.get(route) ?? [], ['routes', route], itemSummary));
  }
  if (dead_letters !== undefined)
    add(listMismatches(dead_letters, happened.deadLetters, ['dead_letters'], itemSummary));
  for (const [path, wanted] of Object.entries(files ?? {})) {
    add(at(['files', path], await fileDifference(wanted, dataPath(stage.root, path), stage)));
  }
  for (const [connection, inIt] of Object.entries(tables ?? {})) {
    for (const [table, wanted] of Object.entries(inIt)) {
      const read = () => readTable(stage, connection, table);
      add(at(['tables', connection, table], await tableDifference(wanted, read, stage)));
    }
  }
  if (mail !== undefined)
    add(listMismatches(mail, await stage.mailbox.read(), ['mail'], ({ to, subject }) => `to ${to}: ${brief(subject)}`));
  return mismatches;
}
