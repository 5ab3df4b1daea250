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
import { readTable } from '../tables.ts';
import type { ExpectedRows, Matcher } from './fields.ts';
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

function fileDifference(expected: Matcher | string[], path: string): Difference | undefined {
  const stats = statIfThere(path);
  const isFolder = stats?.isDirectory() === true;
  const listed = (names: string[]): string =>
    names
      .toSorted()
      .map((name) => `${name}\n`)
      .join('');
  const found = !stats ? null : isFolder ? listed(readdirSync(path)) : readFileSync(path, 'utf8');
  if (!Array.isArray(expected)) return textDifference(expected, found);
  return stats && !isFolder
    ? { says: 'is a file, and should be a folder.' }
    : textDifference(listed(expected), found ?? '');
}

async function tableDifference(
  expected: ExpectedRows | number,
  read: Promise<ResultBatch>,
): Promise<Difference | undefined> {
  try {
    return rowsDifference(expected, await read);
  } catch (error) {
    if (error instanceof Failure) return { says: `cannot be read. ${error.message}` };
    throw error;
  }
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
    add(at(['rows', step], found ? rowsDifference(wanted, found) : { says: 'was not reached.' }));
  }
  for (const [route, wanted] of Object.entries(routes ?? {})) {
    add(listMismatches(wanted, happened.routes.get(route) ?? [], ['routes', route], itemSummary));
  }
  if (dead_letters !== undefined)
    add(listMismatches(dead_letters, happened.deadLetters, ['dead_letters'], itemSummary));
  for (const [path, wanted] of Object.entries(files ?? {})) {
    add(at(['files', path], fileDifference(wanted, dataPath(stage.root, path))));
  }
  for (const [connection, inIt] of Object.entries(tables ?? {})) {
    for (const [table, wanted] of Object.entries(inIt)) {
      add(at(['tables', connection, table], await tableDifference(wanted, readTable(stage, connection, table))));
    }
  }
  if (mail)
    add(listMismatches(mail, await stage.mailbox.read(), ['mail'], ({ to, subject }) => `to ${to}: ${brief(subject)}`));
  return mismatches;
}
