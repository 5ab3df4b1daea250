import { expect, test } from 'vitest';
import { csv, mappingProject } from './support.ts';

const incremental = `
  variables:
    last_id: {type: bigint, default: 1}
    seen: {type: integer}
  steps:
    rows: {source: {file: in.csv}}
    new: {from: rows, filter: id > $$last_id}
    noted: {from: new, expression: {most: "SETMAXVARIABLE($$last_id, id)", count: SETCOUNTVARIABLE($$seen), check: 1 / n}}
    out: {from: noted, target: {file: out.csv, columns: [id, n]}}`;

test('a variable starts from the parameter file, then with, then its saved value, then its default', async () => {
  const made = mappingProject(
    incremental,
    { 'in.csv': csv('id,n', '1,1', '3,1', '2,1') },
    '{mapping: m, returns: {reached: $$last_id, seen: $$seen}}',
  );
  expect((await made.run()).run.variables).toMatchObject({ reached: 3, seen: 2 });

  made.write('in.csv', csv('id,n', '3,1', '4,1', '5,0'));
  expect((await made.attempt()).status).toBe('FAILED');
  made.write('in.csv', csv('id,n', '3,1', '4,1', '5,1'));
  expect((await made.run()).run.variables).toMatchObject({ reached: 5, seen: 4 });

  made.write('workflows/w.yaml', 'workflow: w\ntasks: {s: {session: {mapping: m, with: {last_id: 2}}}}');
  expect((await made.run()).rowsWritten).toBe(3);
  made.write('p.par', '[WF:w.ST:s]\n$$last_id=4\n');
  expect((await made.run('--param-file', 'p.par')).rowsWritten).toBe(1);
});

test("a session's own parameter file, its overrides and the workflow's variables reach the mapping", async () => {
  const made = mappingProject(
    `
    parameters: {suffix: {type: string, default: none}}
    steps:
      rows: {source: {connection: db, table: absent}}
      some: {from: rows, filter: id > 9}
      tagged: {from: some, expression: {tag: "$$region || $PMMappingName || $$suffix"}}
      out: {from: tagged, target: {file: "$PMTargetFileDir/{pipeline:region}_$$suffix.csv"}}`,
    {
      'in.csv': csv('id,n', '1,1', '2,1'),
      'own.par': '[s]\n$$suffix=own\n$InputFileA=in.csv\n$PMTargetFileDir=made\n',
      'workflows/w.yaml': `
      workflow: w
      variables: {region: eu}
      tasks:
        s: {session: {mapping: m, parameter_file: own.par, overrides: {rows: {file: $InputFileA}, some: id > 1}}}`,
    },
  );
  await made.run();
  expect(made.lines('made/eu_own.csv')).toEqual(['id,n,tag', '2,1,eumown']);
});

test('resume runs the mapping that the run started with', async () => {
  const steps = (value) =>
    `steps:\n  rows: {source: {file: in.csv}}\n  e: {from: rows, expression: {n: ${value}}}\n  out: {from: e, target: {file: out.csv}}\n`;
  const made = mappingProject(steps(1));
  const { run, error } = await made.attempt();
  expect(error).toContain('in.csv does not exist');
  made.write('in.csv', csv('id,n', '7,7'));
  made.write('mappings/m.yaml', `mapping: m\n${steps(2)}`);
  expect((await made.millrace('resume', run.id)).code).toBe(0);
  expect(made.lines('out.csv')).toEqual(['id,n', '7,1']);
});

test('a sequence gives no number twice: not to processes at once, nor after a failure', async () => {
  const made = mappingProject(
    `
    parameters: {by: {type: integer, default: 1}}
    steps:
      rows: {source: {file: in.csv}}
      keyed: {from: rows, sequence: {column: key, start: 10}}
      round: {from: keyed, sequence: {column: turn, start: 2, end: 3, cycle: 1, reset: true}}
      risky: {from: round, expression: {n: 1 / $$by}}
      out: {from: risky, target: {file: "out/{pipeline:runid}.csv", columns: [key, turn]}}`,
    {
      'in.csv': csv('id,n', '1,1', '2,1', '3,1'),
      'workflows/w.yaml': 'workflow: w\noverlap: allow\ntasks: {s: {session: m}}',
    },
  );
  expect((await made.attempt('--param', 'by=0')).status).toBe('FAILED');
  const tasks = await Promise.all([made.run(), made.run(), made.run()]);
  const rows = tasks.flatMap(({ run }) => made.lines(`out/${run.id}.csv`).slice(1)).sort();
  expect(rows).toEqual(['13,2', '14,3', '15,1', '16,2', '17,3', '18,1', '19,2', '20,3', '21,1']);
});

test("a session's own parameter file reaches its hooks, as the session read it", async () => {
  const made = mappingProject(
    'steps: {rows: {source: {file: $InputFile1}}, out: {from: rows, target: {file: out.csv}}}',
    {
      'a.csv': csv('id', '1'),
      's.par': '[Global]\n$InputFile1=a.csv\n',
      'workflows/w.yaml': `
      workflow: w
      tasks:
        s:
          session: {mapping: m, parameter_file: s.par}
          hooks:
            before: {command: echo before $InputFile1 >> seen}
            success: [{command: rm s.par}, {command: echo success $InputFile1 >> seen}]
            failure: {command: echo failure >> seen}`,
    },
  );
  await made.run();
  expect(made.lines('seen')).toEqual(['before a.csv', 'success a.csv']);
  expect((await made.attempt()).status).toBe('FAILED');
  expect(made.lines('seen').at(-1)).toBe('failure');
});

test('a session whose "returns" cannot be evaluated writes nothing', async () => {
  const made = mappingProject(
    `
    parameters: {parts: {type: integer, default: 0}}
    steps: {rows: {source: {file: in.csv}}, out: {from: rows, target: {file: out.csv}}}`,
    {
      'in.csv': csv('id', '1'),
      'workflows/w.yaml':
        'workflow: w\nvariables: {share: 0}\ntasks: {s: {session: {mapping: m, returns: {share: 1 / $$parts}}}}\n',
    },
  );
  expect((await made.attempt()).error).toContain('divides by zero');
  expect(made.has('out.csv')).toBe(false);
});
