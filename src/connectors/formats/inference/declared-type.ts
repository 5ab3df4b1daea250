// The `types` option: a column whose type the user states, in place of the one that its values suggest.
import { isJson } from '../../../common/json.ts';
import type { LogicalType } from '../../types.ts';
import { excerpt, Fault } from '../text-file.ts';
import { serialText } from '../xlsx/serials.ts';
import { type DateFormat, respellDate, respellTime } from './date-spelling.ts';
import { type DecimalMark, respellNumber } from './number-spelling.ts';
import { Profile } from './profile.ts';

export const DECLARABLE_TYPES: Record<string, LogicalType> = {
  text: { kind: 'text' },
  boolean: { kind: 'boolean' },
  integer: { kind: 'integer', bits: 64 },
  decimal: { kind: 'decimal' },
  double: { kind: 'float', bits: 64 },
  date: { kind: 'date' },
  time: { kind: 'time' },
  timestamp: { kind: 'timestamp' },
  timestamptz: { kind: 'timestamptz' },
  uuid: { kind: 'uuid' },
  json: { kind: 'json' },
  binary: { kind: 'binary' },
};
const SYNONYMS = new Map(Object.entries({ string: 'text', int: 'integer', bigint: 'integer', numeric: 'decimal' }));

export function parseDeclaredType(written: string): LogicalType | undefined {
  const [, word = '', digits, decimals = '0'] =
    /^(\w+)(?: ?\((\d+)(?:, ?(\d+))?\))?$/.exec(written.toLowerCase()) ?? [];
  const name = SYNONYMS.get(word) ?? word;
  if (digits === undefined) return Object.hasOwn(DECLARABLE_TYPES, name) ? DECLARABLE_TYPES[name] : undefined;
  const [precision, scale] = [Number(digits), Number(decimals)];
  const isValid = name === 'decimal' && precision >= Math.max(1, scale) && precision <= 1000;
  return isValid ? { kind: 'decimal', precision, scale } : undefined;
}

interface Spellings {
  types?: LogicalType | Map<string, LogicalType>;
  decimal?: DecimalMark;
  date_format?: DateFormat;
}

const YEAR_FIRST: DateFormat = { order: 'ymd', shortYear: false };

export class DeclaredColumn {
  private readonly profile = new Profile();

  private constructor(
    private readonly name: string,
    private readonly declared: LogicalType,
    private readonly spellings: Spellings,
  ) {}

  static of(name: string, spellings: Spellings): DeclaredColumn | undefined {
    const { types } = spellings;
    const declared = types instanceof Map ? types.get(name.toLowerCase()) : types;
    return declared && new DeclaredColumn(name, declared, spellings);
  }

  get isJson(): boolean {
    return this.declared.kind === 'json';
  }

  get converts(): boolean {
    return this.declared.kind !== 'text';
  }

  /** A decimal with no precision takes that of the values converted so far. */
  get type(): LogicalType {
    const { declared, profile } = this;
    if (declared.kind !== 'decimal' || declared.precision || profile.kind === 'empty') return declared;
    return Object.assign(profile.copy(), { past64Bits: true }).type;
  }

  /** The value as wire CSV spells it. @param offset Where its row starts. */
  convert(text: string, offset: number): string | null {
    if (!this.converts) return text;
    if (text.trim() === '') return null;
    const converted = this.exactly(text.trim());
    if (converted !== undefined) return converted;
    const { declared } = this;
    const size = declared.kind === 'decimal' && declared.precision ? `(${declared.precision},${declared.scale})` : '';
    const spelling = /^(date|timestamp)/.test(declared.kind) ? ', or say how dates are written with "date_format"' : '';
    throw new Fault(
      offset,
      `${excerpt(text)} in column "${this.name}" is not exactly a value of type ${declared.kind}${size}.`,
      `Correct the value, or change the column's entry in "types"${spelling}.`,
    );
  }

  private exactly(text: string): string | undefined {
    const { declared, spellings } = this;
    switch (declared.kind) {
      case 'boolean':
        if (/^(true|t|yes|y|1)$/i.test(text)) return 'true';
        return /^(false|f|no|n|0)$/i.test(text) ? 'false' : undefined;
      case 'integer':
        return this.number(text, 19, 0, (profile) => !profile.past64Bits);
      case 'decimal':
        return this.number(
          text,
          (declared.precision ?? Number.POSITIVE_INFINITY) - (declared.scale ?? 0),
          declared.scale,
        );
      case 'float':
        return double(text, spellings.decimal ?? '.');
      case 'time':
        return this.shaped(respellTime(text));
      case 'uuid':
        return this.shaped(text.toLowerCase());
      case 'json':
        return isJson(text) ? text : undefined;
      case 'binary':
        return /^\\x[\da-f]*$/i.test(text) && text.length % 2 === 0 ? text.toLowerCase() : undefined;
      default: {
        const format = spellings.date_format ?? YEAR_FIRST;
        if (format.epoch && /^\d+([.,]\d+)?$/.test(text)) {
          const kind = declared.kind === 'date' ? 'date' : 'timestamp';
          return this.shaped(serialText(Number(text.replace(',', '.')), kind, format.epoch));
        }
        const parts = format.order === 'ymd' ? /^(\d{4})(\d\d)(\d\d)$/ : /^(\d\d)(\d\d)(\d{4})$/;
        const date = respellDate(text.replace(parts, '$1-$2-$3'), format, true);
        return this.shaped(declared.kind === 'timestamp' && date?.length === 10 ? `${date} 00:00:00` : date);
      }
    }
  }

  private shaped(text: string | undefined): string | undefined {
    return text && this.profile.acceptText(text) && this.profile.kind === this.declared.kind ? text : undefined;
  }

  private number(text: string, wholeDigits: number, scale: number | undefined, fits = (_: Profile) => true) {
    const respelt = respellNumber(text, this.spellings.decimal ?? '.', true)?.replace(/^-(?=[0.]*$)/, '');
    if (respelt === undefined) return undefined;
    const [whole = '', decimals = ''] = respelt.split('.');
    const kept = decimals.slice(0, scale);
    if (/[^0]/.test(decimals.slice(kept.length)) || whole.replace(/^-?0?/, '').length > wholeDigits) return undefined;
    const number = kept ? `${whole}.${kept}` : whole;
    return this.profile.acceptText(number) && fits(this.profile) ? number : undefined;
  }
}

/** To declare a double is to ask for the nearest one, so only overflow and underflow are refused. */
function double(text: string, mark: DecimalMark): string | undefined {
  if (/^nan$/i.test(text)) return 'NaN';
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? '-Infinity' : 'Infinity';
  const [, digits = '', exponent = ''] = /^([^e]*)(e[-+]?\d+)?$/i.exec(text) ?? [];
  const mantissa = respellNumber(digits, mark, true);
  const nearest = Number(`${mantissa}${exponent}`);
  return Number.isFinite(nearest) && (nearest !== 0 || !/[1-9]/.test(digits)) ? `${mantissa}${exponent}` : undefined;
}
