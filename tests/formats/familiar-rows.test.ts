import fc from 'fast-check';
import { expect, test } from 'vitest';
import { csvFormat } from '../../src/connectors/formats/csv/format.ts';
import { familiarValues } from '../../src/connectors/formats/inference/patterns.ts';
import { Profile } from '../../src/connectors/formats/inference/profile.ts';
import { filesOf } from './support.ts';

test.each([
  [['12']],
  [['1.234', '12345']],
  [['0.5', '123.45']],
  [['1000000000000000000']],
  [['1000000000000000000', '0.5']],
  [['99999999999999999999']],
  [['true']],
  [['2024-01-31']],
  [['10:00:00']],
  [['2024-01-31 10:00:00']],
  [['2024-01-31 10:00:00Z']],
  [['0b0e8f0e-7c1d-4a58-9d6f-1c2b3a4d5e6f']],
])('what is familiar after %j teaches the profile nothing', (seen) => {
  const profile = new Profile();
  for (const value of seen) profile.acceptText(value);
  const familiar = familiarValues(profile);
  // The generator takes no look-aheads, so it makes a wider set.
  const candidates = fc.stringMatching(new RegExp(`^${familiar.replace(/\(\?[!=][^)]*\)/g, '')}$`));
  const property = fc.property(candidates, (value) => {
    fc.pre(new RegExp(`^${familiar}$`).test(value));
    const after = profile.copy();
    expect([after.acceptText(value), after]).toEqual([true, profile]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

const filler = '12,2024-01-31,,some text to make the file longer than one read\n'.repeat(10_000);

test.each([
  '-0,2024-01-31,,x',
  '012,2023-02-29,,x',
  '1.5,2024-04-31,7,x',
  '12,0000-01-01,,x',
  '9223372036854775808,31/01/2024,,x',
  '"",2024-01-31,"",""',
  '"12","2024-01-31",,"a""\r\n,b"',
  '12,2024-01-31,,5" disk',
  '12,2024-01-31,,x\r',
  ',,,',
])('the row %j means the same late in a file as early', async (row) => {
  const { read } = filesOf(csvFormat);
  const start = 'n,d,e,t\n12,2024-01-31,,x\n';
  const early = await read(`${start}${row}\n`);
  const late = await read(`${start}${filler}${row}\n`);
  expect({ ...late, rows: late.rows.slice(10_000) }).toEqual({
    ...early,
    rows: [late.rows[10_000], ...early.rows.slice(1)],
  });
});
