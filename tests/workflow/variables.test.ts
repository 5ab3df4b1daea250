import { describe, expect, test } from 'vitest';
import { simulate, simulateTasks } from '../support/simulate.ts';

describe('what a task reads', () => {
  const LAYERS = `
    variables: {v: declared}
    tasks:
      far: {command: x}
      near: {after: far, command: x}
      beside: {command: ok v=beside}
      reader: {after: near, command: "{pipeline:v} $$V", hooks: {before: {command: x}}}`;

  test.each([
    [[], 'declared'],
    [['far'], 'far'],
    [['far', 'near'], 'near'],
    [['far', 'near', 'reader:before'], 'reader:before'],
  ])('when %j set a name, the reader sees %s', (setters, seen) => {
    const run = simulate(LAYERS).act('beside');
    for (const path of ['far', 'near', 'reader:before'])
      run.succeed(path, { outputs: setters.includes(path) ? { v: path } : {} });
    expect(run.command('reader')).toBe(`${seen} ${seen}`);
  });

  const rivals = (second, read) =>
    simulateTasks(['a: {command: ok v=1}', `b: {command: ok v=${second}}`, `c: {after: [a, b], command: "${read}"}`])
      .act('a')
      .act('b');

  test('two unrelated tasks that set a name differently are both named', () => {
    expect(() => rivals(2, '{pipeline:v}').command('c')).toThrow(/"a" and "b" both set "v"/);
    expect(rivals(1, '{pipeline:v}').command('c')).toBe('1');
    expect(rivals(2, '{pipeline:b.v} $a.v').command('c')).toBe('2 1');
  });

  test('a name that no output gave fails the task, and is named', () => {
    const run = simulateTasks(['a: {command: ok total=1}', 'b: {after: a, command: "{pipeline:totl}"}']).settle();
    expect(run.document.tasks.b.error).toMatch(/"totl" has no value.*Did you mean "total"/s);
  });

  test('an output cannot become spliced code', () => {
    const run = simulate(`
      variables: {filter: {type: sql, default: 1 = 1}}
      tasks: {a: {command: ok filter=evil}, b: {after: a, command: "{pipeline:filter}"}}`).settle();
    expect(run.document.tasks.b.error).toMatch(/cannot set "filter"/);
  });

  test('an output cannot replace a system variable', () => {
    const run = simulateTasks(['a: {command: ok runid=other}', 'b: {after: a, command: "{pipeline:runid}"}']);
    expect(run.act('a').command('b')).toBe('run1');
  });
});

describe('assignments', () => {
  test('later ones see earlier ones, and decimals stay exact', () => {
    const run = simulateTasks(['s: {assign: {a: 0.1 + 0.2, b: $$a * 3, c: "$$b || \'!\'"}}']);
    expect(run.document.variables).toMatchObject({ a: '0.3', b: '0.9', c: '0.9!' });
  });

  test('a value of the wrong type fails the task and sets nothing', () => {
    const run = simulate(`
      variables: {a: 1, n: {type: integer}}
      tasks: {o: {command: ok v=x}, s: {after: o, assign: {a: 2, n: $$v}}}`).settle();
    expect(run.document.tasks.s.error).toMatch(/"n" has the type integer/);
    expect(run.document.variables).toMatchObject({ a: 1, n: 0 });
  });
});

describe('start values', () => {
  const SOURCES = ['param', 'file', 'saved', 'declared'];

  test.each(SOURCES)('%s beats the sources after it', (strongest) => {
    const has = (source) => SOURCES.indexOf(source) >= SOURCES.indexOf(strongest);
    const run = simulate(
      'parameter_file: p.txt\nvariables: {v: {type: string, default: declared, persistent: true}}\ntasks: {a: {command: x}}',
      {
        params: has('param') ? { v: 'param' } : {},
        files: { 'p.txt': `[Global]\n${has('file') ? '$$v=file' : ''}` },
        saved: has('saved') ? { v: { type: 'string', text: 'saved' } } : {},
      },
    );
    expect(run.document.variables.v).toBe(strongest);
  });

  test.each([
    ['string', ''],
    ['integer', 0],
    ['datetime', expect.stringMatching(/^1753-01-01/)],
  ])('a %s with no value has its type default', (type, value) => {
    expect(simulate(`variables: {v: {type: ${type}}}\ntasks: {a: {command: x}}`).document.variables.v).toEqual(value);
  });

  test('an expression is evaluated once, and may read a later variable', () => {
    const run = simulate(`
      variables:
        since: {expr: "TO_CHAR(ADD_TO_DATE(SYSDATE, 'DD', -$$days), 'YYYY-MM-DD HH24')"}
        days: 7
      tasks: {t: {timer: 1d}, a: {after: t, command: "{pipeline:since}"}}`);
    expect(run.pass(86_400_000).command('a')).toBe('2030-03-03 12');
  });
});

describe('persistent variables', () => {
  const COUNTER = `
    variables: {n: {type: bigint, default: 0, persistent: true}, other: 1}
    tasks: {s: {assign: {n: $$n + 1, other: 2}}, a: {after: s, command: x}}`;
  const saved = { n: { type: 'bigint', text: '9007199254740992' } };

  test('a good run saves them', () => {
    expect(simulate(COUNTER, { saved }).succeed('a').finished.saved).toEqual({
      n: { type: 'bigint', text: '9007199254740993' },
    });
  });

  test('a value that was only read is not written back over a newer one', () => {
    const run = simulate('variables: {n: {type: bigint, persistent: true}}\ntasks: {a: {command: x}}', { saved });
    expect(run.succeed('a').finished.saved).toEqual({});
  });

  test.each([
    ['failed', (run) => run.fail('a')],
    ['stopped', (run) => run.halt('STOPPED').settle()],
    ['aborted', (run) => run.halt('ABORTED').settle()],
  ])('a %s run does not', (_, end) => {
    expect(end(simulate(COUNTER, { saved })).finished.saved).toEqual({});
  });
});

describe('worklets', () => {
  const files = {
    'worklets/count.yaml': `
      worklet: count
      variables: {step: {type: integer, required: true}, total: {type: integer, persistent: true}}
      tasks: {add: {assign: {total: $$total + $$step}}}`,
  };

  test('values pass in and out, and a persistent one carries from instance to instance', () => {
    const run = simulateTasks(
      [
        'one: {worklet: {name: count, with: {step: 2}, returns: {first: $$total}}}',
        'two: {after: one, worklet: {name: count, with: {step: $$first * 10}, returns: {second: $$total}}}',
      ],
      { files },
    );
    expect(run.document.variables).toMatchObject({ first: 2, second: 22 });
    expect(run.document.variables).not.toHaveProperty('total');
    expect(run.finished.saved).toEqual({ 'count.total': { type: 'integer', text: '22' } });
  });

  test("nested worklets' variables hide the outer ones", () => {
    const run = simulate(`
      variables: {v: outer}
      tasks:
        a:
          worklet:
            variables: {v: middle}
            tasks:
              b: {worklet: {variables: {v: none}, with: {v: "$$v || '+'"}, tasks: {c: {command: "{pipeline:v}"}}}}
        d: {after: a, command: "{pipeline:v}"}`);
    expect(run.command('a.b.c')).toBe('middle+');
    expect(run.succeed('a.b.c').command('d')).toBe('outer');
  });
});

describe('parameter files', () => {
  const read = (text, command = '$$v') =>
    simulate(
      `
      folder: Sales
      parameter_file: p.txt
      variables: {v: none, vv: long, day: {type: datetime}}
      tasks: {wl: {worklet: {tasks: {inner: {worklet: {tasks: {s: {command: "${command}"}}}}}}}}`,
      { files: { 'p.txt': text } },
    ).command('wl.inner.s');

  const WIDEST_FIRST = [
    '[Global]',
    '[Service:IS]',
    '[Sales.WF:wf]',
    '[Sales.WF:wf.WT:wl]',
    '[Sales.WF:wf.WT:wl.WT:inner]',
    '[Sales.WF:wf.WT:wl.WT:inner.ST:s]',
  ];

  test.each(WIDEST_FIRST)('%s beats the wider headings, in either order', (heading) => {
    const sections = WIDEST_FIRST.slice(0, WIDEST_FIRST.indexOf(heading) + 1).map((each) => `${each}\n$$v=${each}\n`);
    expect(read(sections.join(''))).toBe(heading);
    expect(read(sections.reverse().join(''))).toBe(heading);
  });

  // biome-ignore format: a table
  test.each([
    ['a heading with no folder', '[WF:wf]\n$$v=1', '$$v', '1'],
    ['a session by folder', '[Sales.s]\n$$v=1', '$$v', '1'],
    ['a session alone', '[s]\n$$v=1', '$$v', '1'],
    ['another workflow\'s heading', '[Sales.WF:other]\n$$v=1', '$$v', 'none'],
    ['another folder\'s heading', '[Stock.WF:wf]\n$$v=1', '$$v', 'none'],
    ['a repeated heading', '[Global]\n$$v=1\n[Global]\n$$v=2', '$$v', '1'],
    ['the first "=", and quotes', '[Global]\n$$v="a=b" ', '$$v', '"a=b" '],
    ['comments', '[Global]\nnotes\n#$$v=1\n', '$$v', 'none'],
    ['Notepad\'s file', '\ufeff[Global]\r\n $$V =1\r\n', '$$v', '1'],
    ['a null', '[Global]\n$$v=<null>', '<$$v>', '<>'],
    ['a date, which keeps its spelling in text', '[Global]\n$$day=01/31/24 13:05', '$$day', '01/31/24 13:05'],
    ['names that abut', '[Global]\n$$v=1', '$$v$$vv.txt', '1long.txt'],
    ['a session parameter', '[s]\n$InputFile1=in.csv', '$InputFile1', 'in.csv'],
    ['service variables within one another', '[Global]\n$PMRootDir=/srv\n$$v=$PMSourceFileDir/a', '$$v', '/srv/SrcFiles/a'],
    ['read-only variables', '[Global]', '$PMWorkflowName $PMFolderName $PMSessionName', 'wf Sales s'],
  ])('%s', (_, text, command, value) => {
    expect(read(text, command)).toBe(value);
  });

  test.each(['01/31/2024 13:05', '01-31-24 13:05:00', '01.31.2024 13.05.00.000000'])('%s is a date', (day) => {
    const run = simulate(
      `parameter_file: p.txt\nvariables: {day: {type: datetime}, iso: {expr: "TO_CHAR($$day, 'YYYY-MM-DD HH24:MI')"}}\ntasks: {a: {command: x}}`,
      { files: { 'p.txt': `[Global]\n$$day=${day}` } },
    );
    expect(run.document.variables.iso).toBe('2024-01-31 13:05');
  });

  test('a session parameter with no value is named', () => {
    expect(() => read('[Global]', '$DBConnectionSource')).toThrow(/\$DBConnectionSource has no value/);
  });

  test('a missing file is an error', () => {
    expect(() => simulate('parameter_file: gone.txt\ntasks: {a: {command: x}}')).toThrow(/gone\.txt/);
  });
});
