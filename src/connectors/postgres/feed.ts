// Sends a load's rows into one table, in binary where that is exact.

import { DatabaseError } from 'pg';
import type { Rows } from '../database.ts';
import { LF } from '../formats/bytes.ts';
import { decodeRows, WireScanner } from '../formats/wire.ts';
import { fittedBatches, misfitFailure, placeOf } from '../loading/fit.ts';
import { type Layout, type Placement, rulesFor } from '../loading/layout.ts';
import { nameList } from '../loading/sql-text.ts';
import type { RowBatch } from '../types.ts';
import { arrayLiteral, arrayOfText, isArray } from './arrays.ts';
import { withFrame } from './binary-frame.ts';
import type { PostgresColumn } from './catalog.ts';
import { copyIn } from './copy-in.ts';
import { explain } from './errors.ts';
import type { PostgresSession } from './session.ts';
import { nativeType } from './types.ts';

export interface Feed {
  session: PostgresSession;
  /** The destination, for messages. */
  label: string;
  rows: Rows;
  layout: Layout<PostgresColumn>;
  /** Whether a row that is in the table already, just as it is here, is left alone. */
  skipsUnchanged: boolean;
  /** A table that holds the rows already, and serves as the stage. */
  draft?: { table: string; count: number };
}

function binarySource({ rows, layout }: Feed): (() => AsyncIterable<RowBatch>) | undefined {
  const sameTypes = layout.placements.every(
    ({ source, existing }) => nativeType(source) && (!existing || existing.portableType === nativeType(source)),
  );
  return sameTypes ? rows.shortcuts?.postgresBinary : undefined;
}

async function* checkedCsv({ label, rows, layout }: Feed): AsyncIterable<RowBatch> {
  let before = 0;
  const rules = rulesFor(layout).map((rule, index) => {
    const { source, existing } = layout.placements[index] as Placement<PostgresColumn>;
    if (!existing || !isArray(existing)) return rule;
    if (source.type.kind === 'json') return { ...rule, convert: arrayLiteral };
    return source.type.kind === 'text' && !nativeType(source)?.endsWith(']') ? { ...rule, convert: arrayOfText } : rule;
  });
  for await (const batch of fittedBatches(label, rows, rules)) {
    for (const [row, values] of batch.bytes.includes(0) ? decodeRows(batch).entries() : []) {
      const index = values.findIndex((value) => value?.includes('\0'));
      if (index < 0) continue;
      throw await misfitFailure(label, rows, {
        column: layout.placements[index]?.name ?? '',
        row: before + row + 1,
        value: values[index] ?? null,
        reason: 'holds a NUL character, which PostgreSQL cannot store',
        fix: "Remove it in the source, or with REPLACE(column, CHR(0), '') in a SELECT.",
      });
    }
    before += batch.rows;
    yield batch;
  }
}

/** In CSV the server counts lines, and a value may span several. It counts those only after the first row. */
async function rowAtLine(rows: Rows, line: number): Promise<number> {
  let [row, lines] = [1, 0];
  for await (const { bytes } of rows.read()) {
    for (const field = new WireScanner(bytes); field.next(); ) {
      if (field.quoted && row > 1) for (let at = field.start; at < field.end; at++) lines += Number(bytes[at] === LF);
      if (field.endsRow && ++lines >= line) return row;
      row += Number(field.endsRow);
    }
  }
  return line;
}

export async function feedTable(feed: Feed, table: string, { freeze = false } = {}): Promise<number> {
  const binary = binarySource(feed);
  const columns = nameList(feed.layout.placements.map(({ name }) => name));
  const statement = `COPY ${table} (${columns}) FROM STDIN (FORMAT ${binary ? 'binary' : 'csv'}, FREEZE ${freeze})`;
  try {
    return await copyIn(feed.session, statement, binary ? withFrame(binary()) : checkedCsv(feed));
  } catch (error) {
    const place =
      error instanceof DatabaseError && /^COPY .*?, line (\d+)(?:, column (.*?)(?:: "|$))?/m.exec(error.where ?? '');
    if (!place || !/^2[23]/.test(error.code ?? '')) throw error;
    const line = Number(place[1]);
    const row = binary ? line : await rowAtLine(feed.rows, line);
    const name = place[2] ?? error.column;
    throw explain(
      error,
      `Table "${feed.label}", ${name ? `column "${name}", ` : ''}${await placeOf(feed.rows, row)}`,
      name,
    );
  }
}
