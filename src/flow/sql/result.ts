// The result of a statement as records. It is read to its end first, so no database waits for a slow writer.
import type { Cell, ResultBatch, SqlAccess } from '../../connectors/database.ts';
import { distinctNames } from '../../connectors/formats/column-names.ts';
import { WireWriter } from '../../connectors/formats/wire.ts';
import { isTrue } from '../../connectors/loading/conversion.ts';
import { integerHolds } from '../../connectors/loading/numbers.ts';
import type { Scratch } from '../../connectors/scratch.ts';
import { runScript } from '../../connectors/script.ts';
import type { LogicalType } from '../../connectors/types.ts';
import { spooledRecords } from '../records/batches.ts';
import { isNumeric } from '../records/objects.ts';
import type { Records } from '../records/records.ts';
import { Spool } from '../spool.ts';

type Kind = LogicalType['kind'];

/** The narrowest kind that holds the values so far and this one. SQLite's columns mix kinds. */
function widen(known: Kind | undefined, cell: NonNullable<Cell>): Kind {
  const isHuge = cell.kind === 'integer' && cell.text.length > 18 && !integerHolds(cell.text, 64);
  const kind = isHuge ? 'decimal' : cell.kind;
  if (known === undefined || known === kind) return kind;
  return isNumeric(known) && isNumeric(kind) ? 'decimal' : 'text';
}

/** A result as plain data. */
export interface SavedResult {
  names: string[];
  kinds: Kind[];
  count: number;
  wire: string;
}

export class Result {
  private names: string[] = [];
  private kinds: Kind[] = [];
  private readonly writer = new WireWriter();
  private readonly spool: Spool;
  count = 0;

  constructor(scratch: Scratch) {
    this.spool = new Spool(scratch);
  }

  readonly receive = ({ names, rows }: ResultBatch): void => {
    const { kinds, writer } = this;
    this.names = names;
    for (const row of rows) {
      for (let index = 0; index < names.length; index++) {
        const cell = row[index] ?? null;
        if (cell) kinds[index] = widen(kinds[index], cell);
        writer.text(cell?.kind === 'boolean' ? String(isTrue(cell.text)) : (cell?.text ?? null));
      }
      writer.endRow();
    }
    this.count += rows.length;
    this.spool.add(writer.take().bytes);
  };

  /** Null if it is too large to be in memory. */
  save(): SavedResult | null {
    const { names, kinds, count } = this;
    const wire = this.spool.finish();
    return typeof wire.source === 'string' ? null : { names, kinds, count, wire: wire.bytes().toString() };
  }

  restore({ wire, ...rest }: SavedResult): void {
    Object.assign(this, rest);
    this.spool.add(Buffer.from(wire));
  }

  /** Without `logicalTypes`, decimals, dates and times are text. */
  records(signal: AbortSignal, logicalTypes: boolean): Records {
    const columns = distinctNames(this.names).map((name, index) => {
      const known = this.kinds[index] ?? 'text';
      const kind = !logicalTypes && /^(decimal|date|time)/.test(known) ? 'text' : known;
      const type: LogicalType = kind === 'integer' || kind === 'float' ? { kind, bits: 64 } : { kind };
      return { name, type, nullable: true, native: kind === 'json' ? { system: 'sql', type: kind } : undefined };
    });
    return spooledRecords(columns, this.spool.finish(), this.count, signal);
  }
}

/** Empty if there is none. */
export async function firstRow(sql: SqlAccess, query: string): Promise<Cell[]> {
  let first: Cell[] | undefined;
  await runScript(sql, query, ({ rows }) => {
    first ??= rows[0];
  });
  return first ?? [];
}
