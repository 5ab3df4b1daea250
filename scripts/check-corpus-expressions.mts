// Checks every expression in a folder of PowerCenter exports, and has DuckDB plan the SQL of each.
// Usage: npx tsx scripts/check-corpus-expressions.mts FOLDER
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { SaxesParser } from 'saxes';
import { messageOf } from '../src/common/failure.ts';
import { checkExpression, parseExpression } from '../src/language/expression/index.ts';
import { type ColumnType, SqlSelect, sqlType, toPort } from '../src/language/expression/sql/index.ts';
import type { ValueType } from '../src/language/value.ts';

type Attributes = Record<string, string>;
interface Transformation {
  kind: string;
  ports: Attributes[];
  conditions: string[];
  variables: Attributes[];
}

const TYPES: Record<string, ValueType> = {
  'small integer': 'integer',
  integer: 'integer',
  bigint: 'bigint',
  decimal: 'decimal',
  double: 'double',
  real: 'double',
  'date/time': 'datetime',
  binary: 'binary',
};

function transformationsIn(xml: string): Transformation[] {
  const found: Transformation[] = [];
  const variables: Attributes[] = [];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => {
    const { TYPE = '', NAME = '', VALUE, EXPRESSION } = attributes;
    if (name === 'TRANSFORMATION') found.push({ kind: TYPE, ports: [], conditions: [], variables });
    if (name === 'TRANSFORMFIELD') found.at(-1)?.ports.push(attributes);
    if (name === 'MAPPINGVARIABLE') variables.push(attributes);
    if (name === 'GROUP' && EXPRESSION) found.at(-1)?.conditions.push(EXPRESSION);
    const isCondition =
      name === 'TABLEATTRIBUTE' &&
      /^(Filter Condition|Update Strategy Expression|Transaction Control Condition)$/.test(NAME);
    if (isCondition && VALUE) found.at(-1)?.conditions.push(VALUE);
  });
  parser.write(xml).close();
  return found;
}

function typeOfPort({ DATATYPE = '', PRECISION, SCALE }: Attributes = {}): ColumnType & { type: ValueType } {
  return {
    type: TYPES[DATATYPE] ?? 'string',
    precision: PRECISION ? Number(PRECISION) : undefined,
    scale: Number(SCALE ?? 0),
  } as never;
}

const database = await (await DuckDBInstance.create()).connect();
const counts = new Map<string, number>();
const count = (what: string): unknown => counts.set(what, (counts.get(what) ?? 0) + 1);

async function check(
  { kind, ports, variables }: Transformation,
  text: string,
  port: Attributes | undefined,
  lowPrecision: boolean,
): Promise<void> {
  const typeOf = ({ kind, name }: { kind: string; name: string }): ReturnType<typeof typeOfPort> => {
    const wanted = (kind === 'variable' ? `$$${name}` : name).toUpperCase();
    if (wanted.endsWith('STARTTIME')) return { type: 'datetime' };
    return typeOfPort([...ports, ...variables].find(({ NAME }) => NAME?.toUpperCase() === wanted));
  };
  const dialect = { lowPrecision, lenientNumbers: true };
  const groups = kind === 'Aggregator';
  const expression = parseExpression(text, { statusWords: false, placeholders: false, whenEmpty: 'NULL' });
  const routine = () => ({ takes: ['string?', 'string?', 'string?', 'string?'] as never, gives: 'untyped' as const });
  const { tree, problems } = checkExpression(expression, (reference) => typeOf(reference).type, {
    rows: true,
    groups,
    routine,
    ...dialect,
  });
  if (problems[0]) throw problems[0];
  const columns = expression.references.map(
    (reference, index) => `CAST(NULL AS ${sqlType(typeOf(reference))}) AS c${index}`,
  );
  const select = new SqlSelect({
    context: { now: Date.now(), timeZone: 'UTC', random: Math.random },
    bind: (reference) => ({ sql: `c${expression.references.indexOf(reference)}`, type: typeOf(reference) }),
    group: groups ? { keys: [], order: 'id' } : undefined,
  });
  const result = select.add(port ? toPort(tree, typeOfPort(port), dialect) : tree);
  count(`${lowPrecision ? 'low' : 'high'} precision: ${'reason' in result ? result.reason : 'in SQL'}`);
  if ('reason' in result) return;
  const rows = select.rows(`(SELECT ${['1 AS id', ...columns]})`);
  await database.run(
    `SELECT ${result.value}, ${(groups ? result.groupError : result.error) ?? 'NULL'} FROM ${groups ? select.groups(rows) : rows}`,
  );
}

const folder = process.argv[2] ?? '.';
for (const file of readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => /\.xml$/i.test(name))) {
  for (const transformation of transformationsIn(readFileSync(join(folder, file), 'latin1'))) {
    const computed = transformation.ports.filter(({ NAME, EXPRESSION }) => EXPRESSION && EXPRESSION !== NAME);
    const cases = [
      ...computed.map((port) => [port.EXPRESSION as string, port] as const),
      ...transformation.conditions.map((text) => [text, undefined] as const),
    ];
    for (const [text, port] of cases) {
      for (const lowPrecision of [true, false]) {
        await check(transformation, text, port, lowPrecision).catch((error) => {
          console.error(`${file}: ${messageOf(error)}\n  ${text.replace(/\s+/g, ' ').slice(0, 200)}`);
          process.exitCode = 1;
        });
      }
    }
  }
}
console.log(Object.fromEntries(counts));
