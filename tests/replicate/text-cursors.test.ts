import { expect, test } from 'vitest';
import { compareRising } from '../../src/replicate/modes/rising-text.ts';
import { replicate, store } from '../support/stores.ts';

const RISING = [
  ['9', '10'],
  ['INV-99', 'INV-100'],
  ['9/30/24', '10/1/24'],
  ['31-JAN-24', '01-FEB-24'],
  ['2024-9-30', '2024-10-1'],
  ['v1.9.3', 'v1.10.0'],
  ['2024-01-05 09:05 AM', '2024-01-05 01:00 PM'],
  ['2024-10-27T02:50:00+02:00', '2024-10-27T02:10:00+01:00'],
  ['00a11b2', '00a1b22'],
];

test.each(RISING)('%s comes before %s', (first, second) => {
  expect([compareRising(first, second), compareRising(second, first), compareRising(first, first)]).toEqual([-1, 1, 0]);
});

test.each([
  ['01/02/24', '02/01/24'],
  ['1.9', '1.10'],
  ['31 janv. 2024', '1 févr. 2024'],
])('neither of %s and %s is known to be later', (first, second) => {
  expect(compareRising(first, second)).toBe(0);
});

test.each([
  ['incremental', '9/30/24', '10/1/24', 'true'],
  ['incremental', 'INV-99', 'INV-100', 'true'],
  ['history', '9/30/24', '10/1/24', '_cdatasync_active'],
])('%s keeps the later row of a key, between %s and %s', async (mode, first, second, isCurrent) => {
  const source = await store(
    'sqlite',
    `CREATE TABLE t (id integer, v text, c text);
    INSERT INTO t VALUES (1, 'old', '${first}'), (2, 'new', '${second}'), (2, 'old', '${first}')`,
  );
  const target = await store('sqlite');
  const load = async () => {
    await replicate(source, target, { tables: { t: { mode, cursor: 'c', key: ['id'] } } });
    return (await target.rows(`SELECT v FROM t WHERE ${isCurrent} ORDER BY id`)).flat();
  };
  expect(await load()).toEqual(['old', 'new']);
  await source.rows(`UPDATE t SET v = 'new', c = '${second}' WHERE id = 1`);
  expect(await load()).toEqual(['new', 'new']);
  expect(await load()).toEqual(['new', 'new']);
});
