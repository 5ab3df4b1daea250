import fc from 'fast-check';
import { expect, test } from 'vitest';
import { csvFormat } from '../../src/connectors/formats/csv/format.ts';
import { jsonLinesFormat } from '../../src/connectors/formats/jsonl/format.ts';
import { filesOf } from './support.ts';

const awkward = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.constantFrom(
      ...['', ' ', '1', '2', ' 1', '007', '1,234', '1,5', '1.234', '1e-5', 'TRUE', 'true', '03/04/2024', '2024-01-31'],
      ...[
        'Total',
        'a',
        'b',
        'a;b',
        '1;2',
        'a|b',
        'a\tb',
        '"',
        '\n',
        '\r',
        '\\.',
        '#',
        'sep=;',
        '\ufeff',
        '(kg)',
        '__proto__',
      ],
    ),
  },
  { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 4 }) },
);
const tables = fc
  .uniqueArray(
    awkward.filter((name) => name !== '' && name !== 'sep=;' && !name.includes('\0')),
    { minLength: 1, maxLength: 3 },
  )
  // The exact mark needs two names that can go without quotes.
  .filter((names) => names.length === 1 || names.filter((name) => !/[",\t\r\n]/.test(name)).length > 1)
  .chain((names) => {
    const row = fc.array(fc.option(awkward, { freq: 4 }), { minLength: names.length, maxLength: names.length });
    return fc.record({ names: fc.constant(names), rows: fc.array(row, { minLength: 1, maxLength: 4 }) });
  });

test.each([
  ['.csv', csvFormat],
  ['.tsv', csvFormat],
  ['.jsonl', jsonLinesFormat],
])('any text written to %s reads back the same', async (extension, format) => {
  const { read, write } = filesOf(format);
  const property = fc.asyncProperty(tables, async ({ names, rows }) => {
    const written = await write(new Map(names.map((name) => [name, 'text'])), rows, {}, extension);
    expect(await read(written, {}, extension), written).toMatchObject({ names, rows });
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 500) });
});

test.each([
  [{}, '.csv', 'ok,n,note\ntrue,1.50,"a,b"\nfalse,,""\n'],
  [{}, '.tsv', 'ok\tn\tnote\ntrue\t1.50\t"a,b"\nfalse\t\t""\n'],
  [{ header: false }, '.csv', 'true,1.50,"a,b"\nfalse,,""\n'],
  [{ delimiter: ';', decimal: ',' }, '.csv', 'ok;n;note\ntrue;1,50;"a,b"\nfalse;;""\n'],
  [{ decimal: ',', encoding: 'latin1' }, '.csv', '\ufeffok,n,note\ntrue,"1,50","a,b"\nfalse,,""\n'],
])('writes CSV with %j as %s', async (options, extension, expected) => {
  const rows = [
    ['t', '1.50', 'a,b'],
    ['false', null, ''],
  ];
  const kinds = { ok: 'boolean', n: 'decimal', note: 'text' };
  expect(await filesOf(csvFormat).write(kinds, rows, options, extension)).toBe(expected);
});

test('a late row of NULLs survives in a file too large to check', async () => {
  const { read, write } = filesOf(csvFormat);
  const rows = [...Array(9000).fill(['1', 'x'.repeat(1000)]), [null, null]];
  expect((await read(await write({ a: 'integer', b: 'text' }, rows))).rows.slice(8999)).toEqual(rows.slice(8999));
});

test('refuses to write under an option that would drop rows when they are read', async () => {
  await expect(filesOf(csvFormat).write({ a: 'text' }, [['x']], { footer_rows: 1 })).rejects.toThrow(/"footer_rows"/);
});
