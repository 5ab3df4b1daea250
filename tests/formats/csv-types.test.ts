import { expect, test } from 'vitest';
import { csvFormat } from '../../src/connectors/formats/csv/format.ts';
import { filesOf } from './support.ts';

async function column(values, options = {}, delimiter = ',') {
  const lines = values.map((value, index) => `${index}${delimiter}${value}\n`);
  const { types, rows } = await filesOf(csvFormat).read(`id${delimiter}v\n${lines.join('')}`, options);
  return [types[1], rows.map((row) => row[1])];
}

test.each([
  ['integer', ['0', '-12', '9223372036854775807', '-9223372036854775808']],
  ['decimal(38,0)', ['1', '9223372036854775808']],
  ['decimal(15,2)', ['19.90', '7', '-0.5']],
  ['decimal(18,2)', ['1234567890123456.78']],
  ['decimal(15,3)', ['1.234', '5.678']],
  ['decimal', [`0.${'1234567890'.repeat(4)}`]],
  ['boolean', ['true', 'false']],
  ['date', ['2024-02-29', '0009-12-04', '9999-12-31']],
  ['time', ['00:00:00', '23:59:59.999999']],
  ['timestamp', ['2017-01-01 00:00:00.000010', '2017-01-01T10:00:00']],
  ['timestamptz', ['2017-01-01 00:00:00+01', '2017-01-01T00:00:00.5Z', '2017-01-01 00:00:00-03:30']],
  ['uuid', ['0b0e8f0e-7c1d-4a58-9d6f-1c2b3a4d5e6f']],
  ...[
    ['1200', '0870'],
    ['1', '+5'],
    ['1', '-0'],
    ['1', '5.'],
    ['1', '-'],
    ['12E3', '4e5'],
    ['1.5', '1.5e300'],
    ['1.5', 'NaN'],
    ['555 123 456'],
    ['192.168.100.200'],
    ['１２'],
    ['t', 'f'],
    ['true', '1'],
    ['2024-01-31', '2023-02-29'],
    ['1900-02-29'],
    ['0000-00-00'],
    ['31/01/2024', '01/31/2024'],
    ['2010-11'],
    ['01-01-13', '41_10_1'],
    ['2024.1.5'],
    ['4711-3-2'],
    ['12:30'],
    ['24:00:00'],
    ['2024-01-31 23:59:60'],
    ['2024-01-31 10:00:00.1234567'],
    ['2024-01-31', '2024-01-31 10:00:00'],
    ['2024-01-31 10:00:00', '2024-01-31 10:00:00Z'],
    ['0B0E8F0E-7C1D-4A58-9D6F-1C2B3A4D5E6F'],
    [' padded ', ' 1'],
  ].map((values) => ['text', values]),
])('%s holds %j as it stands', async (type, values) => {
  expect(await column(values)).toEqual([type, values]);
});

test.each([
  [['', ''], ',', 'text', [null, null]],
  [['1', '""', ''], ',', 'text', ['1', '', null]],
  [['10.50', '-0.00', '(0.00)', '-0.01'], ',', 'decimal(15,2)', ['10.50', '0.00', '0.00', '-0.01']],
  [['10,50', '-0,00'], ';', 'decimal(15,2)', ['10.50', '0.00']],
  [[' 100.00 ', '.5'], ',', 'decimal(15,2)', ['100.00', '0.5']],
  [['1.990E+01', '1e-07'], ',', 'decimal(15,7)', ['19.90', '0.0000001']],
  [['"229,932.50"', '7'], ',', 'decimal(15,2)', ['229932.50', '7']],
  [['"12,34,567.5"'], ',', 'decimal(15,1)', ['1234567.5']],
  [['"6,718"', '776'], ',', 'integer', ['6718', '776']],
  [['1,5', '12', '0,611'], ';', 'decimal(15,3)', ['1.5', '12', '0.611']],
  [['1.234', '1.234,5'], ';', 'decimal(15,1)', ['1234', '1234.5']],
  [['1\u00a0234,5', '1 234,5'], ';', 'decimal(15,1)', ['1234.5', '1234.5']],
  [["1'234.50"], ';', 'decimal(15,2)', ['1234.50']],
  [['1.5', '1,5'], ';', 'text', ['1.5', '1,5']],
  [['TRUE', 'False'], ',', 'boolean', ['true', 'false']],
  [['03/04/2024', '31/01/2024'], ',', 'date', ['2024-04-03', '2024-01-31']],
  [['3/4/2024', '1/31/2024'], ',', 'date', ['2024-03-04', '2024-01-31']],
  [['01.04.2011'], ',', 'date', ['2011-04-01']],
  [['2024/01/02', '2024-01-03'], ',', 'date', ['2024-01-02', '2024-01-03']],
  [['2 Jan 2024', '03-FEB-2024', '"March 4, 2024"'], ',', 'date', ['2024-01-02', '2024-02-03', '2024-03-04']],
  [['1/31/2024 12:05 AM', '2024-01-31 13:00'], ',', 'timestamp', ['2024-01-31 00:05:00', '2024-01-31 13:00:00']],
  [['2024-01-31T10:00:00+0530'], ',', 'timestamptz', ['2024-01-31 10:00:00+05:30']],
  [['1:02:03 PM'], ',', 'time', ['13:02:03']],
])('%j between "%s" is %s', async (values, delimiter, type, expected) => {
  expect(await column(values, {}, delimiter)).toEqual([type, expected]);
});

test.each([
  [['03/04/2024', '05/06/2024'], ',', /line 2: the date "03\/04\/2024" in column "v" is ambiguous.*date_format/],
  [['12', '1.234'], ';', /line 3: the number "1.234" in column "v" is ambiguous.*"decimal"/],
  [['1,234'], ';', /"1,234".*"decimal"/],
  [['"1,234"'], ',', /"1,234".*"decimal"/],
  [['7', '"1,5"'], ',', /line 3.*"1,5".*"decimal"/],
])('%j between "%s" is refused', async (values, delimiter, message) => {
  await expect(column(values, {}, delimiter)).rejects.toThrow(message);
});

test.each([
  [{ date_format: 'DD/MM/YYYY' }, ['03/04/2024'], 'date', ['2024-04-03']],
  [{ date_format: '%m/%d/%Y' }, ['03/04/2024'], 'date', ['2024-03-04']],
  [{ date_format: 'dd-MM-yy' }, ['02-01-13', '02-01-69'], 'date', ['2013-01-02', '1969-01-02']],
  [{ decimal: ',' }, ['1.234', '12'], 'integer', ['1234', '12']],
  [{ decimal: ',' }, ['"1,234"'], 'decimal(15,3)', ['1.234']],
  [{ decimal: '.' }, ['"1,2"'], 'text', ['1,2']],
  [{ null_values: ['NA', ''] }, ['NA', '1', '""'], 'integer', [null, '1', null]],
  [{ exact: true }, ['03/04/2024'], 'text', ['03/04/2024']],
  [{ types: 'text' }, ['1', '03/04/2024'], 'text', ['1', '03/04/2024']],
  [{ types: { V: 'integer' } }, ['007', '+5', '12.0', '""'], 'integer', ['7', '5', '12', null]],
  [{ types: { v: 'decimal(4,2)' } }, ['12.500'], 'decimal(4,2)', ['12.50']],
  [{ types: { v: 'decimal' } }, ['12'], 'decimal(15,0)', ['12']],
  [{ types: { v: 'double' } }, ['1.5e300', '-inf', 'nan'], 'float', ['1.5e300', '-Infinity', 'NaN']],
  [{ types: { v: 'boolean' } }, ['Y', '0'], 'boolean', ['true', 'false']],
  [{ types: { v: 'timestamp' } }, ['20240131'], 'timestamp', ['2024-01-31 00:00:00']],
  [{ types: { v: 'binary' } }, ['\\x00FF'], 'binary', ['\\x00ff']],
])('%j reads %j', async (options, values, type, expected) => {
  expect(await column(values, options)).toEqual([type, expected]);
});

test.each([
  ['integer', '1.5'],
  ['integer', '9223372036854775808'],
  ['decimal(4,2)', '100'],
  ['decimal(4,2)', '1.001'],
  ['double', '1e999'],
  ['date', '2023-02-29'],
  ['date', '03/04/2024'],
  ['date', '2024-01-31 10:00:00'],
  ['json', '{'],
])('a declared %s refuses %s', async (type, value) => {
  await expect(column([value], { types: { v: type } })).rejects.toThrow(`line 2: "${value}" in column "v"`);
});

test('other columns show which mark is the decimal one', async () => {
  const { read } = filesOf(csvFormat);
  expect((await read('a;b\n1.234;0,5\n')).rows).toEqual([['1234', '0.5']]);
  expect((await read('a,b,c\n"1,234",0.5,"1,2"\n')).rows).toEqual([['1234', '0.5', '1,2']]);
});

test('the last row counts as much as the first', async () => {
  const sevens = Array(100_000).fill('7');
  expect((await column([...sevens, '1.5']))[0]).toBe('decimal(15,1)');
  expect((await column([...sevens, '07']))[0]).toBe('text');
});

test.each([
  [
    ['1.50', '−2', '(1,234.50)', '3.25-'],
    ['1.50', '-2', '-1234.50', '-3.25'],
  ],
  [
    ['1', '(2)'],
    ['1', '(2)'],
  ],
  [
    ['1', '12-'],
    ['1', '12-'],
  ],
])('reads the signs and digits of %j', async (cells, values) => {
  const { rows } = await filesOf(csvFormat).read(`id\tv\n${cells.map((cell) => `x\t${cell}\n`).join('')}`);
  expect(rows.map(([, value]) => value)).toEqual(values);
});

test("reads a spreadsheet's serials in the columns that are declared as dates", async () => {
  const read = (date_format) =>
    filesOf(csvFormat).read('a,b,c\n37349,37349.5,37349\n', { date_format, types: { a: 'date', b: 'timestamp' } });
  expect((await read('excel')).rows).toEqual([['2002-04-03', '2002-04-03 12:00:00', '37349']]);
  expect((await read('excel-1904')).rows[0][0]).toBe('2006-04-04');
});

test('the log names the word that made text of a column of numbers or dates', async () => {
  const { inspect } = filesOf(csvFormat);
  const text = 'amount,day,name\n1.5,2024-01-31,Ada\n2.5,2024-02-01,Bo\nN/A,NULL,-\n';
  expect((await inspect(text)).notes).toEqual([
    't.csv: the column "amount" is text, as it holds "N/A". If that means no value, list it under "null_values".',
    't.csv: the column "day" is text, as it holds "NULL". If that means no value, list it under "null_values".',
  ]);
  expect((await inspect(text, { null_values: ['N/A', 'NULL'] })).notes).toEqual([]);
});
