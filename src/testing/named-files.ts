import type { Path } from '../definition/component.ts';
import type { ExpectedRows } from './expect/fields.ts';
import type { Act } from './read.ts';

/** Every file of the project that the test names, with where it does. */
export function filesIn({ given = {}, stand_in = {}, expect = {} }: Act): [Path, string | undefined][] {
  const expected = (path: Path, map: Record<string, ExpectedRows | undefined> = {}) =>
    Object.entries(map).map(([key, rows]): [Path, string | undefined] => [
      ['expect', ...path, key],
      typeof rows === 'object' && 'from' in rows.table ? rows.table.from : undefined,
    ]);
  const under = (path: Path, map: Record<string, { from?: string }> | { from?: string }[] = {}) =>
    Object.entries(map).map(([key, { from }]): [Path, string | undefined] => [
      [...path, Array.isArray(map) ? Number(key) : key],
      from,
    ]);
  return [
    ...(given.copy ?? []).map((path, index): [Path, string] => [['given', 'copy', index], path]),
    ...under(['given', 'files'], given.files),
    ...under(['given', 'rows'], given.rows),
    ...Object.entries(given.tables ?? {}).flatMap(([name, tables]) => under(['given', 'tables', name], tables)),
    ...Object.entries(given.items ?? {}).flatMap(([name, items]) => under(['given', 'items', name], items)),
    ...expected(['rows'], expect.rows),
    ...Object.entries(expect.tables ?? {}).flatMap(([name, tables]) => expected(['tables', name], tables)),
    ...Object.entries(expect.files ?? {}).flatMap(([name, file]) =>
      typeof file !== 'object' || file === null || Array.isArray(file)
        ? []
        : [...under(['expect', 'files'], { [name]: file }), ...expected(['files'], { [name]: file.rows })],
    ),
    ...Object.entries(stand_in).flatMap(([name, all]) =>
      all.flatMap(({ files }, at) => under(['stand_in', name, at, 'files'], files)),
    ),
  ];
}
