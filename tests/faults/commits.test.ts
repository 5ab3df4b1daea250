import { describe, expect, test } from 'vitest';
import { mappingProject } from '../mapping/support.ts';
import { project } from '../support/project.ts';
import { relay } from '../support/relay.ts';
import { store } from '../support/stores.ts';
import { EFFORT, eachOnce, idsCsv, moments, onceWhen, onPort, preloading, SERVERS, TALLY } from './support.ts';

const ROWS = 50;

test('killed before or after any commit, a run is resumed with each row written once', {
  timeout: 120_000 * EFFORT,
}, async () => {
  async function attempt(moment) {
    const [lite, duck, copy] = [await store('sqlite'), await store('duckdb'), await store('sqlite')];
    const folder = project({
      'in.csv': idsCsv(ROWS),
      'millrace.yaml': `connections: {lite: "${lite.url}", duck: "${duck.url}", copy: "${copy.url}"}`,
      'mappings/m.yaml': `
        mapping: m
        variables: {seen: {type: bigint, default: -1, keeps: max}}
        steps:
          all: {source: {file: in.csv}}
          new: {from: all, filter: id > $$seen}
          rows: {from: new, expression: {v: "TO_CHAR(SETMAXVARIABLE($$seen, id))"}}
          lite: {from: rows, target: {connection: lite, table: t}}
          duck: {from: rows, target: {connection: duck, table: t}}
          added: {from: rows, target: {file: added.csv, mode: append}}
          flat: {from: rows, target: {file: flat.txt, mode: append, delimited: {}}}
          whole: {from: rows, target: {file: whole.csv}}`,
      'workflows/w.yaml': `
        workflow: w
        variables: {last: {type: bigint}}
        tasks:
          s: {session: {mapping: m, returns: {last: $$seen}}}
          r: {after: [s], replicate: {from: lite, to: copy, tables: {t: {mode: append, cursor: id}}}}`,
    });
    const first = await folder.start(['run', 'w'], { env: { ...preloading('kill-at.cjs'), KILL_AT: moment } }).ended;
    let ended = await folder.millrace('resume', 'last', '--json');
    if (ended.code === 2) ended = await folder.millrace('runs', '--json');
    const run = [ended.json()].flat()[0] ?? (await folder.millrace('run', 'w', '--json')).json();
    const found = {
      run: [run.error ?? run.status, String(run.variables.last), run.tasks.s.rowsWritten],
      tables: await Promise.all([lite, duck, copy].map(({ rows }) => rows(TALLY))),
      lines: ['added.csv', 'flat.txt', 'whole.csv'].map(
        (name) => folder.has(name) && folder.read(name).split('\n').length - 1,
      ),
    };
    expect.soft(found, `killed at ${moment}`).toEqual({
      run: ['SUCCEEDED', String(ROWS - 1), 5 * ROWS],
      tables: Array(3).fill(eachOnce(ROWS)),
      lines: [ROWS + 1, ROWS, ROWS + 1],
    });
    return first.stderr;
  }
  const count = Number(/(\d+) moments/.exec(await attempt(0))[1]);
  for (const moment of moments(5, count)) await attempt(moment);
});

describe.each(SERVERS)('%s', (kind) => {
  test("a session's retry appends nothing twice when the answer to its commit is lost", async () => {
    const server = await store(kind);
    let hasRows = false;
    const isLastCommit = (_, request) => hasRows && request.includes('COMMIT');
    const notice = (request) => {
      hasRows ||= request.includes('receipt ');
    };
    const url = onPort(server.url, await relay(new URL(server.url).port, onceWhen(isLastCommit, false), notice));
    const made = mappingProject(
      `
      steps:
        rows: {source: {file: in.csv}}
        file: {from: rows, target: {file: out.csv, mode: append}}
        table: {from: rows, target: {connection: "${url}", table: t}}`,
      { 'in.csv': idsCsv(ROWS) },
      'm\n    retry: {attempts: 2, delay: 1ms}',
    );
    const { rowsWritten } = await made.run();
    expect((await made.millrace('logs', 'last')).stdout).toMatch(/may have taken effect.*table: an earlier attempt/s);
    expect([rowsWritten, made.lines('out.csv').length, await server.rows(TALLY)]).toEqual([
      2 * ROWS,
      ROWS + 1,
      eachOnce(ROWS),
    ]);
    await made.run();
    expect(await server.rows(TALLY)).toEqual([[String(2 * ROWS), String(ROWS)]]);
  });
});

test('a value that "returns" cannot assign fails the session before it commits', async () => {
  const made = mappingProject(
    `
    parameters: {word: {type: string, default: many}}
    steps:
      rows: {source: {file: in.csv}}
      out: {from: rows, target: {file: out.csv}}`,
    {
      'in.csv': idsCsv(1),
      'workflows/w.yaml':
        'workflow: w\nvariables: {n: {type: integer}}\ntasks: {s: {session: {mapping: m, returns: {n: $$word}}}}',
    },
  );
  expect((await made.attempt()).error).toContain('many');
  expect(made.has('out.csv')).toBe(false);
});
