// Runs an expression both ways, on DuckDB and on its TypeScript meaning, over the same rows.
import { DuckDBInstance } from '@duckdb/node-api';
import fc from 'fast-check';
import { Failure } from '../../src/common/failure.ts';
import { checkExpression, parseExpression } from '../../src/language/expression/index.ts';
import {
  ABORT_MARK,
  Abort,
  compileExpression,
  SqlSelect,
  sqlLiteral,
  sqlType,
  toPort,
} from '../../src/language/expression/sql/index.ts';
import { nativeOf } from '../../src/language/expression/values.ts';

const digits = (most, scale) =>
  fc
    .tuple(fc.integer({ min: 1, max: most }), fc.bigInt(-(10n ** BigInt(most)) + 1n, 10n ** BigInt(most) - 1n))
    .map(([length, units]) => `${units % 10n ** BigInt(length)}e-${scale}`);
const among = (values, random) => fc.oneof(fc.constantFrom(...values), random);
const textOf = (characters, maxLength) => fc.string({ unit: fc.constantFrom(...characters), maxLength });

const TEXT = among(
  [
    '',
    ' ',
    'a',
    'abc',
    'aaa',
    ' padded ',
    'Straße',
    'İstanbul ǅ ᾀ',
    'e\u0301a',
    '😀x😀',
    "O'Hare\\1",
    'a\r\nb',
    'a\0b',
    'ΟΔΟΣ',
    '\u212Aelvin',
    'Pfister Tymczak',
    'anne-marie 2ND',
    'YWJj',
    'YQ',
    '\uFFFD',
    '\u00A0',
  ],
  textOf(Array.from('aAbB ,é😀ß1%_\\'), 6),
);
const NUMBER_TEXT = among(
  [
    '',
    '0',
    '-0',
    '1.5',
    '-2.5',
    ' 42 ',
    '\u00A07',
    '+7',
    '.5',
    '-.5',
    '5.',
    '1e3',
    '1.25E-2',
    '5e-1',
    '1_000',
    '0x10',
    'NaN',
    'inf',
    '12abc',
    'A12',
    '1e',
    '2147483647.5',
    '9223372036854775807',
    '-9223372036854775808.4',
    '1e400',
    '3e-3299',
    '0.995',
    '007',
    '1,5',
    '123456789012345678901e-10',
  ],
  fc.oneof(
    textOf(Array.from('0123456789.-'), 8),
    digits(9, 3),
    fc.stringMatching(/^[-+]?\d{0,3}\.?\d{1,6}[eE]-?\d$/),
    fc.stringMatching(/^-?0\.0{0,3}[459]{1,3}e-?[0-3]$/),
  ),
);
const DATE_TEXT = fc.constantFrom(
  ...[
    '',
    '2024-02-29',
    '2023-02-29',
    '0001-01-01',
    '0000-01-01',
    '9999-12-31 23:59:59',
    '2024-1-5',
    '2024/01/05',
    ' 2024-01-05 ',
    '20240131',
    '2024131',
    '01/31/2024',
    '1/2/24',
    '12-31-99 23:59',
    '31/01/2024',
    '01/31/2024 18:30:00',
    '01/31/2024 24:00:00',
    '01/31/2024 18:30:60',
    '01/31/2024 18:30:00.5',
    '2024-01-31T18:30:00Z',
    '2024-07-31T18:30:00.123456+05:30',
    '2024-01-31 18:30-08',
    '2024-01-31T18:30:00.1234567',
    '2024-01-31T18:30:00.123456000',
    'infinity',
    'epoch',
    '31-JAN-24',
    '05-mar-75',
    'Wednesday 31 January 2024',
    'Monday 31 January 2024',
    '2024 366',
    '2023 366',
    '2451544',
    '12:05 AM',
    '13:05 PM',
    '01:05 pm',
    '86399',
    '01/31/0000',
    '1/31/00',
    '1/31/0001',
    '2024-01-31 24:00',
    '2024-01-31T18:30:60',
    '2024-01-31t18:30:00,5z',
    '0001-01-01 00:00+01',
    '2024-01-31 18:30:00.000001',
    '1/31/2024 8:30:00.05',
    '2024 3',
  ],
);
const DOUBLE = among(
  [
    0,
    1,
    -1,
    0.5,
    -2.5,
    2.675,
    1.005,
    0.1,
    1e-7,
    1.5e-14,
    1e15,
    1000000000000025,
    999999999999999.9,
    123456789012.345,
    2 ** 63,
    2147483647.5,
    1e21,
    1e300,
    -1.7e308,
    5e-324,
    0.49999999999999994,
  ],
  fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), digits(17, 3).map(Number), digits(5, 3).map(Number)),
);
const DATE = among(
  [
    '0001-01-01',
    '9999-12-31T23:59:59.999999',
    '1969-12-31T23:59:59.999999',
    '1970-01-01',
    '2024-02-29T12:00',
    '2024-01-31',
    '2023-02-28T23:30:30.5',
    '1582-10-10',
    '2024-05-16',
    '2024-07-01',
    '0099-12-31T11:59:59',
  ],
  fc
    .date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true })
    .map((date) => date.toISOString()),
);
const INTEGER = among([0, 1, -1, 2147483647, -2147483648, 55296, 65, 2024], fc.integer());
const BIGINT = among(
  [0n, -1n, 1000n, 2n ** 63n - 1n, -(2n ** 63n), 2n ** 53n + 1n],
  digits(18, 0).map((text) => text.slice(0, -3)),
);
const decimal = (precision, scale, ...edges) => [
  { type: 'decimal', precision, scale },
  among(['0', ...edges, `${'9'.repeat(precision)}e-${scale}`], digits(precision, scale)),
];

/** `k` is a small count, `d` and `e` are amounts, `w` is wide and `r` is a rate; `n` and `dt` are text to be read. */
const COLUMNS = {
  i: [{ type: 'integer' }, INTEGER],
  k: [{ type: 'integer' }, fc.integer({ min: -4, max: 13 })],
  j: [{ type: 'integer' }, fc.integer({ min: -2, max: 3 })],
  b: [{ type: 'bigint' }, BIGINT],
  d: decimal(10, 2, '2.50', '-0.05', '1'),
  e: decimal(18, 4, '-2.5', '0.005', '52.4288'),
  w: decimal(38, 6, '1', '-0.5'),
  r: decimal(3, 3, '-0.5'),
  f: [{ type: 'double' }, DOUBLE],
  g: [{ type: 'double' }, DOUBLE],
  s: [{ type: 'string' }, TEXT],
  u: [{ type: 'string' }, fc.oneof(TEXT, textOf(['a', 'b', '😀'], 2))],
  n: [{ type: 'string' }, NUMBER_TEXT],
  dt: [{ type: 'string' }, DATE_TEXT],
  t: [{ type: 'datetime' }, DATE],
  v: [{ type: 'datetime' }, DATE],
  y: [{ type: 'binary' }, fc.constantFrom('\\x', '\\x61', '\\x6162', '\\xff00', '\\xc3a9')],
};

export const SEED = Number(process.env.SEED ?? 20240315);
const NOW = Date.UTC(2024, 2, 15, 10, 30, 45, 123);
const PARAMETERS = {
  rate: { type: 'decimal', text: '0.20' },
  format: { type: 'string', text: 'YYYYMMDD' },
  code: { type: 'untyped', text: '007' },
};

const cell = ([{ type }, values]) =>
  fc.option(values, { freq: 10 }).map((value) => nativeOf({ type, text: value?.toString() ?? null }, 'UTC'));
const ROWS = fc.sample(
  fc.record(Object.fromEntries(Object.entries(COLUMNS).map(([name, column]) => [name, cell(column)]))),
  { seed: SEED, numRuns: 400 },
);

export const database = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
await database.run(
  `CREATE TABLE given (id INTEGER, part INTEGER, ${Object.entries(COLUMNS).map(([name, [type]]) => `${name} ${sqlType(type)}`)})`,
);
const GROUP_SIZE = 4;
const tuples = ROWS.map(
  (row, id) =>
    `(${id}, ${Math.floor(id / GROUP_SIZE)}, ${Object.entries(COLUMNS).map(([name, [type]]) => `CAST(${sqlLiteral(row[name], type.type)} AS ${sqlType(type)})`)})`,
);
await database.run(`INSERT INTO given VALUES ${tuples}`);

export function prepare(
  text,
  { port = undefined, timeZone = 'UTC', dateFormat = undefined, groups = false, ...dialect } = {},
) {
  const typeOf = ({ kind, name }) => (kind === 'variable' ? PARAMETERS[name] : COLUMNS[name][0]).type;
  const checked = checkExpression(parseExpression(text), typeOf, { rows: true, groups, ...dialect });
  if (checked.problems[0]) throw checked.problems[0];
  const tree = port ? toPort(checked.tree, port, dialect) : checked.tree;
  const context = { now: NOW, timeZone, dateFormat, random: Math.random };
  const bind = ({ kind, name }) =>
    kind === 'variable'
      ? { value: nativeOf(PARAMETERS[name], 'UTC'), spelling: PARAMETERS[name].text }
      : { sql: `"${name}"`, type: COLUMNS[name][0] };
  const select = new SqlSelect({ context, bind, group: groups ? { keys: ['part'], order: 'id' } : undefined });
  return { tree, context, select, result: select.add(tree), groups };
}

function attempt(work) {
  try {
    return { value: work() };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { error: (error instanceof Abort ? ABORT_MARK : '') + error.problem };
  }
}

function inTypeScript({ tree, context, groups }) {
  let row;
  const slots = [];
  const aggregate = (start) => {
    const slot = { start, state: undefined };
    slots.push(slot);
    return () => slot.state.result();
  };
  const value =
    ({ kind, name }) =>
    () =>
      kind === 'variable' ? nativeOf(PARAMETERS[name], 'UTC') : row[name];
  const spelling =
    ({ kind, name }) =>
    () =>
      kind === 'variable'
        ? PARAMETERS[name].text
        : (row[name]?.toFixed?.(COLUMNS[name][0].scale) ?? row[name]?.toString() ?? null);
  const run = compileExpression(tree, { value, spelling }, { ...context, mapping: { aggregate } });
  const size = groups ? GROUP_SIZE : 1;
  return Array.from({ length: ROWS.length / size }, (_, index) =>
    attempt(() => {
      for (const slot of slots) slot.state = slot.start();
      for (row of ROWS.slice(index * size, (index + 1) * size)) for (const { state } of slots) state.add();
      return run();
    }),
  );
}

export function queryOf({ select, result: { value, error = 'NULL', groupError = 'NULL' }, groups }) {
  const rows = select.rows('given');
  if (!groups) return `SELECT ${value}, ${error} FROM ${rows} ORDER BY id`;
  const bad = `(SELECT part, arg_min(${error}, id) AS bad FROM ${rows} GROUP BY part)`;
  return `SELECT ${value}, COALESCE(CAST(bad AS VARCHAR), ${groupError}) FROM ${select.groups(rows)} JOIN ${bad} USING (part) ORDER BY part`;
}

function spelt(value, type) {
  if (value === null) return null;
  if (type === 'datetime') return String(value.micros ?? value);
  if (type === 'binary') return Buffer.from(value.bytes ?? value).toString('hex');
  if (type === 'decimal' && 'width' in value)
    return String(nativeOf({ type, text: `${value.value}e-${value.scale}` }, 'UTC'));
  return Object.is(value, -0) ? '-0' : String(value);
}

/** In SQL a decimal's 38 digits include its scale. Past that the row is refused, where TypeScript has more room. */
const OUT_OF_DIGITS = /too large for its decimal|does not fit the type decimal\(38,|more than 18 decimal places/;

/** The rows on which the two differ, and how many good ones they agree on. `tolerance` is relative, for doubles. */
export async function compare(prepared, tolerance = 0) {
  const { type } = prepared.result;
  const reader = await database.runAndReadAll(queryOf(prepared));
  const differences =
    String(reader.columnType(0)) === sqlType(type) ? [] : [`is ${reader.columnType(0)}, not ${sqlType(type)}`];
  const expected = inTypeScript(prepared);
  let agreed = 0;
  let outOfDigits = 0;
  for (const [index, [value, error]] of reader.getRows().entries()) {
    const wanted = expected[index];
    if (OUT_OF_DIGITS.test(error) && wanted.error?.[0] !== ABORT_MARK && wanted.error !== undefined) continue;
    if (OUT_OF_DIGITS.test(error)) {
      outOfDigits++;
      continue;
    }
    const outcome = (error, value) =>
      error == null ? spelt(value, type.type) : error[0] === ABORT_MARK || error[0] === '!' ? error : 'an error';
    const [found, meant] = [outcome(error, value), outcome(wanted.error, wanted.value)];
    const isClose =
      tolerance > 0 && found !== null && meant !== null && Math.abs(found - meant) <= tolerance * Math.abs(meant);
    if (found === meant || isClose) agreed += error === null ? 1 : 0;
    else
      differences.push(
        `${prepared.groups ? `group ${index}` : describeRow(prepared, index)}: SQL ${error ?? found}, TypeScript ${wanted.error ?? meant}`,
      );
  }
  return { differences: differences.slice(0, 3), agreed, outOfDigits };
}

function describeRow(prepared, index) {
  const used = Object.keys(COLUMNS).filter((name) => queryOf(prepared).includes(`"${name}"`));
  return used.map((name) => `${name}=${JSON.stringify(ROWS[index][name]?.toString() ?? null)}`).join(' ');
}
