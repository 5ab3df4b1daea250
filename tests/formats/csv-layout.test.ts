import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { csvFormat } from '../../src/connectors/formats/csv/format.ts';
import { filesOf } from './support.ts';

const clean = 'id,name,total\n1,Café €,19.90\n2,"Acme, Inc.",\n3,,0.10\n';
const table = {
  names: ['id', 'name', 'total'],
  types: ['integer', 'text', 'decimal(15,2)'],
  rows: [
    ['1', 'Café €', '19.90'],
    ['2', 'Acme, Inc.', null],
    ['3', null, '0.10'],
  ],
};
const separatedBy = (sign) => clean.replace(/,(?! )/g, sign);
const belowHeader = (line) => clean.replace('\n', `\n${line}\n`);
const inWindows1252 = Buffer.from(clean.replace('€', '\x80'), 'latin1');

test.each([
  ['nothing unusual', clean],
  ['CRLF', clean.replaceAll('\n', '\r\n')],
  ['bare CR', clean.replaceAll('\n', '\r')],
  ['mixed line ends', clean.replace('90\n', '90\r\n')],
  ['no last line end', clean.trimEnd()],
  ['empty rows', `\n${belowHeader('\n  \n,,')},,\n\n`],
  ['a UTF-8 mark', `\ufeff${clean}`],
  ['UTF-16LE', Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\ufeff${clean}`, 'utf16le').swap16()],
  ['a stated encoding', inWindows1252, { encoding: 'cp1252' }],
  ['a mark that outranks the stated encoding', `\ufeff${clean}`, { encoding: 'latin1' }],
  ['semicolons', separatedBy(';')],
  ['semicolons and decimal commas', separatedBy(';').replace(/\.(?=\d)/g, ',')],
  ['tabs', separatedBy('\t')],
  ['bars', separatedBy('|')],
  ['a stated delimiter', separatedBy('~'), { delimiter: '~' }],
  ["Excel's sep line", `sep=:\r\n${separatedBy(':')}`],
  ['spaces after commas', separatedBy(', ')],
  ['padded names', clean.replace('id,name,total', ' id ,name ,total ')],
  ['a delimiter after each data row', clean.replace(/(?<!total)\n/g, ',\n')],
  ['every field quoted', '"id","name","total"\n"1","Café €","19.90"\n"2","Acme, Inc.",""\n"3","","0.10"\n'],
  ['all but numbers quoted', '"id","name","total"\n1,"Café €",19.90\n2,"Acme, Inc.",""\n3,,0.10\n'],
  ['single quotes', clean.replaceAll('"', "'"), { quote: "'" }],
  ['a title', `Sales\n${clean}`],
  ['a quoted title above semicolons', `"Sales, 2024"\n\n${separatedBy(';')}`],
  ['a padded title', `"Sales",,\n,,\n${clean}`],
  ['export details', `Exported,2024-01-31\nBy,Ann\n\n${clean}`],
  ['comments', `# made by hand, in haste\n# 2024\n${clean}`],
  ['a stated header row', `a,b,c\n${clean}`, { header_row: 2 }],
  ['stated units', belowHeader(',,EUR'), { subheader_rows: 1 }],
  ['a stated footer', `${clean}Total,,20.00\n\nSource: us\n`, { footer_rows: '2' }],
])('reads the same table with %s', async (_, content, options) => {
  expect(await filesOf(csvFormat).read(content, options)).toEqual(table);
});

test.each([
  ['a,b\n', {}, ['a', 'b'], []],
  ['a\n\nx\n\n', {}, ['a'], [[null], ['x'], [null]]],
  ['a\nx; y\nz; w\n', {}, ['a'], [['x; y'], ['z; w']]],
  ['a,b\n"",x\n', {}, ['a', 'b'], [['', 'x']]],
  ['a,,a,A,a_2\n1,2,3,4,5\n', {}, ['a', 'column2', 'a_3', 'A', 'a_2'], [['1', '2', '3', '4', '5']]],
  [',v\nx,1\n', {}, ['column1', 'v'], [['x', '1']]],
  ['place,2020,2021\nx,1,2\n', {}, ['place', '2020', '2021'], [['x', '1', '2']]],
  ['1,x\n', { header: false }, ['column1', 'column2'], [['1', 'x']]],
  ['1,x\n2,y\n', { header: true }, ['1', 'x'], [['2', 'y']]],
  ['a,b\n5" disk,"say ""hi""\r\n"\n', {}, ['a', 'b'], [['5" disk', 'say "hi"\r\n']]],
  ['a,b\n1,"say \\"hi\\" \\\\ \\n"\n', { escape: '\\' }, ['a', 'b'], [['1', 'say "hi" \\ \\n']]],
  ['a,b\n"x,y\n', { quote: 'none' }, ['a', 'b'], [['"x', 'y']]],
])('reads %j', async (content, options, names, rows) => {
  expect(await filesOf(csvFormat).read(content, options)).toMatchObject({ names, rows });
});

test.each([
  ['an empty file', '', /t.csv is empty/],
  ['only empty lines', '\n \n', /t.csv is empty/],
  ['Windows-1252', inWindows1252, /line 2: the text is not UTF-8.*"encoding"/],
  ['UTF-16 with no mark', Buffer.from('a,b\n1,2\n', 'utf16le'), /UTF-16.*"encoding"/],
  ['half a UTF-16 character', Buffer.from('\ufeffa,b', 'utf16le').subarray(0, 7), /not utf-16le/],
  ['a short row', `${clean}"x\ny",b,1\n4,z\n`, /line 7: the row "4,z" has 2 fields, but the header has 3/],
  ['a long row', `${clean}4,Smith, John,\n`, /line 5: .* has 4 fields/],
  ['a header that is too short', 'a,b\nx,y,1\nz,w,2\nu,v,3\n', /line 2: .* has 3 fields/],
  ['an unclosed quote', `${clean}4,"x,1\n5,y,2\n`, /line 5: a quote opens here and is never closed/],
  ['backslash escapes', 'a,b\n1,"say \\"hi\\""\n', /line 2: .*escape/],
  ['two likely delimiters', 'a,b;c\n1,2;3\n', /"delimiter"/],
  ['no header', '1,Ann\n2,Bob\n', /line 1: .*"header: false"/],
  ['a row of units', belowHeader(',,EUR'), /line 2: .*"subheader_rows: 1"/],
  ['a header of two rows', `Who,,What\n${clean}`, /line 2: .*"header_row"/],
  ['a row of totals', `${clean}Total,,20.00\n`, /line 5: .*"footer_rows: 1"/],
  ['too many columns', `${'a,'.repeat(20_000)}\n`, /limit of 16384 fields/],
  ['a row with no end', `a,b\n1,"${'x\n'.repeat(34 << 20)}`, /line 2: .*limit of 64 MB/],
])('refuses %s', async (_, content, message) => {
  await expect(filesOf(csvFormat).read(content)).rejects.toThrow(message);
});

test.each([[{ encoding: 'klingon' }], [{ delimiter: ';;' }], [{ date_format: 'MM' }], [{ types: { a: 'big' } }]])(
  'refuses the options %j',
  (options) => {
    expect(csvFormat.options.safeParse(options).success).toBe(false);
  },
);

test.each(['\n', '\r\n', '\r'])('rows that straddle reads arrive whole with %j', async (lineEnd) => {
  const rows = Array.from({ length: 60_000 }, (_, id) => [`${id}`, `é${lineEnd}"${'山'.repeat(id % 23)}`]);
  rows[30_000][1] = 'long\n'.repeat(400_000);
  const lines = [['id', 'v'], ...rows].map(([id, value]) => `${id},"${value.replaceAll('"', '""')}"${lineEnd}`);
  expect((await filesOf(csvFormat).read(lines.join(''))).rows).toEqual(rows);
});

test('passes wire CSV through untouched, and quotes what would end a COPY', async () => {
  const { inspect } = filesOf(csvFormat);
  async function wireOf(content) {
    let wire = '';
    for await (const { bytes } of (await inspect(content)).read()) wire += bytes;
    return wire;
  }
  expect(await wireOf('a,b\n"x","1"\n')).toBe('"x","1"\n');
  expect(await wireOf('a\n\\.\n')).toBe('"\\."\n');
});

test('finds the line of a row, and accounts for the others', async () => {
  const file = await filesOf(csvFormat).inspect('Title\n\na,b\n1,"x\r\ny"\n\n2,z\n');
  expect([await file.lineOf(1), await file.lineOf(2)]).toEqual([4, 7]);
  expect(file.notes).toEqual([
    't.csv: passed over 2 rows that are above the data.',
    't.csv: passed over 1 row that is empty or in the footer.',
  ]);
});

test('refuses a file that changes after it was inspected', async () => {
  const { inspect, path } = filesOf(csvFormat);
  const file = await inspect(clean);
  appendFileSync(path, 'x,y,z\n');
  await expect(file.read()[Symbol.asyncIterator]().next()).rejects.toThrow(/changed while it was being read/);
});

test('stops when it is cancelled', async () => {
  const signal = AbortSignal.abort(new Error('stopped'));
  await expect(filesOf(csvFormat).inspect(clean, {}, { signal })).rejects.toThrow('stopped');
});

test.each([
  ['id,name', (index) => `${index},n${index}`, ['integer', 'text']],
  ['"code";"name"', (index) => `c${index};n${index}`, ['text', 'text']],
])('files that were joined, each with the header %s, read as one', async (header, row, types) => {
  const part = `${header}\r\n${Array.from({ length: 30_000 }, (_, index) => `${row(index)}\r\n`).join('')}`;
  const { read, inspect } = filesOf(csvFormat);
  const joined = await read(part.repeat(8));
  expect([joined.types, joined.rows.length]).toEqual([types, 240_000]);
  expect((await inspect(part + part)).notes).toEqual(['t.csv: passed over 1 row that is the header again.']);
  expect((await inspect(part + part, { exact: true })).rows).toBe(60_001);
});
