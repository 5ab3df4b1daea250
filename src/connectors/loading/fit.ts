// Checks rows against their destination as they stream past.
import { Failure } from '../../common/failure.ts';
import type { Rejection, Rows } from '../database.ts';
import { decodeRows, WireScanner, WireWriter } from '../formats/wire.ts';
import type { RowBatch } from '../types.ts';
import type { Converter } from './conversion.ts';

/** What one column's values must pass. */
export interface ColumnRule {
  name: string;
  /** The destination's type, for messages. */
  typeName: string;
  required: boolean;
  convert?: Converter;
}

export interface Misfit {
  column: string;
  /** Counted from 1. */
  row: number;
  value: string | null;
  /** Ends the sentence that starts with the value. */
  reason: string;
  fix?: string;
}

type Fault = Pick<Rejection, 'column' | 'reason'>;

/** A failure that lies in some of the rows, so that the others could be loaded without them. */
export class RowFailure extends Failure {
  /** @param rows Those known to be at fault, counted from 1. */
  constructor(
    problem: string,
    fix: string | undefined,
    readonly fault: Fault,
    readonly rows: number[] = [],
  ) {
    super(problem, fix);
  }
}

const LONGEST_SHOWN = 200;

export async function placeOf(rows: Rows, row: number): Promise<string> {
  const place = await rows.locate?.(row).catch(() => undefined);
  return place === undefined ? `row ${row}` : `row ${row} (${place})`;
}

export function faultOf({ column, value, reason }: Misfit): Fault {
  const cut = value !== null && value.length > LONGEST_SHOWN ? `${value.slice(0, LONGEST_SHOWN)}…` : value;
  return { column, reason: `${cut === null ? 'NULL' : `the value ${JSON.stringify(cut)}`} ${reason}` };
}

export async function misfitFailure(table: string, rows: Rows, misfit: Misfit): Promise<RowFailure> {
  const { column, row, fix = 'Widen the column, or change the value in the source.' } = misfit;
  const fault = faultOf(misfit);
  const problem = `Table "${table}", column "${column}", ${await placeOf(rows, row)}: ${fault.reason}.`;
  return new RowFailure(problem, fix, fault, [row]);
}

export const NULL_REFUSED = {
  value: null,
  reason: 'is not allowed, as the column is NOT NULL or part of the key',
  fix: 'Give the row a value in the source, or leave it out with a WHERE.',
};

function rewrite(batch: RowBatch, rules: ColumnRule[]): RowBatch {
  const writer = new WireWriter();
  for (const row of decodeRows(batch)) {
    for (const [index, text] of row.entries()) {
      writer.text(text === null ? null : (rules[index]?.convert?.(text) ?? text));
    }
    writer.endRow();
  }
  return writer.take();
}

/** The batch as it must be written, or its first misfit, with the row counted within the batch. */
export function fitBatch(batch: RowBatch, rules: ColumnRule[]): RowBatch | Misfit {
  let respelt = false;
  let row = 1;
  let index = 0;
  for (const field = new WireScanner(batch.bytes); field.next(); index++) {
    const { name: column, typeName, required, convert } = rules[index] as ColumnRule;
    if (field.isNull) {
      if (required) return { column, row, ...NULL_REFUSED };
    } else if (convert) {
      const value = field.text() as string;
      const converted = convert(value);
      if (converted === undefined) return { column, row, value, reason: `does not fit ${typeName} exactly` };
      respelt ||= converted !== value;
    }
    if (field.endsRow) {
      row++;
      index = -1;
    }
  }
  return respelt ? rewrite(batch, rules) : batch;
}

export function hasChecks(rules: ColumnRule[]): boolean {
  return rules.some((rule) => rule.required || rule.convert);
}

/** Reads the rows, and fails at the first value that breaks its column's rule. */
export async function* fittedBatches(table: string, rows: Rows, rules: ColumnRule[]): AsyncIterable<RowBatch> {
  if (!hasChecks(rules)) return yield* rows.read();
  let before = 0;
  for await (const batch of rows.read()) {
    const fitted = fitBatch(batch, rules);
    if ('reason' in fitted) throw await misfitFailure(table, rows, { ...fitted, row: before + fitted.row });
    before += batch.rows;
    yield fitted;
  }
}

/** Reads the rows only to find the first value that breaks a rule. */
export async function firstMisfit(rows: Rows, rules: ColumnRule[]): Promise<Pick<Misfit, 'column'> | undefined> {
  if (!hasChecks(rules)) return undefined;
  for await (const batch of rows.read()) {
    const fitted = fitBatch(batch, rules);
    if ('reason' in fitted) return fitted;
  }
  return undefined;
}
