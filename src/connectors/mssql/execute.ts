// Runs a user's batch.
import { Failure } from '../../common/failure.ts';
import type { Cell, ResultReceiver } from '../database.ts';
import { type DriverValue, textOf } from '../servers/text-rows.ts';
import type { MssqlConnection, ResultColumn } from './connection.ts';

const MONEY_SCALE = 4;
/** The driver gives a decimal as a float, which keeps this many units exactly. */
const MOST_EXACT_UNITS = 1e15;

/** The driver keeps what is finer than a millisecond beside the Date, in seconds. */
function momentCell(date: Date & { nanosecondsDelta?: number }, typeName: string): Cell {
  const ticks = String(Math.round((date.nanosecondsDelta ?? 0) * 1e7)).padStart(4, '0');
  const [day = '', clock = ''] = date.toISOString().slice(0, -1).split('T');
  const time = (clock + ticks).replace(/\.?0*$/, '');
  if (typeName === 'Date') return { kind: 'date', text: day };
  if (typeName === 'Time') return { kind: 'time', text: time };
  const hasZone = typeName === 'DateTimeOffset';
  const text = `${day} ${time}${hasZone ? '+00' : ''}`;
  return { kind: /\.\d{7}/.test(time) ? 'text' : hasZone ? 'timestamptz' : 'timestamp', text };
}

export function cellOf(value: DriverValue | Date, { colName, type, scale, dataLength }: ResultColumn): Cell {
  if (value === null) return null;
  if (value instanceof Date) return momentCell(value, type.name);
  if (typeof value === 'number' && /Decimal|Numeric|Money/.test(type.name)) {
    const digits = type.name.includes('Money') ? MONEY_SCALE : (scale ?? 0);
    if (Math.abs(value) * 10 ** digits < MOST_EXACT_UNITS && digits <= 22) {
      return { kind: 'decimal', text: Math.abs(value) === 0 ? (0).toFixed(digits) : value.toFixed(digits) };
    }
    throw new Failure(
      `The column "${colName}" holds a number of more than 15 digits, which the driver would round.`,
      'Select it with CAST(… AS varchar(50)).',
    );
  }
  const text = textOf(value, type.name === 'Real' || (type.name === 'FloatN' && dataLength === 4) ? 32 : 64) as string;
  if (/Int/.test(type.name)) return { kind: 'integer', text };
  if (typeof value === 'string') return { kind: type.name === 'UniqueIdentifier' ? 'uuid' : 'text', text };
  return { kind: typeof value === 'number' ? 'float' : typeof value === 'boolean' ? 'boolean' : 'binary', text };
}

/** Of a batch's results, the receiver gets the last, or else the first that is too long to be held back. */
export async function executeMssql(connection: MssqlConnection, batch: string, receive?: ResultReceiver) {
  let changed = 0;
  let held: { columns: ResultColumn[]; rows: (DriverValue | Date)[][] } | undefined;
  let isChosen = false;
  const deliver = ({ columns, rows }: NonNullable<typeof held>) =>
    receive?.({
      names: columns.map(({ colName }) => colName),
      rows: rows.map((row) => columns.map((column, index) => cellOf(row[index] ?? null, column))),
    });
  for await (const piece of connection.stream(batch)) {
    if ('changed' in piece) {
      changed += piece.changed;
    } else if (held?.columns === piece.columns) {
      await deliver(held);
      [held, isChosen] = [piece, true];
    } else if (!isChosen) {
      held = piece;
    }
  }
  if (held) await deliver(held);
  return changed;
}
