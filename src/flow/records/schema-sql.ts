// A schema's fields as JSON, in SQL, for the values that are spelt in the usual way. `coerce.ts` has the rule.
import { branchesOf, type Field, type Scalar } from './avro/schema.ts';
import { MISFIT } from './csv-sql.ts';

const WHOLE = String.raw`0|-?[1-9]\d*`;
const DAY = String.raw`[1-9]\d{3}-\d\d-\d\d`;
const TIME = String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d`;

/** When a text is taken, and its JSON. */
type Reading = [test: string, json: string];

const matches = (text: string, pattern: string): string => `regexp_full_match(${text}, '${pattern}')`;
const holds = (text: string, type: string): string => `TRY_CAST(${text} AS ${type}) IS NOT NULL`;

function numberPattern(whole: number, fraction: number): string {
  return fraction === 0
    ? String.raw`0|-?[1-9]\d{0,${whole - 1}}`
    : String.raw`-?(0|[1-9]\d{0,${whole - 1}})(\.\d{1,${fraction}})?`;
}

function timestampReadings(text: string, digits: number, zone: string): Reading[] {
  const isDay = holds(`left(${text}, 10)`, 'DATE');
  const json = (fraction = "''") => `concat('"', replace(left(${text}, 19), ' ', 'T'), ${fraction}, '${zone}"')`;
  const fraction = String.raw`regexp_replace(rpad(rtrim(${text}[20:], 'Z'), 10, '0'), '\.0+$|(000)+$', '')`;
  return [
    [
      `${matches(text, `${DAY}[T ]${TIME}`)} AND ${holds(text, 'TIMESTAMP')}`,
      `concat('"', replace(${text}, ' ', 'T'), '${zone}"')`,
    ],
    [`${matches(text, `${DAY}[T ]${TIME}Z`)} AND ${isDay}`, json()],
    [`${matches(text, String.raw`${DAY}[T ]${TIME}\.\d{1,${digits}}Z?`)} AND ${isDay}`, json(fraction)],
  ];
}

function readingsOf(text: string, { type, secondDigits = 3 }: Scalar): Reading[] | undefined {
  switch (type.kind) {
    case 'boolean':
      return [[`${text} IN ('true', 'false')`, text]];
    case 'integer':
      return [[`${matches(text, WHOLE)} AND ${holds(text, type.bits === 32 ? 'INTEGER' : 'BIGINT')}`, text]];
    case 'float':
      // So few digits neither overflow nor vanish.
      return [[`${matches(text, String.raw`-?(0|[1-9]\d*)(\.\d+)?`)} AND strlen(${text}) <= 30`, text]];
    case 'decimal': {
      const { precision = 0, scale = 0 } = type;
      return precision > scale ? [[matches(text, numberPattern(precision - scale, scale)), text]] : undefined;
    }
    case 'date':
      return [[`${matches(text, DAY)} AND ${holds(text, 'DATE')}`, `concat('"', ${text}, '"')`]];
    case 'timestamp':
    case 'timestamptz':
      return timestampReadings(text, secondDigits, type.kind === 'timestamp' ? '' : 'Z');
    default:
      return undefined;
  }
}

/** Undefined for a field that SQL cannot be trusted with. `names` are those of the texts c0, c1 and so on. */
export function jsonOfField({ name, aliases, type, default: usual }: Field, names: string[]): string | undefined {
  const key = [name, ...aliases].find((each) => names.includes(each));
  if (key === undefined) return (usual ?? null) === null ? 'NULL' : undefined;
  const text = `c${names.lastIndexOf(key)}`;
  const [only, other] = branchesOf(type);
  if (!only || other || !('type' in only) || only.symbols) return undefined;
  if (only.type.kind === 'text') return `to_json(${text})`;
  const cases = readingsOf(text, only)?.map(([test, json]) => `WHEN ${test} THEN ${json}`);
  return cases && `CASE ${cases.join(' ')} WHEN coalesce(${text}, '') = '' THEN NULL ELSE ${MISFIT} END`;
}
