// A load's rows, a segment at a time, in a form that can be regrouped and sent again.
import type { Load, Operation, Rejection, Rows } from '../database.ts';
import { decodeRows, WireScanner, WireWriter } from '../formats/wire.ts';
import type { RowBatch } from '../types.ts';
import { digitsOf, spell } from './numbers.ts';

export interface Change {
  /** Counted from 1. */
  row: number;
  operation: Operation;
  /** The whole row as wire CSV. Its stored columns begin at `start`. */
  bytes: Buffer;
  start: number;
  /** The same for rows that have the same key. */
  identity: string;
  fault?: Pick<Rejection, 'column' | 'reason'>;
}

/** Each makes room for the next, as far as unique columns go. */
const OPERATIONS: Operation[] = ['delete', 'update', 'upsert', 'insert'];
const SEGMENT_ROWS = 50_000;
const SEGMENT_BYTES = 16 * 1024 * 1024;

function plainNumber(text: string | null): string | null {
  const digits = digitsOf(text ?? '');
  return digits ? spell(digits) : text;
}

/** Without `operation`, each row's is its first column. */
export async function* segmentsOf(rows: Rows, key: string[], operation?: Operation): AsyncIterable<Change[]> {
  const keyKinds = rows.columns.map(({ name, type }) => !operation && key.includes(name) && type.kind);
  let segment: Change[] = [];
  let [row, size] = [0, 0];
  for await (const { bytes } of rows.read()) {
    for (const field = new WireScanner(bytes); field.position < bytes.length; ) {
      const from = field.position;
      const named = operation ?? (field.next() ? field.text() : null);
      const start = field.position - from;
      let identity = '';
      for (let index = operation ? 0 : 1; field.next(); index++) {
        if (keyKinds[index])
          identity += `${keyKinds[index] === 'decimal' ? plainNumber(field.text()) : field.text()}\0`;
        if (field.endsRow) break;
      }
      const known = OPERATIONS.find((one) => one === named);
      const fault = known ? undefined : { reason: `${JSON.stringify(named)} is not one of ${OPERATIONS.join(', ')}` };
      const whole = bytes.subarray(from, field.position);
      segment.push({ row: ++row, operation: known ?? 'insert', bytes: whole, start, identity, fault });
    }
    size += bytes.length;
    if (segment.length < SEGMENT_ROWS && size < SEGMENT_BYTES) continue;
    yield segment;
    [segment, size] = [[], 0];
  }
  if (segment.length > 0) yield segment;
}

/** Groups of changes with one operation each, as few as keep the order within each key, or among all the rows. */
export function stepsOf(changes: Change[], keepsAllInOrder: boolean): Change[][] {
  const steps: Change[][] = [];
  const latest = new Map<string, number>();
  const { length } = OPERATIONS;
  for (const change of changes) {
    const identity = keepsAllInOrder ? '' : change.identity;
    const earliest = latest.get(identity) ?? 0;
    const index = earliest + ((OPERATIONS.indexOf(change.operation) - (earliest % length) + length) % length);
    latest.set(identity, index);
    steps[index] ??= [];
    steps[index].push(change);
  }
  return steps.flatMap((step) => [step]);
}

function project(batch: RowBatch, indexes: number[]): RowBatch {
  const writer = new WireWriter();
  for (const row of decodeRows(batch)) {
    for (const index of indexes) writer.text(row[index] ?? null);
    writer.endRow();
  }
  return writer.take();
}

export function withColumns(rows: Rows, names: string[]): Rows {
  if (rows.pick) return { ...rows.pick(names), locate: rows.locate };
  const indexes = names.map((name) => rows.columns.findIndex((column) => column.name === name));
  async function* read(): AsyncIterable<RowBatch> {
    for await (const batch of rows.read()) yield project(batch, indexes);
  }
  const columns = indexes.flatMap((index) => rows.columns[index] ?? []);
  return { label: rows.label, columns, key: [], locate: rows.locate, read };
}

/** The stored columns of some changes. */
export function rowsOfChanges({ rows, mode }: Load, changes: Change[]): Rows {
  const columns = rows.columns.slice(mode === 'changes' ? 1 : 0);
  async function* read(): AsyncIterable<RowBatch> {
    if (changes.length === 0) return;
    const batch = { bytes: Buffer.concat(changes.map((one) => one.bytes.subarray(one.start))), rows: changes.length };
    // A value that is alone in its row may need quotes that it did not need beside the operation.
    yield columns.length === 1 ? project(batch, [0]) : batch;
  }
  return { label: rows.label, columns, key: mode === 'changes' && changes.length > 0 ? [] : rows.key, read };
}
