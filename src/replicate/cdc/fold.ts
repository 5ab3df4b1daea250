// Folds a table's changes into the one outcome for each key.

import { bytesOf, type ChangeEvent, type LoggedRow, MustCopyAgain } from '../../connectors/changes.ts';
import { COMMA, LF } from '../../connectors/formats/bytes.ts';
import { decodeRows, WireScanner, WireWriter } from '../../connectors/formats/wire.ts';
import type { Deletes } from '../plan.ts';
import { canonical, type Field } from '../rows/values.ts';
import { ByKey } from './by-key.ts';

export interface Outcome {
  /** Its latest values. A row that was only deleted may have nothing but its key. */
  row: LoggedRow;
  isWritten: boolean;
  isDeleted: boolean;
  /** The columns whose values the log left out. The destination has them, unless the row `isMoved` from another key. */
  unchanged?: number[];
  isMoved?: boolean;
  /** Whether no row had its key before these changes. */
  isNew?: boolean;
}

/** `row`, with the values that it lacks taken from the version before it. */
function completed(row: LoggedRow, unchanged: number[], earlier: LoggedRow): LoggedRow {
  const [values = [], old = []] = decodeRows({ bytes: Buffer.concat([row, earlier].map(bytesOf)), rows: 2 });
  const writer = new WireWriter();
  for (const [index, value] of values.entries()) writer.text(unchanged.includes(index) ? (old[index] ?? null) : value);
  writer.endRow();
  const bytes = writer.takeCopy();
  return { bytes, start: 0, end: bytes.length };
}

/** The usual key, which needs no string: a first field of at most fifteen digits. */
function leadingNumber({ bytes, start }: LoggedRow): number | undefined {
  let number = 0;
  for (let at = 0; at <= 15; at++) {
    const byte = bytes[start + at] as number;
    if (byte === COMMA || byte === LF) return at > 0 ? number : undefined;
    if (byte < 0x30 || byte > 0x39) return undefined;
    number = number * 10 + byte - 0x30;
  }
  return undefined;
}

export class Fold {
  readonly outcomes = new ByKey<Outcome>();
  isTruncated = false;
  events = 0;
  private readonly kinds: (Field | undefined)[] = [];

  /** @param key Empty for a table whose rows cannot be told apart. */
  constructor(
    private readonly key: Field[],
    private readonly deletes: Deletes,
  ) {
    for (const field of key) this.kinds[field.index] = field;
  }

  add({ table, kind, before, after, unchanged }: ChangeEvent): void {
    this.events++;
    if (kind === 'truncate') {
      this.truncate();
      return;
    }
    if (this.key.length === 0) {
      if (kind !== 'insert')
        throw new MustCopyAgain([table], 'a row has changed, and it has no key to find that row by');
      this.outcomes.set(this.events, { row: after as LoggedRow, isWritten: true, isDeleted: false });
      return;
    }
    const was = before && this.identityOf(before);
    const now = after && this.identityOf(after);
    const earlier = this.outcomes.get((was ?? now) as string | number);
    if (before && was !== now) {
      const keeps = earlier?.isWritten && this.deletes !== 'hard';
      this.outcomes.set(
        was as string | number,
        keeps ? { ...earlier, isDeleted: true } : { row: before, isWritten: false, isDeleted: true },
      );
    }
    if (!after || now === undefined) return;
    const isNew = earlier ? earlier.isNew && (was ?? now) === now : kind === 'insert';
    const outcome: Outcome = { row: after, isWritten: true, isDeleted: false, isNew };
    if (unchanged) {
      const left = earlier?.isWritten ? unchanged.filter((index) => earlier.unchanged?.includes(index)) : unchanged;
      if (earlier?.isWritten) outcome.row = completed(after, unchanged, earlier.row);
      if (left.length > 0)
        Object.assign(outcome, { unchanged: left, isMoved: earlier?.isMoved || (was ?? now) !== now });
    }
    this.outcomes.set(now, outcome);
  }

  private truncate(): void {
    if (this.deletes === 'skip') return;
    this.isTruncated = true;
    if (this.deletes === 'hard') this.outcomes.clear();
    for (const outcome of this.outcomes.values) outcome.isDeleted = true;
  }

  private identityOf(row: LoggedRow): string | number {
    const number = this.kinds.length === 1 && this.kinds[0]?.type.kind === 'integer' ? leadingNumber(row) : undefined;
    if (number !== undefined) return number;
    const field = new WireScanner(bytesOf(row));
    let identity = '';
    for (let index = 0; index < this.kinds.length && field.next(); index++) {
      const type = this.kinds[index]?.type;
      if (!type) continue;
      const text = field.bytes.toString('latin1', field.start, field.end);
      // 1.0 and 1.00 are one key.
      const value = type.kind === 'decimal' ? canonical(text, type) : text;
      identity = this.key.length === 1 ? value : `${identity}${value.length}:${value}`;
    }
    return identity;
  }
}
