import { expect, test } from 'vitest';
import { csv, mappingProject } from './support.ts';

const input = csv('id,note,amount', '1,a,10', '2,"two\nlines",oops', '', '3,c,0', '4,d,-1', '5,e,20', '6,f,1000');
const checked = `
  steps:
    rows: {source: {file: in.csv, columns: {id: integer, amount: integer}}}
    shares: {from: rows, expression: {share: 100 / amount, sound: "IIF(amount < 0, ERROR('below zero'), 1)"}}
    small: {from: shares, filter: amount < 100}
    out: {from: small, target: {file: out.csv, columns: [id, share]}}`;

test('the first bad row fails the session, which leaves its target as it was', async () => {
  const made = mappingProject(checked, { 'in.csv': input, 'out.csv': 'old\n' });
  const task = await made.attempt();
  expect(task).toMatchObject({ status: 'FAILED', rowsRejected: 1, rowsWritten: 0 });
  expect(task.error).toMatch(/"rows" rejected line 3 of in.csv: .*oops.*max_errors/);
  expect(made.read('out.csv')).toBe('old\n');
  expect(made.rejects()).toHaveLength(1);
});

test('max_errors lets bad rows go to the reject file, and every row is counted', async () => {
  const made = mappingProject(checked, {
    'in.csv': input,
    'workflows/w.yaml': `
      workflow: w
      variables: {most: 3}
      tasks:
        s: {session: {mapping: m, max_errors: $$most}}
        counts:
          after: [s]
          assign: {counts: "$s.SrcSuccessRows || $s.SrcFailedRows || $s.TotalTransErrors || $s.FilteredRows || $s.TgtSuccessRows || $s.TgtFailedRows"}`,
  });
  const task = await made.run();
  expect(task).toMatchObject({ rowsRead: 6, rowsWritten: 2, rowsRejected: 3 });
  expect(task.run.variables.counts).toBe('512120');
  expect(made.lines('out.csv')).toEqual(['id,share', '1,10', '5,5']);
  expect(made.rejects()).toEqual([
    expect.stringMatching(/^rows,line 3 of in.csv,.*oops.*\(amount\).*""id"":""2""/),
    expect.stringMatching(/^shares,line 6 of in.csv,.*zero.*\(share\)/),
    expect.stringMatching(/^shares,line 7 of in.csv,.*below zero/),
  ]);
  expect((await made.attempt('--param', 'most=2')).error).toContain('more than the 2');
});

test('a bad row is rejected once, from a variable port, a lookup, an aggregate or a group', async () => {
  const made = mappingProject(
    `
    max_errors: any
    steps:
      rows: {source: {file: in.csv}}
      summed: {from: rows, expression: {t: {variable: t + 6 / n}, total: t}}
      named: {from: summed, lookup: {file: names.csv, on: k}}
      a: {from: named, target: {file: a.csv}}
      groups: {from: named, aggregate: {by: k, columns: {x: 1 / (SUM(3 / (n - 3)) - 1)}}}
      b: {from: groups, target: {file: b.csv}}`,
    {
      'in.csv': csv('k,n', 'p,2', 'p,0', 'q,1', 'p,3', 'r,6'),
      'names.csv': csv('k,name', 'p,P', 'q,Q', 'q,QQ'),
    },
  );
  await made.run();
  expect(made.lines('a.csv')).toEqual(['k,n,total,name', 'p,2,3,P', 'p,3,11,P', 'r,6,12,']);
  expect(made.lines('b.csv')).toEqual(['k,x', 'p,-0.25']);
  expect(made.rejects().map((line) => line.split(',', 2).join())).toEqual([
    'summed,line 3 of in.csv',
    'named,line 4 of in.csv',
    'groups,line 5 of in.csv',
    'groups,the group k = r',
  ]);
});

test('ABORT fails the session whatever max_errors allows', async () => {
  const made = mappingProject(
    `
    max_errors: any
    steps:
      rows: {source: {file: in.csv}}
      guard: {from: rows, expression: {unused: "IIF(n > 1, ABORT('too many'), 0)"}}
      out: {from: guard, target: {file: out.csv, columns: [n]}}`,
    { 'in.csv': csv('n,m', '1,a', '2,b') },
  );
  expect((await made.attempt()).error).toMatch(/"guard" aborted the session at line 3 of in.csv: too many/);
  expect(made.has('out.csv')).toBe(false);
});

test('a column that a file lacks is named with its place in the mapping', async () => {
  const made = mappingProject(
    `
    steps:
      rows: {source: {file: in.csv}}
      some: {from: rows, filter: 1 < Totl}
      out: {from: some, target: {file: out.csv, columns: [id]}}`,
    { 'in.csv': csv('id,Total', '1,2') },
  );
  expect((await made.attempt()).error).toMatch(/mappings\/m.yaml:4:34: .*no column "Totl".*Did you mean "Total"/s);
});

test('validate reports every problem of a mapping and its session, and a run does not start', async () => {
  const made = mappingProject(
    `
    parameters: {least: {type: integer}}
    steps:
      rows: {source: {file: in.csv, columns: {id: integer, name: string}}}
      a: {from: row, filter: id > 1}
      b: {from: rows, expression: {x: UPER(name), y: nmae, z: id = name, w: $$lest}}
      c: {from: b, sort: {by: id, distnct: true}}
      d: {from: c, route: {big: id >}}
      r: {from: a, route: {big: id > 1}}
      e: {from: r, target: {connection: dbb, table: t}}
      f: {from: g, select: id}
      g: {from: f, select: id}
      h: {from: rows, join: {on: id}}`,
    {},
    '{mapping: m, with: {lesst: 1}, overrides: {rws: {file: x}, rows: {fiel: x}}}',
  );
  const { code, output } = await made.millrace('validate');
  expect(code).toBe(2);
  for (const problem of [
    /m.yaml:5:13: There is no step "row"/,
    /m.yaml:6:35: .*UPER/,
    /m.yaml:6:50: .*no column "nmae".\s+Did you mean "name"/,
    /m.yaml:6:62: .*compares text with a number/,
    /m.yaml:6:73: .*\$\$lest/,
    /m.yaml:7:31: "distnct" is not a known key/,
    /m.yaml:8:29: /,
    /m.yaml:10:13: "r" has several outputs/,
    /m.yaml:10:37: There is no connection "dbb"/,
    /m.yaml:11:3: These steps form a cycle/,
    /m.yaml:13:13: "h" takes its rows from two steps/,
    /w.yaml:4:34: "m" has no parameter or variable "lesst"/,
    /w.yaml:4:57: The mapping has no step "rws"/,
    /w.yaml:4:80: "fiel" is not a known key/,
  ]) {
    expect.soft(output).toMatch(problem);
  }
  expect((await made.millrace('run', 'w')).code).toBe(2);
});
