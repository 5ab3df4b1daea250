// What each of SQL Server's types means. The driver would make a Date or a float of dates and decimals,
// so the server converts those to and from text.
import { quoteName } from '../../language/sql/token.ts';
import { type Converter, isTrue, only } from '../loading/conversion.ts';
import type { ServerColumn } from '../servers/session.ts';
import { chained, finiteValues } from '../servers/storable.ts';
import { inMicroseconds } from '../servers/text-rows.ts';
import type { LogicalType } from '../types.ts';

export const SYSTEM = 'mssql';
export const BINARY_COLLATION = 'Latin1_General_100_BIN2';

export interface CatalogColumn {
  name: string;
  /** The type under any alias, as `nvarchar`. */
  family: string;
  /** In bytes, or -1 for `max`. */
  size: number;
  precision: number;
  scale: number;
  nullable: boolean;
  generated: boolean;
  isIdentity: boolean;
  hasDefault?: boolean;
  collation?: string;
}

export interface MssqlColumn extends ServerColumn, Pick<CatalogColumn, 'isIdentity' | 'collation'> {
  /** The SQL that makes its value of an `nvarchar`. */
  fromText(text: string): string;
  /** Set if its code page may lack a character, which the server would replace in silence. */
  narrow?: boolean;
}

type Meaning = Partial<MssqlColumn> & Pick<MssqlColumn, 'type'>;

/** A `sql_variant` holds 8,000 bytes, and CONVERT would cut longer text short in silence. */
const VARIANT_UNITS = 4000;
const SMALLEST_NORMAL = { 32: 2 ** -126, 64: 2 ** -1022 };

export function mssqlStorable(type: LogicalType): Converter | undefined {
  if (type.kind === 'time') return only((text) => !text.startsWith('24'));
  const finite = finiteValues(type, 7);
  if (type.kind !== 'float') return finite;
  return chained(
    finite,
    only((text) => Number(text) === 0 || Math.abs(Number(text)) >= SMALLEST_NORMAL[type.bits]),
  );
}

/** Without a style, a variant's float keeps six digits, its money two decimals, and its `datetime` no seconds. */
function variantText(column: string): string {
  const styles = [
    ["'float', 'real'", 'float', 3],
    ["'money', 'smallmoney'", 'money', 2],
    ["'datetime', 'smalldatetime'", 'datetime', 121],
    ["'date'", 'date', 23],
    ["'time'", 'time(7)', 121],
    ["'datetime2'", 'datetime2(7)', 121],
    ["'datetimeoffset'", 'datetimeoffset(7)', 121],
    ["'binary', 'varbinary'", 'varbinary(8000)', 1],
  ];
  const base = `CONVERT(sysname, SQL_VARIANT_PROPERTY(${column}, 'BaseType'))`;
  const cases = styles.map(
    ([bases, type, style]) =>
      `WHEN ${base} IN (${bases}) THEN CONVERT(nvarchar(max), CONVERT(${type}, ${column}), ${style})`,
  );
  return `CASE ${cases.join(' ')} ELSE CONVERT(nvarchar(max), ${column}) END`;
}

function meaningOf({ name, family, size, precision, scale, collation }: CatalogColumn): Meaning {
  const column = quoteName(name);
  const convert =
    (type: string, style = '') =>
    (text: string) =>
      `CONVERT(${type}, ${text}${style && `, ${style}`})`;
  const timestamp = (secondDigits: number, store?: Converter): Meaning => ({
    ...{ type: { kind: 'timestamp' }, secondDigits, store, decode: inMicroseconds },
    expression: `CONVERT(varchar(27), ${column}, 121)`,
    fromText: convert('datetime2(7)', '121'),
  });
  switch (family) {
    case 'bit':
      return { type: { kind: 'boolean' }, store: (text) => (isTrue(text) ? '1' : '0') };
    case 'tinyint':
      return { type: { kind: 'integer', bits: 16 }, integer: { bits: 8, signed: false } };
    case 'smallint':
    case 'int':
    case 'bigint':
      return { type: { kind: 'integer', bits: (size * 8) as 16 | 32 | 64 } };
    case 'decimal':
    case 'numeric':
    case 'money':
    case 'smallmoney':
      // Style 2 gives money all four of its decimals.
      return {
        type: { kind: 'decimal', precision, scale },
        typeName: family.endsWith('money') ? family : `${family}(${precision},${scale})`,
        expression: `CONVERT(varchar(50), ${column}${family.endsWith('money') ? ', 2' : ''})`,
      };
    case 'real':
    case 'float':
      return { type: { kind: 'float', bits: size === 4 ? 32 : 64 }, fromText: convert('float') };
    case 'date':
      return {
        type: { kind: 'date' },
        expression: `CONVERT(varchar(10), ${column}, 23)`,
        fromText: convert('date', '23'),
      };
    case 'time':
      return {
        ...{ type: { kind: 'time' }, typeName: `time(${scale})`, secondDigits: scale, decode: inMicroseconds },
        expression: `CONVERT(varchar(16), ${column}, 121)`,
      };
    case 'smalldatetime':
      return timestamp(
        0,
        only((text) => !/[ T]\d\d:\d\d:(?!00)/.test(text)),
      );
    case 'datetime':
      // It counts three-hundredths of a second, which read as .000, .003 and .007.
      return timestamp(
        3,
        only((text) => !/\.\d\d[1245689]/.test(text)),
      );
    case 'datetime2':
      return { ...timestamp(scale), typeName: `datetime2(${scale})`, nativeType: `datetime2(${scale})` };
    case 'datetimeoffset':
      return {
        ...timestamp(scale),
        ...{
          type: { kind: 'timestamptz' },
          typeName: `datetimeoffset(${scale})`,
          nativeType: `datetimeoffset(${scale})`,
        },
        expression: `CONVERT(varchar(27), CONVERT(datetime2(7), SWITCHOFFSET(${column}, '+00:00')), 121) + '+00'`,
        fromText: (text) => `TODATETIMEOFFSET(CONVERT(datetime2(7), ${text}, 121), 0)`,
      };
    case 'uniqueidentifier':
      return { type: { kind: 'uuid' } };
    case 'binary':
    case 'varbinary':
    case 'image':
    case 'timestamp':
    case 'geography':
    case 'geometry':
    case 'hierarchyid': {
      const bytes = (text: string) => (text.length - 2) / 2;
      const fits = (text: string) => (family === 'binary' ? bytes(text) === size : size < 0 || bytes(text) <= size);
      return {
        ...{ type: { kind: 'binary' }, store: family.endsWith('binary') ? only(fits) : undefined },
        typeName: family.endsWith('binary') ? `${family}(${size < 0 ? 'max' : size})` : family,
        expression: `CONVERT(varbinary(max), ${column})`,
        fromText: (text) => `CONVERT(varbinary(max), STUFF(${text}, 1, 2, '0x'), 1)`,
      };
    }
    default: {
      const length = family.endsWith('char') && size > 0 ? size / (family.startsWith('n') ? 2 : 1) : undefined;
      const mostUnits = family === 'sql_variant' ? VARIANT_UNITS : length;
      const narrow = /^(char|varchar|text)$/.test(family);
      return {
        ...{ type: { kind: family === 'json' ? 'json' : 'text', length }, narrow },
        typeName: family.endsWith('char') ? `${family}(${length ?? 'max'})` : family,
        // A length counts UTF-16 units, and the server would drop spaces beyond it.
        store: mostUnits === undefined ? undefined : only((text) => text.length <= mostUnits),
        expression: family === 'sql_variant' ? variantText(column) : `CONVERT(nvarchar(max), ${column})`,
        fromText: (text) =>
          narrow
            ? `CONVERT(varchar(max), ${text} COLLATE ${collation})`
            : family === 'sql_variant'
              ? `CONVERT(nvarchar(${VARIANT_UNITS}), ${text})`
              : text,
      };
    }
  }
}

export function mssqlColumn(described: CatalogColumn): MssqlColumn {
  const { name, family, nullable, generated, isIdentity, hasDefault, collation } = described;
  const { typeName = family, ...meaning } = meaningOf(described);
  return {
    ...{ name, typeName, nullable, isIdentity, hasDefault, collation, generated: generated || family === 'timestamp' },
    fromText: (text) => `CONVERT(${typeName}, ${text})`,
    ...meaning,
    store: chained(meaning.store, mssqlStorable(meaning.type)),
  };
}
