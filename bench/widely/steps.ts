// Every mapping step between a CSV source and a CSV target, in a whole `millrace run`. The first row has no step
// between them, and is the floor of the others.
import { stepKinds } from '../../src/mapping/steps/list.ts';
import {
  callMillrace,
  cellOf,
  failed,
  inProject,
  isWanted,
  named,
  printHead,
  printRow,
  requireCases,
  secondsOf,
  sizesUpTo,
  times,
} from './cases.ts';

interface Input {
  rows: number;
  /** Besides id, part, amount and note. */
  columns: number;
  noteLength: number;
  /** How many of the step stand in a row. */
  steps: number;
}

const USUAL: Input = { rows: 200, columns: 6, noteLength: 20, steps: 1 };
/** Rows are timed at two sizes. The other shapes differ from the usual input in one way, and stand beside the floor's. */
const SHAPES: [label: string, grows: keyof Input, sizes: number[]][] = [
  ['rows, half null', 'rows', sizesUpTo(200_000)],
  ['columns', 'columns', sizesUpTo(300).slice(1)],
  ['characters a text', 'noteLength', sizesUpTo(100_000).slice(1)],
  ['steps in a row', 'steps', sizesUpTo(20).slice(1)],
];

/** The steps that lead from `from` to the one called `to`. */
type Make = (from: string, to: string, columns: string[]) => object;

const single =
  (body: (columns: string[], from: string) => object): Make =>
  (from, to, columns) => ({ [to]: { from, ...body(columns, from) } });
const each = (columns: string[], make: (name: string) => unknown) =>
  Object.fromEntries(columns.map((name) => [name, make(name)]));
const notes = { file: 'in.csv', on: ['id'] };

const CASES: [kinds: string, make: Make][] = [
  ['source, target', single((columns) => ({ select: ['id', 'part', 'amount', 'note', ...columns] }))],
  ['select', single((columns) => ({ select: [...columns.toReversed(), 'id', 'part', 'amount', 'note'] }))],
  [
    'expression',
    single((columns) => ({
      expression: {
        ...each(columns, (name) => `IIF(ISNULL(${name}), NULL, ${name})`),
        note: 'UPPER(LTRIM(note))',
        amount: { value: 'amount / 3', type: 'decimal(12,2)' },
      },
    })),
  ],
  [
    'expression, with variables',
    single(() => ({
      expression: {
        so_far: { variable: 'so_far + id' },
        before: { variable: 'IIF(ISNULL(note), before, note)' },
        total: 'so_far',
        note: 'before',
      },
    })),
  ],
  ['filter', single(() => ({ filter: "id >= 0 OR INSTR(note, 'x') > 0" }))],
  [
    'route',
    (from, to) => ({
      [`${to}r`]: { from, route: { all: 'id >= 0', none: 'id < 0' } },
      [to]: { from: `${to}r.all`, filter: 'TRUE' },
    }),
  ],
  [
    'aggregate',
    single((columns) => ({
      aggregate: {
        by: ['id'],
        columns: {
          ...each(columns, (name) => `MAX(${name})`),
          part: 'part',
          amount: 'SUM(amount)',
          note: 'FIRST(note)',
        },
      },
    })),
  ],
  ['sort', single(() => ({ sort: ['note desc', 'amount'] }))],
  ['sort, distinct', single(() => ({ sort: { by: ['part'], distinct: true } }))],
  [
    'join',
    (from, to) => ({
      [`${to}k`]: { from: 'rows', select: ['id', { [`${to}note`]: 'part' }] },
      [to]: { from: [from, `${to}k`], join: { on: ['id'], type: 'left' } },
    }),
  ],
  ['lookup', single(() => ({ lookup: { ...notes, returns: [{ found: 'note' }] } }))],
  [
    'lookup, by range',
    single(() => ({ lookup: { ...notes, on: ['id <= id'], multiple: 'last', returns: [{ found: 'part' }] } })),
  ],
  [
    'lookup, unconnected',
    (from, to) => ({
      [`${to}l`]: { lookup: { ...notes, arguments: ['id'], returns: ['note'] } },
      [to]: { from, expression: { found: `IIF(part > 50, :LKP.${to}l(id))` } },
    }),
  ],
  [
    'lookup, unconnected, by range',
    (from, to) => ({
      [`${to}l`]: { lookup: { ...notes, on: ['id <= n'], arguments: ['n'], returns: ['part'], multiple: 'last' } },
      [to]: { from, expression: { found: `:LKP.${to}l(id)` } },
    }),
  ],
  [
    'lookup, dynamic',
    single(() => ({
      lookup: {
        ...notes,
        returns: [{ found: 'note' }],
        dynamic: { values: { note: 'note' }, insert_else_update: true },
      },
    })),
  ],
  ['rank', single(() => ({ rank: { top: 1000, of: 'amount', by: ['part'] } }))],
  [
    'union',
    (from, to) => ({ [`${to}f`]: { from: 'rows', filter: 'id < 10' }, [to]: { from: [from, `${to}f`], union: {} } }),
  ],
  ['sequence', (from, to) => ({ [to]: { from, sequence: 'number' } })],
  [
    'normalize',
    (from, to) => ({ [to]: { from, normalize: { columns: { part: from === 'rows' ? ['part', 'id'] : ['part'] } } } }),
  ],
  ['update_strategy', single(() => ({ update_strategy: 'IIF(id % 100 = 0, DD_REJECT, DD_INSERT)' }))],
  ['transaction', single(() => ({ transaction: 'IIF(id % 10 = 0, TC_COMMIT_AFTER, TC_CONTINUE_TRANSACTION)' }))],
  ['sql', single((_, from) => ({ sql: `SELECT * FROM ${from} WHERE id >= 0` }))],
  [
    'sql, for a row in 100',
    (from, to) => ({
      [`${to}f`]: { from, filter: 'id % 100 = 0' },
      [to]: { from: `${to}f`, sql: { connection: 'lite', query: `SELECT ?id? + 1 AS ${to}next` } },
    }),
  ],
  [
    'procedure, for a row in 100',
    (from, to) => ({
      [`${to}p`]: {
        procedure: { connection: 'lite', query: 'SELECT ?n? + 1', arguments: { n: 'bigint' }, returns: 'bigint' },
      },
      [to]: { from, expression: { next: `IIF(id % 100 = 0, :SP.${to}p(id))` } },
    }),
  ],
  ['mapplet, input, output', single(() => ({ mapplet: 'inner' }))],
];

const MAPPLET = {
  mapping: 'inner',
  steps: {
    given: { input: ['id', 'note'] },
    trimmed: { from: 'given', expression: { note: 'RTRIM(note)' } },
    taken: { from: 'trimmed', output: ['id', 'note'] },
  },
};

function csvOf({ rows, columns, noteLength }: Input): string {
  const values = [
    (n: number) => n * 7,
    (n: number) => `née ${n % 977}`,
    (n: number) => `20${10 + (n % 20)}-0${1 + (n % 9)}-1${n % 10}`,
  ];
  const line = (n: number) => [
    n,
    (n * 31) % 101,
    ((n * 7919) % 100_000) / 100,
    n % 2 ? '' : `"${''.padEnd(noteLength, `${(n * 7919) % 10_007}, said é `)}"`,
    times(columns, (at) => ((n + at) % 2 ? '' : values[at % 3](n + at))),
  ];
  return `id,part,amount,note,${times(columns, (at) => `c${at}`)}\n${times(rows, line).join('\n')}\n`;
}

function time(name: string, make: Make, input: Input, csv: string): Promise<number> {
  const columns = Object.keys(named('c', input.columns, String));
  const between = times(input.steps, (n) => make(n > 0 ? `s${n - 1}` : 'rows', `s${n}`, columns));
  const out = { from: `s${input.steps - 1}`, target: { file: 'out.csv' } };
  const files = {
    'millrace.yaml': { connections: { lite: 'sqlite:a.db' } },
    'a.db': '',
    'in.csv': csv,
    'mappings/inner.yaml': MAPPLET,
    'mappings/m.yaml': {
      mapping: 'm',
      steps: Object.assign({ rows: { source: { file: 'in.csv' } } }, ...between, { out }),
    },
    'workflows/main.yaml': { workflow: 'main', tasks: { s: { session: 'm' } } },
  };
  return inProject(name, files, (folder) => secondsOf(() => callMillrace(folder, 'run', 'main')));
}

export async function timeSteps(): Promise<void> {
  requireCases(
    'steps',
    stepKinds.map(({ kind }) => kind),
    CASES.flatMap(([kinds]) => kinds.split(', ')),
  );
  const csvs = new Map<string, string>();
  printHead('Step, in ms', ...SHAPES.map(([label, , sizes]) => `${sizes.join(' / ')} ${label}`));
  for (const [kinds, make] of CASES) {
    const cells: string[] = [];
    for (const [, grows, sizes] of SHAPES) {
      const seconds: number[] = [];
      for (const size of isWanted('steps', kinds, grows) ? sizes : []) {
        const [input, key] = [{ ...USUAL, [grows]: size }, `${size} ${grows}`];
        if (!csvs.has(key)) csvs.set(key, csvOf(input));
        seconds.push(await time(`${kinds} ${key}`, make, input, csvs.get(key)).catch(failed));
      }
      cells.push(cellOf(seconds));
    }
    if (cells.some(Boolean)) printRow(kinds, ...cells);
  }
}
