// One table that follows the change log: its first copy, and the loads that its folded changes come to.

import { Failure } from '../../common/failure.ts';
import type { LoggedTable } from '../../connectors/changes.ts';
import type { Rows, TableEntry, Transaction } from '../../connectors/database.ts';
import { runScript } from '../../connectors/script.ts';
import type { Column } from '../../connectors/types.ts';
import type { Step } from '../destination.ts';
import { jobRows, nameInSource } from '../job-rows.ts';
import { needsKey } from '../keys.ts';
import { alive, DELETED, deletion } from '../modes/deletes.ts';
import { wholeVersionSteps } from '../modes/history.ts';
import { divided, mergeSteps } from '../modes/whole.ts';
import type { Deletes } from '../plan.ts';
import { tallied } from '../progress.ts';
import { lookUp } from '../rows/look-up.ts';
import { matchRows } from '../rows/match.ts';
import { rowsFrom, Spool } from '../rows/spool.ts';
import { fieldsOf } from '../rows/values.ts';
import { columnNamed, keepColumns } from '../shape.ts';
import type { Work } from '../work.ts';
import { Fold, type Outcome } from './fold.ts';
import { joined, sortOutcomes } from './outcomes.ts';
import { checkVersionable, Versions } from './versions.ts';

/** What a table's changes come to. Deletions are apart, as other tables may have to go between. */
interface ChangeSteps {
  writes: Step[];
  /** They fail if someone else has put a row with such a key in the destination. */
  additions: Step[];
  deletions: Step[];
}

export class FollowedTable {
  /** The changes that are being applied. */
  fold: Fold;
  readonly deletes: Deletes;

  /** @param result The columns and the key that the destination gets. */
  private constructor(
    readonly work: Work,
    readonly entry: TableEntry,
    readonly logged: LoggedTable,
    private readonly source: Rows,
    readonly result: Rows,
  ) {
    this.deletes = work.job.plan.deletes ?? 'hard';
    this.fold = this.newFold();
  }

  newFold(): Fold {
    return new (this.work.job.plan.history ? Versions : Fold)(
      fieldsOf(this.source.columns, this.source.key),
      this.deletes,
    );
  }

  static async of(work: Work, entry: TableEntry, logged: LoggedTable): Promise<FollowedTable> {
    const { plan } = work.job;
    const { label, key: own } = logged.rows;
    const cannot = `The changes of "${label}" cannot be followed`;
    const key = plan.key?.map((name) => columnNamed(logged.rows, nameInSource(work, name)).name) ?? own;
    if (!logged.logsOldRows && !key.every((name) => own.includes(name))) {
      throw new Failure(`${cannot} by that key: its log names rows by (${own.join(', ')}).`, 'Leave out "key".');
    }
    if (key.length === 0 && (plan.deletes ?? 'hard') !== 'hard') throw needsKey(label, `"deletes: ${plan.deletes}"`);
    if (plan.history) checkVersionable(work, logged, key);
    const source = { ...logged.rows, key };
    const { rows, isRowWise } = await jobRows(work, { given: new Spool(work).as(source) });
    if (!isRowWise)
      throw new Failure(`${cannot} through a SELECT that looks at other rows.`, 'Use the mode "incremental".');
    if (rows.key.length < key.length)
      throw new Failure(`${cannot} without its key.`, `Include ${key.join(', ')} in its columns.`);
    return new FollowedTable(work, entry, logged, source, rows);
  }

  /** The table as the source shows it now. A merge keeps the values of the columns that the source has dropped. */
  async copySteps(replaces: boolean, work: Work): Promise<Step[]> {
    const { deletes, result } = this;
    const { rows: read } = await jobRows(work, { divide: (table) => divided(work, table) });
    const rows = tallied(work, { ...read, key: work.job.plan.key ? read.key : result.key }, work.tally.rowsRead);
    if (work.job.plan.history) return wholeVersionSteps(work, rows, result.key);
    if (!replaces && result.key.length > 0) return mergeSteps(work, rows, deletes);
    return [{ rows: alive(rows, deletes), mode: 'replace', declaredKey: work.job.plan.key && result.key }];
  }

  get hasKey(): boolean {
    return this.source.key.length > 0;
  }

  async truncate({ sql }: Transaction): Promise<Step[]> {
    if (this.deletes === 'hard') return [{ rows: new Spool(this.work).as(this.result), mode: 'replace' }];
    const { schema, name } = this.work.destination.table;
    const table = [schema, name]
      .flatMap((part) => (part === undefined ? [] : `[${part.replaceAll(']', ']]')}]`))
      .join('.');
    if (sql) await runScript(sql, `UPDATE ${table} SET [${DELETED.name}] = '1'`, () => {});
    return [];
  }

  async changeSteps(): Promise<ChangeSteps> {
    const { work, source, deletes } = this;
    if (this.fold instanceof Versions)
      return { writes: this.fold.steps(work, source, this.result), additions: [], deletions: [] };
    const isComputed = typeof work.job.source === 'string' || work.job.plan.where !== undefined;
    // A plain insert is faster than a merge, where the destination cannot have kept an earlier row with the key.
    const inserts = deletes === 'hard' && !isComputed && !!work.destination.database.sql && !work.job.isReferenced;
    const { whole, added, lacking, gone, partial } = sortOutcomes(
      this.fold,
      inserts,
      isComputed,
      this.logged.logsPartly,
    );

    const fetched = new Spool(work, Infinity);
    if (lacking.length > 0) await this.fetch(this.rowsOf(lacking), fetched);
    const written = rowsFrom(source, [joined(whole), fetched]);
    const writes: Step[] = [];
    const goneKeys = this.keysOf(this.rowsOf(gone));
    const deletions = deletion(goneKeys, deletes);
    if (whole.length + fetched.count > 0) {
      const { rows } = await jobRows(work, { given: written });
      writes.push({ rows: alive(rows, deletes), mode: this.hasKey ? 'upsert' : 'insert' });
      if (isComputed && this.hasKey) deletions.push(...(await this.filteredOut(written, rows)));
    }
    for (const outcomes of partial.values()) writes.push(await this.partialUpdate(outcomes));
    const additions: Step[] = [];
    if (added.length > 0)
      additions.push({ rows: (await jobRows(work, { given: this.rowsOf(added) })).rows, mode: 'insert' });
    return { writes, additions, deletions };
  }

  private rowsOf(outcomes: Outcome[]): Rows {
    return rowsFrom(this.source, [joined(outcomes)]);
  }

  /** Only the key of source rows, under the destination's names. */
  private keysOf(rows: Rows): Rows {
    const keys = keepColumns(rows, this.source.key);
    return {
      ...keys,
      key: [],
      columns: keys.columns.map((column, index): Column => ({ ...column, name: this.result.key[index] ?? '' })),
    };
  }

  /** Values that neither the log nor the destination has come from the source. If it has moved on, so has the log. */
  private async fetch(wanted: Rows, into: Spool): Promise<void> {
    const { key, columns } = this.source;
    const identity = fieldsOf(columns, key);
    const stored = lookUp(this.logged.rows, wanted, identity);
    await matchRows({ fresh: wanted.read(), stored }, identity, this.work, ({ fresh, stored: [row] }) => {
      if (row && fresh.length > 0) into.addRow(row);
    });
  }

  /** A row that no longer passes the filter has left the table. */
  private async filteredOut(changed: Rows, passed: Rows): Promise<Step[]> {
    const keys = this.keysOf(changed);
    const left = new Spool(this.work);
    const sides = { fresh: keys.read(), stored: keepColumns(passed, this.result.key).read() };
    await matchRows(sides, fieldsOf(keys.columns, this.result.key), this.work, ({ fresh: [row], stored }) => {
      if (row && stored.length === 0) left.addRow(row);
    });
    return deletion(left.as(keys), this.deletes);
  }

  private async partialUpdate(outcomes: Outcome[]): Promise<Step> {
    const { work, source } = this;
    const absent = (outcomes[0]?.unchanged ?? []).map((index) => source.columns[index]);
    const { rows } = await jobRows(work, { given: this.rowsOf(outcomes) });
    const brought = rows.columns.filter(({ name }) => !absent.includes(columnNamed(source, nameInSource(work, name))));
    return {
      rows: keepColumns(
        rows,
        brought.map(({ name }) => name),
      ),
      mode: 'update',
    };
  }
}
