import { Failure } from '../../common/failure.ts';
import type { Load, Transaction } from '../database.ts';
import { applyLoad } from '../loading/apply.ts';
import { misfitFailure } from '../loading/fit.ts';
import { planLayout } from '../loading/layout.ts';
import type { Write, Writer } from '../loading/writer.ts';
import { withScratch } from '../scratch.ts';
import { joinedSql } from '../script.ts';
import type { RowBatch } from '../types.ts';
import type { SqliteChild } from './child.ts';
import { MOST_PARCELS, packer } from './parcels.ts';
import type { Refusal } from './table-writer.ts';
import { NAMING } from './types.ts';

/** Sends every row, a few batches ahead of the child. */
function sendRows(
  child: SqliteChild,
  batches: AsyncIterable<RowBatch>,
  start: () => Promise<void>,
): Promise<Refusal | undefined> {
  return withScratch(async (scratch) => {
    const pack = packer(scratch);
    const sent: Promise<Refusal | undefined>[] = [];
    let started: Promise<void> | undefined;
    for await (const { bytes } of batches) {
      // The file is locked only once the source is under way, and so needs no lock that this load could be holding up.
      started ??= start();
      await started;
      const answer = child.call('addRows', pack(bytes));
      // It is awaited some turns later, or not at all if a batch before it failed.
      answer.catch(() => {});
      const refusal = sent.push(answer) === MOST_PARCELS && (await sent.shift());
      if (refusal) return refusal;
    }
    await (started ?? start());
    return (await Promise.all(sent)).find((refusal) => refusal);
  });
}

export async function sqliteTransaction<T>(
  child: SqliteChild,
  work: (transaction: Transaction) => Promise<T>,
  only?: Load,
): Promise<T> {
  const refills = only && !only.onReject && (only.mode === 'replace' || only.mode === 'merge');
  let begun: Promise<void> | undefined;
  const begin = () => (begun ??= child.call('begin', { refilled: refills ? only.table.name : undefined }));
  const run = (sql: string) => child.call('execute', { sql, wantsRows: false });

  async function write(wanted: Write, signedZeros: string[] = []): Promise<number> {
    const { table, rows, mode, declaredKey, widens } = wanted;
    const withKinds = rows.shortcuts?.sqliteKinds?.();
    const refusal = await sendRows(child, withKinds ?? rows.read(), async () => {
      await begin();
      const shape = { columns: rows.columns, key: rows.key };
      await child.call('beginLoad', {
        table,
        rows: shape,
        mode,
        declaredKey,
        widens,
        signedZeros,
        withKinds: !!withKinds,
      });
    });
    if (!refusal) return child.call('endLoad');
    if (!refusal.mendable) throw await misfitFailure(table.name, rows, refusal);
    await child.call('undoLoad');
    return write(wanted, [...signedZeros, refusal.column]);
  }

  const writer: Writer = {
    write: (wanted) => write(wanted),
    async inspect(wanted) {
      await begin();
      const layout = planLayout(wanted, await child.call('describe', wanted.table.name), NAMING);
      return { layout, rules: [], isReferenced: await child.call('isReferenced', wanted.table.name) };
    },
    async undoable(attempt) {
      await begin();
      await run('SAVEPOINT attempt');
      try {
        const result = await attempt();
        await run('RELEASE attempt');
        return result;
      } catch (error) {
        await run('ROLLBACK TO attempt').catch(() => {
          // A trigger can end the whole transaction, after which no row may be tried again.
          throw error instanceof Failure ? new Failure(error.problem, error.fix) : error;
        });
        await run('RELEASE attempt');
        throw error;
      }
    },
  };

  try {
    const result = await work({
      load: (load) => applyLoad(writer, load),
      sql: joinedSql('sqlite', async (sql, receive) => {
        await begin();
        return child.call('execute', { sql, wantsRows: receive !== undefined }, receive);
      }),
      check: async () => begun && child.call('check'),
    });
    if (begun) await child.call('commit');
    return result;
  } catch (error) {
    await child.call('rollBack').catch(() => child.end());
    throw error;
  }
}
