// The names of users and groups, which Node does not give.
import { existsSync, readFileSync } from 'node:fs';
import { Failure } from '../../common/failure.ts';

type Table = 'passwd' | 'group';

const tables = new Map<Table, Map<number, string>>();

function namesIn(table: Table): Map<number, string> {
  let names = tables.get(table);
  if (!names) {
    const lines = existsSync(`/etc/${table}`) ? readFileSync(`/etc/${table}`, 'utf8').split('\n') : [];
    names = new Map(lines.map((line) => line.split(':')).map(([name = '', , id]) => [Number(id), name]));
    tables.set(table, names);
  }
  return names;
}

export function accountName(table: Table, id: number): string {
  return namesIn(table).get(id) ?? String(id);
}

export function accountId(table: Table, name: string): number {
  const id = /^\d+$/.test(name) ? Number(name) : [...namesIn(table)].find(([, known]) => known === name)?.[0];
  if (id === undefined) throw new Failure(`/etc/${table} has no "${name}".`, 'Give its number.');
  return id;
}
