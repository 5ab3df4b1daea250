import type { Value } from '../language/value.ts';
import type { Cell } from './database.ts';
import { isTrue } from './loading/conversion.ts';
import { isoText, momentOf } from './loading/moments.ts';
import { integerHolds, isNonFinite } from './loading/numbers.ts';

/** What the expression language has no value for, such as NaN or a date BC, stays exact as a string. */
export function valueOfCell(cell: Cell): Value {
  if (cell === null) return { type: 'untyped', text: null };
  const { kind, text } = cell;
  switch (kind) {
    case 'boolean':
      return { type: 'integer', text: isTrue(text) ? '1' : '0' };
    case 'integer':
      return { type: integerHolds(text, 64) ? 'bigint' : 'decimal', text };
    case 'decimal':
    case 'float':
      return { type: isNonFinite(text) ? 'string' : kind === 'float' ? 'double' : 'decimal', text };
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return /^\d{4}-/.test(text) && momentOf(text)?.era === ''
        ? { type: 'datetime', text: isoText(text) }
        : { type: 'string', text };
    case 'binary':
      return { type: 'binary', text };
    default:
      return { type: 'string', text };
  }
}
