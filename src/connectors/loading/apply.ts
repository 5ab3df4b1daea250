// Every load, on every system. Rows go in whole where they can. Mixed operations, and rows among which some are bad,
// go a segment at a time.
import { Failure } from '../../common/failure.ts';
import { displayName, type Load, type Operation, type Rejection } from '../database.ts';
import { decodeRows } from '../formats/wire.ts';
import type { RowBatch } from '../types.ts';
import { faultOf, fitBatch, hasChecks, placeOf, RowFailure } from './fit.ts';
import { sourceKey } from './layout.ts';
import { type Change, rowsOfChanges, segmentsOf, stepsOf, withColumns } from './segments.ts';
import type { Destination, Write, Writer } from './writer.ts';

class SegmentWriter {
  private readonly key: string[];
  private segment: Change[] = [];
  private reported = 0;

  constructor(
    private readonly writer: Writer,
    private readonly load: Load,
    private readonly destination: Destination,
  ) {
    this.key = sourceKey(destination.layout);
  }

  async writeAll(operation?: Operation): Promise<number> {
    let written = 0;
    for await (const segment of segmentsOf(this.load.rows, this.key, operation)) {
      [this.segment, this.reported] = [segment, 0];
      written += await this.settle(segment);
      await this.report(Infinity);
    }
    return written;
  }

  /** Where a failure can be undone, halving the rows finds the bad ones, and restores their order on the way. */
  private async settle(changes: Change[], isScreened = false): Promise<number> {
    const good = changes.filter(({ fault }) => !fault);
    const [first] = good;
    if (!first) return 0;
    if (!this.writer.undoable) return this.writeSteps(good, (step) => this.writeLeavingOut(step));
    try {
      return await this.writer.undoable(() => this.writeSteps(good, (step) => this.writeStep(step)));
    } catch (error) {
      if (!(error instanceof RowFailure)) throw error;
      if (good.length === 1) {
        first.fault = error.fault;
        await this.report(first.row);
        return 0;
      }
    }
    if (!isScreened && this.screen(good)) return this.settle(good, true);
    return this.settleHalves(good);
  }

  /** One of the rows is bad. If none in the first half is, trying the second half whole would be wasted. */
  private async settleHalves(changes: Change[]): Promise<number> {
    const [left, right] = [changes.slice(0, changes.length >> 1), changes.slice(changes.length >> 1)];
    const written = await this.settle(left, true);
    const mustFail = right.length > 1 && !left.some(({ fault }) => fault);
    return written + (await (mustFail ? this.settleHalves(right) : this.settle(right, true)));
  }

  private async writeLeavingOut(step: Change[], isScreened = false): Promise<number> {
    try {
      return step.length === 0 ? 0 : await this.writeStep(step);
    } catch (error) {
      if (!(error instanceof RowFailure) || error.rows.length === 0) throw error;
      for (const row of error.rows) (step[row - 1] as Change).fault = error.fault;
    }
    if (!isScreened) this.screen(step);
    return this.writeLeavingOut(
      step.filter(({ fault }) => !fault),
      true,
    );
  }

  private async writeSteps(changes: Change[], write: (step: Change[]) => Promise<number>): Promise<number> {
    let written = 0;
    for (const step of stepsOf(changes, this.destination.orderMatters ?? false)) written += await write(step);
    return written;
  }

  private writeStep(step: Change[]): Promise<number> {
    const { operation: mode } = step[0] as Change;
    const all = rowsOfChanges(this.load, step);
    const declaredKey = this.key.length > 0 ? this.key : undefined;
    const rows = mode === 'delete' && declaredKey ? withColumns(all, declaredKey) : all;
    return this.writer.write({ table: this.load.table, rows, mode, declaredKey }, true);
  }

  /** Marks every row that breaks a rule, in one pass. Gives whether there was any. */
  private screen(changes: Change[]): boolean {
    const { rules, layout } = this.destination;
    if (!hasChecks(rules)) return false;
    const keyRules = rules.map((rule) =>
      layout.key.includes(rule.name) ? rule : { ...rule, required: false, convert: undefined },
    );
    for (const change of changes) {
      const batch = { bytes: change.bytes.subarray(change.start), rows: 1 };
      const fitted = fitBatch(batch, change.operation === 'delete' ? keyRules : rules);
      if ('reason' in fitted) change.fault = faultOf(fitted);
    }
    return changes.some(({ fault }) => fault);
  }

  private async report(lastRow: number): Promise<void> {
    for (; this.reported < this.segment.length; this.reported++) {
      const { row, bytes, fault } = this.segment[this.reported] as Change;
      if (row > lastRow) return;
      if (fault) await reject(this.load, { row, values: decodeRows({ bytes, rows: 1 })[0] ?? [], ...fault });
    }
  }
}

async function reject(load: Load, rejection: Rejection): Promise<void> {
  if (load.onReject) return load.onReject(rejection);
  const { row, column, reason } = rejection;
  const place = `${column === undefined ? '' : `column "${column}", `}${await placeOf(load.rows, row)}`;
  throw new Failure(
    `Table "${displayName(load.table)}", ${place}: ${reason}.`,
    "Change the value in the source, or the destination's column or constraint.",
  );
}

/** A table that others refer to cannot be emptied first. Upserts find the bad rows, and the rest then replace it. */
async function replaceReferenced(writer: Writer, load: Load, destination: Destination): Promise<number> {
  const rejected = new Set<number>();
  const onReject = (rejection: Rejection) => {
    rejected.add(rejection.row);
    return reject(load, rejection);
  };
  await new SegmentWriter(writer, { ...load, onReject }, destination).writeAll('upsert');
  async function* read(): AsyncIterable<RowBatch> {
    for await (const segment of segmentsOf(load.rows, [], 'upsert')) {
      const good = segment.filter(({ row }) => !rejected.has(row));
      yield* rowsOfChanges(load, good).read();
    }
  }
  return writer.write({ ...load, mode: 'replace', rows: { ...rowsOfChanges(load, []), read } }, false);
}

async function writeInSegments(writer: Writer, load: Load): Promise<number> {
  const empty: Write = { ...load, rows: rowsOfChanges(load, []), mode: load.mode === 'changes' ? 'insert' : load.mode };
  let destination = await writer.inspect(empty);
  const { mode, key, lastWins, placements } = destination.layout;
  if (mode === 'replace' && destination.isReferenced && key.length > 0) {
    return replaceReferenced(writer, load, destination);
  }
  // With no rows, this only makes, widens or empties the table.
  if (mode === 'replace' || (mode !== 'delete' && placements.some(({ existing }) => !existing))) {
    await writer.write(empty, false);
    destination = await writer.inspect(empty);
  }
  const operation = mode !== 'replace' ? mode : lastWins ? 'upsert' : 'insert';
  return new SegmentWriter(writer, load, destination).writeAll(load.mode === 'changes' ? undefined : operation);
}

export async function applyLoad(writer: Writer, load: Load): Promise<number> {
  const { table, rows, mode, declaredKey, widens, onReject } = load;
  if (mode === 'changes') return writeInSegments(writer, load);
  const whole: Write = { table, rows, mode, declaredKey, widens };
  if (mode === 'delete') {
    whole.declaredKey = sourceKey((await writer.inspect(whole)).layout);
    whole.rows = withColumns(rows, whole.declaredKey);
  }
  if (!onReject) return writer.write(whole, false);
  try {
    const write = () => writer.write(whole, true);
    return await (writer.undoable?.(write) ?? write());
  } catch (error) {
    if (!(error instanceof RowFailure)) throw error;
    return writeInSegments(writer, load);
  }
}
