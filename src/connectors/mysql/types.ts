// What each of MySQL's types means, and how its values are read and checked.
import { quoteName } from '../../language/sql/token.ts';
import { only } from '../loading/conversion.ts';
import { isTimeOfDay, momentOf } from '../loading/moments.ts';
import { digitsOf, floatHolds, floatText, integerHolds } from '../loading/numbers.ts';
import type { ServerColumn } from '../servers/session.ts';
import { chained, finiteValues } from '../servers/storable.ts';

export const SYSTEM = 'mysql';

/** Comments that say what a column of a plainer type holds. */
export const MARKS = { timestamptz: 'millrace: UTC', json: 'millrace: JSON' };

export interface MysqlColumn extends ServerColumn {
  /** As `varchar`. */
  family: string;
  charset?: string;
  collation?: string;
  isVirtual?: boolean;
  /** The values of an ENUM or a SET. */
  members?: string[];
}

export interface CatalogColumn {
  name: string;
  /** As `int(10) unsigned`. */
  typeName: string;
  nullable: boolean;
  generated: boolean;
  hasDefault: boolean;
  isVirtual: boolean;
  charset?: string;
  collation?: string;
  comment: string;
  /** MariaDB's JSON is text with a CHECK. */
  holdsJson: boolean;
}

type Meaning = Partial<MysqlColumn> & Pick<MysqlColumn, 'type'>;

const INTEGER_BITS: Record<string, number> = { tinyint: 8, smallint: 16, mediumint: 24, int: 32, bigint: 64 };
const BINARY = /binary|blob|geom|point|linestring|polygon|vector/;
const ESCAPES: Record<string, string> = { '0': '\0', n: '\n', r: '\r', "'": "''" };

/** Without the backslashes by which the catalog escapes text. */
export const unescaped = (text: string): string => text.replace(/\\(.)/g, (_, escaped) => ESCAPES[escaped] ?? escaped);

function integer(bits: number, signed: boolean): Meaning {
  const size = ([16, 32, 64] as const).find((size) => bits + Number(!signed) <= size);
  if (size === undefined) return { type: { kind: 'decimal', precision: 20, scale: 0 } };
  return { type: { kind: 'integer', bits: size }, integer: signed && bits === size ? undefined : { bits, signed } };
}

function moment(kind: 'date' | 'timestamp' | 'timestamptz', digits: number): Meaning {
  const zone = kind === 'timestamptz' ? '+00' : '';
  return {
    type: { kind },
    secondDigits: kind !== 'date' && digits < 6 ? digits : undefined,
    decode: (text) => (momentOf(text) ? text + zone : null),
    losses: 'zero or impossible dates',
  };
}

/** The server would match them in any letter case, take a number for a position, and sort a set. */
function choice(typeName: string, isSet: boolean): Meaning {
  const members = [...typeName.matchAll(/'((?:[^']|'')*)'/g)].map(([, member = '']) =>
    unescaped(member).replaceAll("''", "'"),
  );
  const isSubset = (text: string) => members.filter((member) => text.split(',').includes(member)).join() === text;
  return { type: { kind: 'text' }, members, store: only(isSet ? isSubset : (text) => members.includes(text)) };
}

/** MySQL's own JSON keeps a number as a 64-bit integer or a double. */
function keepsNumbers(json: string): boolean {
  return [...json.matchAll(/"(?:[^"\\]+|\\.)*"|(-?\d[\d.e+-]*)/gi)].every(
    ([, number]) => !number || floatHolds(number, 64) || (/^-?\d+$/.test(number) && integerHolds(number, 64)),
  );
}

function meaningOf({ name, typeName, comment, holdsJson }: CatalogColumn, family: string): Meaning {
  const [size, scale] = (/^\w+\((\d+)(?:,(\d+))?\)/.exec(typeName) ?? [])
    .slice(1)
    .map((part) => part && Number(part)) as (number | undefined)[];
  const asNumber = `${quoteName(name)} + 0`;
  const unpadded = typeName.includes('zerofill') ? asNumber : undefined;
  const bits = INTEGER_BITS[family];
  if (bits) return { ...integer(bits, !typeName.includes('unsigned')), expression: unpadded };
  switch (family) {
    case 'bit':
      return { ...integer(size ?? 1, false), expression: asNumber };
    case 'year':
      return {
        ...integer(16, true),
        expression: asNumber,
        store: (text) => (text === '0' ? '0000' : text.length === 4 ? text : undefined),
      };
    case 'decimal':
      return { type: { kind: 'decimal', precision: size, scale }, expression: unpadded };
    case 'float':
    case 'double': {
      const store = scale === undefined ? undefined : only((text) => (digitsOf(text)?.fraction.length ?? 0) <= scale);
      if (family === 'double') return { type: { kind: 'float', bits: 64 }, store, expression: unpadded };
      // The server would print only six digits of a FLOAT.
      const decode = (text: string) => floatText(Math.fround(Number(text)), 32);
      return { type: { kind: 'float', bits: 32 }, store, expression: `${asNumber}e0`, decode };
    }
    case 'date':
      return moment('date', 0);
    case 'datetime':
      return moment(comment === MARKS.timestamptz ? 'timestamptz' : 'timestamp', size ?? 0);
    case 'timestamp':
      return moment('timestamptz', size ?? 0);
    case 'time':
      // It is also a span of up to 838 hours, either way.
      return { type: { kind: 'time' }, secondDigits: size === 6 ? undefined : (size ?? 0), decode: timeOfDay };
    case 'char':
    case 'varchar':
      return { type: { kind: 'text', length: size || 1 } };
    case 'binary':
      return { type: { kind: 'binary' }, store: only((text) => text.length === 2 + 2 * (size ?? 1)) };
    case 'enum':
    case 'set':
      return choice(typeName, family === 'set');
    case 'uuid':
      return { type: { kind: 'uuid' } };
    case 'json':
      return { type: { kind: 'json' }, store: only(keepsNumbers) };
    default:
      return { type: { kind: BINARY.test(family) ? 'binary' : holdsJson || comment === MARKS.json ? 'json' : 'text' } };
  }
}

function timeOfDay(text: string): string | undefined {
  return /^24:00:00(\.0+)?$/.test(text) ? '24:00:00' : isTimeOfDay(text) ? text : undefined;
}

/** Types that every server has, and that a logical type would turn into another. */
const KEPT = /^(tinyint|smallint|mediumint|int|bigint|bit|year)$/;

export function mysqlColumn(described: CatalogColumn): MysqlColumn {
  const { comment, holdsJson, ...column } = described;
  const { typeName } = column;
  const family = /^\w+/.exec(typeName)?.[0] ?? '';
  const meaning = meaningOf(described, family);
  return {
    ...column,
    family,
    ...meaning,
    store: chained(meaning.store, finiteValues(meaning.type)),
    nativeType: KEPT.test(family) ? typeName : undefined,
  };
}
