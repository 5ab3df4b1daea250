// What each of Oracle's types means. The driver would make a local Date of a date, so the server converts
// those to and from text.
import { randomBytes } from 'node:crypto';
import { quoteName } from '../../language/sql/token.ts';
import { type Converter, only } from '../loading/conversion.ts';
import { digitsOf, isNonFinite } from '../loading/numbers.ts';
import type { ServerColumn } from '../servers/session.ts';
import { chained, finiteValues } from '../servers/storable.ts';
import { inMicroseconds } from '../servers/text-rows.ts';
import type { LogicalType } from '../types.ts';

export const SYSTEM = 'oracle';

export interface CatalogColumn {
  name: string;
  /** As `VARCHAR2` or `TIMESTAMP(6) WITH TIME ZONE`. */
  dataType: string;
  precision?: number;
  scale?: number;
  /** In characters for text, and in bytes for RAW. */
  length?: number;
  nullable: boolean;
  generated?: boolean;
  hasDefault?: boolean;
}

export interface OracleColumn extends ServerColumn {
  /** The SQL that makes its value of a bound one. */
  fromText?(bind: string): string;
  /** How a LOB that is empty is spelt. Anywhere else, Oracle takes nothing for NULL. */
  empty?: string;
  isNational?: boolean;
}

type Meaning = Partial<OracleColumn> & Pick<OracleColumn, 'type'>;

const MOST_DIGITS = 38;
export const MOST_TEXT_BYTES = 4000;
const MOMENT = 'YYYY-MM-DD HH24:MI:SS';
/** Oracle's calendar skips these days, and would store the next one. */
const SKIPPED_DAYS = /^1582-10-(0[5-9]|1[0-4])/;

/** An empty LOB would be fetched as NULL, so the server puts this in its place. */
const EMPTY_MARK = randomBytes(16).toString('hex');

const isSomething = only((text) => text !== '');

/** What a column of this type refuses whatever its size. */
function storableValues(type: LogicalType): Converter | undefined {
  const finite = finiteValues(type, 9);
  if (type.kind === 'float') return (text) => (isNonFinite(text) ? text.replace('Infinity', 'INF') : finite?.(text));
  return /^(date|timestamp)/.test(type.kind)
    ? chained(
        finite,
        only((text) => !SKIPPED_DAYS.test(text)),
      )
    : finite;
}

/** New text is VARCHAR2 where its values allow, since a CLOB cannot be compared or indexed. */
export function oracleStorable(type: LogicalType): Converter | undefined {
  if (type.kind !== 'text') return storableValues(type);
  return only(
    (text) => text !== '' && text.length <= MOST_TEXT_BYTES / 2 && Buffer.byteLength(text) <= MOST_TEXT_BYTES,
  );
}

/** Oracle leaves out the zero before the point. */
const withLeadingZero = (text: string): string => text.replace(/(?<!\d)\./, '0.');

function number({ precision, scale, dataType }: CatalogColumn): Meaning {
  const isPlain = dataType === 'NUMBER' && scale !== undefined && scale >= 0 && scale <= (precision ?? MOST_DIGITS);
  const typeName = dataType === 'NUMBER' && scale !== undefined ? `NUMBER(${precision ?? '*'},${scale})` : dataType;
  const bits =
    scale === 0 ? ([16, 32, 64] as const).find((_, at) => (precision ?? 99) <= ([4, 9, 18][at] as number)) : undefined;
  if (bits) return { type: { kind: 'integer', bits }, typeName };
  const common = { typeName, decode: withLeadingZero };
  if (isPlain) return { ...common, type: { kind: 'decimal', precision: precision ?? MOST_DIGITS, scale } };
  // FLOAT's precision is in bits. The server would round to it, or to a scale outside the digits.
  const mostDigits = dataType === 'FLOAT' ? Math.ceil((precision ?? 126) * Math.log10(2)) : MOST_DIGITS;
  const store = only((text) => {
    const { whole = '', fraction = '' } = digitsOf(`${text}e${scale ?? 0}`) ?? {};
    const significant = (whole + fraction).replace(/^0+|0+$/g, '');
    return significant.length <= mostDigits && fraction.length <= (scale === undefined ? 129 : 0);
  });
  return { ...common, type: { kind: 'decimal' }, store, nativeType: typeName };
}

function moment(column: string, { dataType, scale = 6 }: CatalogColumn): Meaning {
  const isDate = dataType === 'DATE';
  const hasZone = dataType.endsWith('ZONE');
  const value = hasZone ? `SYS_EXTRACT_UTC(${column})` : column;
  const format = `S${MOMENT}${isDate ? '' : '.FF9'}${hasZone ? '"+00"' : ''}`;
  const parsed = (bind: string) => `TO_TIMESTAMP(${bind}, '${MOMENT}.FF')`;
  return {
    type: { kind: hasZone ? 'timestamptz' : 'timestamp' },
    secondDigits: isDate ? 0 : scale,
    nativeType: dataType,
    expression: `TRIM(TO_CHAR(${value}, '${format}'))`,
    decode: (text) => inMicroseconds(text.replace(/^-(.*)/, '$1 BC').replace(/\.0+(?!\d)/, '')),
    fromText: (bind) => (hasZone ? `FROM_TZ(${parsed(bind)}, '+00:00')` : `CAST(${parsed(bind)} AS ${dataType})`),
  };
}

function meaningOf(described: CatalogColumn): Meaning {
  const { name, dataType, length } = described;
  const column = quoteName(name);
  if (/^(DATE|TIMESTAMP)/.test(dataType)) return moment(column, described);
  const marked = (empty: string) => `CASE WHEN DBMS_LOB.GETLENGTH(${column}) = 0 THEN ${empty} ELSE ${column} END`;
  switch (dataType) {
    case 'NUMBER':
    case 'FLOAT':
      return number(described);
    case 'BINARY_FLOAT':
    case 'BINARY_DOUBLE':
      return {
        type: { kind: 'float', bits: dataType === 'BINARY_FLOAT' ? 32 : 64 },
        fromText: (bind) => `TO_${dataType}(${bind})`,
      };
    case 'BOOLEAN':
      return { type: { kind: 'boolean' } };
    case 'CHAR':
    case 'NCHAR':
    case 'VARCHAR2':
    case 'NVARCHAR2':
      return {
        type: { kind: 'text', length },
        typeName: `${dataType}(${length}), in which '' is NULL,`,
        store: isSomething,
        isNational: dataType[0] === 'N',
      };
    case 'CLOB':
    case 'NCLOB':
      return {
        ...{ type: { kind: 'text' }, empty: 'EMPTY_CLOB()', isNational: dataType[0] === 'N' },
        expression: marked(`TO_${dataType}('${EMPTY_MARK}')`),
        decode: (text) => (text === EMPTY_MARK ? '' : text),
      };
    case 'BLOB':
      return {
        ...{ type: { kind: 'binary' }, empty: 'EMPTY_BLOB()' },
        expression: marked(`TO_BLOB(HEXTORAW('${EMPTY_MARK}'))`),
        decode: (text) => (text === `\\x${EMPTY_MARK}` ? '\\x' : text),
      };
    case 'RAW':
    case 'LONG RAW':
      return { type: { kind: 'binary' }, store: only((text) => text !== '\\x') };
    case 'JSON':
      return { type: { kind: 'json' }, expression: `JSON_SERIALIZE(${column} RETURNING CLOB)` };
    case 'VECTOR':
      return { type: { kind: 'text' }, expression: `FROM_VECTOR(${column} RETURNING CLOB)`, store: isSomething };
    case 'XMLTYPE':
      return { type: { kind: 'text' }, expression: `XMLSERIALIZE(CONTENT ${column} AS CLOB)`, store: isSomething };
    default:
      return {
        type: { kind: 'text' },
        expression: /^(LONG|U?ROWID)$/.test(dataType) ? undefined : `TO_CHAR(${column})`,
        store: isSomething,
      };
  }
}

export function oracleColumn(described: CatalogColumn, inCharacterSet?: Converter): OracleColumn {
  const { name, dataType, nullable, generated, hasDefault } = described;
  const meaning = meaningOf(described);
  const isNarrow = meaning.type.kind === 'text' && !meaning.isNational;
  const store = chained(meaning.store, isNarrow ? inCharacterSet : storableValues(meaning.type));
  return { name, typeName: dataType, nullable, generated, hasDefault, ...meaning, store };
}
