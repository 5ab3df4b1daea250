import {
  DuckDBArrayValue,
  DuckDBBlobValue,
  DuckDBDateValue,
  DuckDBListValue,
  DuckDBMapValue,
  DuckDBStructValue,
  DuckDBTimestampMillisecondsValue,
  DuckDBTimestampSecondsValue,
  DuckDBTimestampTZValue,
  type DuckDBType,
  DuckDBTypeId,
  DuckDBUnionValue,
  type DuckDBValue,
  ResultReturnType,
} from '@duckdb/node-api';
import type { Cell, ResultReceiver } from '../database.ts';
import { floatText } from '../loading/numbers.ts';
import { noteStatement } from './known-tables.ts';
import type { DuckdbSession } from './session.ts';
import { targetOf } from './types.ts';

/** The driver would spell the infinities of these types as distant dates. */
function infinityText(value: DuckDBValue): string | undefined {
  const signed = (count: number | bigint) => (count < 0 ? '-infinity' : 'infinity');
  if (value instanceof DuckDBDateValue && !value.isFinite) return signed(value.days);
  if (value instanceof DuckDBTimestampSecondsValue && !value.isFinite) return signed(value.seconds);
  if (value instanceof DuckDBTimestampMillisecondsValue && !value.isFinite) return signed(value.millis);
  return undefined;
}

/** The value with its floats and infinities spelt as they are outside a list, a struct, a map or a union. */
function respelt(value: DuckDBValue, type: DuckDBType): DuckDBValue {
  if (value instanceof DuckDBListValue || value instanceof DuckDBArrayValue)
    return 'valueType' in type ? new DuckDBListValue(value.items.map((item) => respelt(item, type.valueType))) : value;
  if (value instanceof DuckDBStructValue && type.typeId === DuckDBTypeId.STRUCT) {
    const entries = Object.entries(value.entries).map(([name, item]) => [name, respelt(item, type.typeForEntry(name))]);
    return new DuckDBStructValue(Object.fromEntries(entries));
  }
  if (value instanceof DuckDBMapValue && type.typeId === DuckDBTypeId.MAP) {
    return new DuckDBMapValue(
      value.entries.map((entry) => ({
        key: respelt(entry.key, type.keyType),
        value: respelt(entry.value, type.valueType),
      })),
    );
  }
  if (value instanceof DuckDBUnionValue && type.typeId === DuckDBTypeId.UNION)
    return new DuckDBUnionValue(value.tag, respelt(value.value, type.memberTypeForTag(value.tag)));
  const bits = type.typeId === DuckDBTypeId.FLOAT ? 32 : 64;
  const text = typeof value === 'number' ? floatText(value, bits) : infinityText(value);
  // The driver would put a string in quotes.
  return text === undefined ? value : ({ toString: () => text } as DuckDBValue);
}

function cellMaker(duckdbType: DuckDBType): (value: DuckDBValue) => Cell {
  const typeName = duckdbType.alias ?? duckdbType.toString();
  const type = targetOf(typeName)?.type ?? { kind: 'text' };
  // A sum of integers is a HUGEINT, and is still a whole number to whoever reads it.
  const kind = typeName.endsWith('INT') ? 'integer' : type.kind;
  return (value) => {
    if (value === null) return null;
    if (type.kind === 'float') return { kind, text: floatText(value as number, type.bits) };
    if (value instanceof DuckDBBlobValue) return { kind, text: `\\x${Buffer.from(value.bytes).toString('hex')}` };
    const text = String(typeof value === 'object' ? respelt(value, duckdbType) : value);
    return {
      kind,
      text: kind !== 'text' && kind !== 'json' && text.includes(' (BC)') ? `${text.replace(' (BC)', '')} BC` : text,
    };
  };
}

/** Runs a user's statement, and gives the number of rows that it changed. */
export async function executeDuckdb(session: DuckdbSession, sql: string, receive?: ResultReceiver): Promise<number> {
  noteStatement(session);
  // The driver would spell instants in the zone of this machine.
  DuckDBTimestampTZValue.timezoneOffsetInMinutes = 0;
  const result = await session.interruptibly(() => session.connection.stream(sql));
  try {
    const fetch = () => session.interruptibly(() => result.fetchChunk());
    if (result.returnType !== ResultReturnType.QUERY_RESULT) {
      const count = (await fetch())?.getRows()[0]?.[0];
      return typeof count === 'bigint' ? Number(count) : 0;
    }
    const names = result.columnNames();
    const makers = result.columnTypes().map(cellMaker);
    let count = 0;
    const types = result
      .columnTypes()
      .map((type) => targetOf(type.alias ?? type.toString())?.type ?? { kind: 'text' as const });
    await receive?.({ names, types, rows: [] });
    for (let chunk = await fetch(); chunk && chunk.rowCount > 0; chunk = await fetch()) {
      count += chunk.rowCount;
      await receive?.({
        names,
        rows: chunk.getRows().map((row) => makers.map((make, index) => make(row[index] ?? null))),
      });
    }
    // An interrupted stream looks like one that has ended.
    session.context.signal.throwIfAborted();
    return /^\s*(INSERT|UPDATE|DELETE|MERGE)\b/i.test(sql) ? count : 0;
  } finally {
    result.closeSync();
  }
}
