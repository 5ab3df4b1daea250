import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { csv, mappingProject } from './support.ts';

test("delimited files follow PowerCenter's rules, and decimals can travel as doubles", async () => {
  const made = mappingProject(
    `
    high_precision: false
    max_errors: any
    steps:
      rows:
        source:
          file: in.dat
          delimited: {delimiter: [";", "|"], quote: single, escape: '\\', skip_rows: 2, encoding: windows-1252, decimal: ",", thousands: "."}
          columns: {name: string(6), amount: "decimal(4,0)", day: {format: DD.MM.YYYY}}
      out:
        from: rows
        target:
          file: out.txt
          delimited: {header_prefix: "#", quote_text: true, line_end: crlf, encoding: windows-1252, date_format: "MM/DD/YYYY HH24:MI:SS", footer_text: end}
          columns: {name: string, amount: "decimal(3,1)", day: datetime}
      sum: {from: rows, aggregate: {columns: {total: {value: SUM(amount), type: string(6)}}}}
      total: {from: sum, target: {file: total.txt, delimited: {}, mode: append}}`,
    {
      'in.dat': Buffer.from(
        "title\nnames\n'a;b'|83.807,86;31.01.2024;extra\nCaf\xe9\\;s too;0,25\nbad;1;2024\n",
        'latin1',
      ),
      'total.txt': 'earlier\n',
    },
  );
  await made.run();
  expect(readFileSync(made.path('out.txt'), 'latin1')).toBe(
    '#name,amount,day\r\n"a;b",83807.9,01/31/2024 00:00:00\r\n"Caf\xe9;s",0.3,\r\nend\r\n',
  );
  expect(made.read('total.txt')).toBe('earlier\n83808\n');
  expect(made.rejects()).toEqual([expect.stringMatching(/^rows,line 5 of in.dat,/)]);
});

test('fixed-width files count bytes, and read COBOL numbers', async () => {
  const record = (text, packed) => Buffer.concat([Buffer.from(text), Buffer.from(packed, 'hex')]);
  const made = mappingProject(
    `
    max_errors: any
    steps:
      rows:
        source:
          file: in.dat
          fixed_width: {line_end: none, null_character: "*"}
          columns:
            name: string(5)
            initial: {offset: 0, width: 1}
            zoned: {offset: 5, picture: S9(2)V99}
            packed: {picture: S9(3), usage: packed}
      out:
        from: rows
        target:
          file: out.dat
          fixed_width: {null_character: "*", header: true}
          columns: {name: {width: 3}, initial: string(2), zoned: {width: 6}, packed: {width: 3}}`,
    {
      'in.dat': Buffer.concat([
        record('abé 123M', '012c'),
        record('*****001{', '007d'),
        record('long 0000', '100d'),
        record('bad  12x4', '000c'),
      ]),
    },
  );
  await made.run();
  expect(made.lines('out.dat')).toEqual(['naminzoned pac', 'ab a -12.34 12', '*****  0.10 -7']);
  expect(made.rejects()).toEqual([
    expect.stringMatching(/^out,line 3 of in.dat,-100 does not fit 3 bytes/),
    expect.stringMatching(/^rows,line 4 .*12x4/),
  ]);
});

test('lists and patterns of files, a file for each value, and other formats', async () => {
  const made = mappingProject(
    `
    steps:
      listed: {source: {file_list: in/list.txt, file_name_column: file}}
      all: {from: listed, target: {file: all.jsonl}}
      matched: {source: {file: in/*.csv}}
      each: {from: matched, target: {file: out/by_*.tsv, file_per: region, columns: [n]}}
      more: {from: matched, target: {file: log.csv, mode: append}}
      kept: {from: matched, target: {file: kept.parquet}}`,
    {
      'in/a.csv': csv('region,n', 'eu,1', 'us,2'),
      'in/b.csv': csv('N;Region', '3,5;eu'),
      'in/c.csv': csv('region,n'),
      'in/list.txt': 'b.csv\r\n\r\nin/a.csv\r\n',
      'log.csv': csv('region,n', 'old,0.0'),
    },
  );
  await made.run();
  expect(made.lines('all.jsonl').map((line) => JSON.parse(line))).toEqual([
    { N: 3.5, Region: 'eu', file: 'in/b.csv' },
    { N: 1, Region: 'eu', file: 'in/a.csv' },
    { N: 2, Region: 'us', file: 'in/a.csv' },
  ]);
  expect(made.read('out/by_eu.tsv').replaceAll('"', '')).toBe('n\n1.0\n3.5\n');
  expect(made.lines('log.csv')).toEqual(['region,n', 'old,0.0', 'eu,1.0', 'us,2.0', 'eu,3.5']);
  expect(await made.query('SELECT sum(n) FROM kept', 'kept.parquet')).toEqual(['6.5']);

  made.write('in/c.csv', csv('region,n', '../up,1'));
  expect((await made.attempt()).error).toContain("cannot be part of a file's name");
});

test('a large file keeps its order, and a surprise in its middle changes no value', async () => {
  const rows = Array.from({ length: 150_000 }, (_, id) => `${id},${id % 7}.5,word ${id},`);
  const file = (row) => `id,amount,text,late\n${rows.with(75_000, row).join('\n')}\n`;
  const surprises = {
    none: ['75000,1.5,plain,', '75000,1.5,plain,'],
    scale: ['75000,1.125,x,', '75000,1.125,x,'],
    zeros: ['007,1.5,x,', '007,1.5,x,'],
    signed: ['75000,-0,x,', '75000,-0,x,'],
    quote: ['75000,1.5, "x",', '75000,1.5," ""x""",'],
    empty: [',,,', '75001,3.5,word 75001,'],
    header: ['id,amount,text,late', '75001,3.5,word 75001,'],
  };
  const steps = Object.keys(surprises).map(
    (name) =>
      `  ${name}: {source: {file: ${name}.csv}}\n  ${name}_out: {from: ${name}, target: {file: out/${name}.csv}}\n`,
  );
  const made = mappingProject(
    `max_errors: 1\nsteps:\n${steps.join('')}
  kept: {from: none, filter: 1 / (id - 140000) <> 0}
  placed: {from: kept, expression: {n: {variable: n + 1}, place: n}}
  wrong: {from: placed, filter: "place <> IIF(id < 140000, id + 1, id)"}
  wrong_out: {from: wrong, target: {file: wrong.csv, columns: [id, place]}}\n`,
    Object.fromEntries(Object.entries(surprises).map(([name, [row]]) => [`${name}.csv`, file(row)])),
  );
  await made.run();
  for (const [name, [, written]] of Object.entries(surprises))
    expect(made.lines(`out/${name}.csv`)[75_001]).toBe(written);
  expect(made.read('out/none.csv') === made.read('none.csv')).toBe(true);
  expect(made.lines('wrong.csv')).toEqual(['id,place']);
  expect(made.rejects()).toEqual([expect.stringMatching(/^kept,line 140002 of none.csv/)]);
});

test('a large file is refused for a stray comma, as a small one is', async () => {
  const half = `1,${'x'.repeat(500)},\n`.repeat(2500);
  const made = mappingProject('steps: {a: {source: {file: a.csv}}, b: {from: a, target: {file: b.csv}}}', {
    'a.csv': `id,name,city\n${half}2,Smith, John,\n${half}`,
  });
  expect((await made.attempt()).error).toContain('line 2502');
});

test('packed files and workbooks are written and read back', async () => {
  const copy = (from, to) =>
    `mapping: m\nsteps:\n  a: {source: {file: ${from}}}\n  b: {from: a, target: {file: ${to}}}\n`;
  const made = mappingProject('', { 'in.csv': csv('id,name', '1,Zoë', '2,') });
  for (const [from, to] of [
    ['in.csv', 'a.csv.gz'],
    ['a.csv.gz', 'b.xlsx, sheet: Names'],
    ['b.xlsx, sheet: Names', 'out.csv'],
  ]) {
    made.write('mappings/m.yaml', copy(from, to));
    await made.run();
  }
  expect(gunzipSync(readFileSync(made.path('a.csv.gz'))).toString()).toBe(made.read('in.csv'));
  expect(made.read('out.csv')).toBe(made.read('in.csv'));
});

test('flat files as people save them give the same rows, or a message that names the cause', async () => {
  const columns = 'columns: {a: string(3), b: string(4)}';
  const readings = [
    ['delimited: {header: true}', 'B,A\r\n  \r\nx, "y,z"\r\n"1\r\n2",3\r\n', '"y,z",x\n3,"1\r\n2"\n'],
    ['delimited: {multiline: false}', 'a,"b\nc,d\n', 'a,b\nc,d\n'],
    ['fixed_width: {}', 'abcdefg\r  \rhijklmn\r', 'abc,defg\nhij,klmn\n'],
  ];
  const steps = readings.map(
    ([layout], n) =>
      `s${n}: {source: {file: ${n}.txt, ${layout}, ${columns}}}, t${n}: {from: s${n}, target: {file: ${n}.csv}}`,
  );
  const made = mappingProject(`steps: {${steps}}`);
  for (const [n, [, text]] of readings.entries()) made.write(`${n}.txt`, text);
  await made.run();
  for (const [n, [, , rows]] of readings.entries()) expect(made.read(`${n}.csv`)).toBe(`a,b\n${rows}`);

  for (const [n, text, message] of [
    [2, 'abcdefghijklmn', /as long as 2 records.*line_end: none/s],
    [0, 'a,b\n1,"x\n2,"y\n', /0.txt, line 2: a quote is never closed/],
    [0, 'a,b\n1,2\n3,"x\n', /0.txt, line 3: a quote is never closed/],
    [0, 'a;b\n1;2\n', /0.txt, line 2: its fields are separated by ";"/],
  ]) {
    made.write(`${n}.txt`, text);
    expect((await made.attempt()).error).toMatch(message);
  }
});
