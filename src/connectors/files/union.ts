// Many files as one table. Columns are matched by name, and each gets the type that fits its values in all of them.
import { isDeepStrictEqual } from 'node:util';
import { Failure } from '../../common/failure.ts';
import type { Rows } from '../database.ts';
import { Profile } from '../formats/inference/profile.ts';
import { WireScanner, WireWriter } from '../formats/wire.ts';
import { foldCase } from '../loading/layout.ts';
import type { Column, LogicalType, RowBatch } from '../types.ts';

export interface Member {
  name: string;
  rows: Rows;
  /** The same rows, with these columns as the file spells them. */
  withText(columns: string[]): Promise<Rows>;
}

interface Placed extends Member {
  /** For each of its columns, the table's. */
  places: number[];
}

const TEXT: LogicalType = { kind: 'text' };

function place(members: Member[]): { placed: Placed[]; versions: Column[][] } {
  const versions: Column[][] = [];
  const [byName, byFoldedName] = [new Map<string, number>(), new Map<string, number>()];
  const placed = members.map((member) => {
    const taken = new Set(member.rows.columns.map(({ name }) => byName.get(name)));
    const places = member.rows.columns.map((column) => {
      const alike = byFoldedName.get(foldCase(column.name));
      const index = byName.get(column.name) ?? (alike === undefined || taken.has(alike) ? versions.length : alike);
      if (index === versions.length) {
        versions.push([]);
        byName.set(column.name, index);
        byFoldedName.set(foldCase(column.name), alike ?? index);
      }
      taken.add(index);
      versions[index]?.push(column);
      return index;
    });
    return { ...member, places };
  });
  return { placed, versions };
}

/** The types that the values of these columns share, where the files did not agree. */
async function settle(members: Placed[], disputed: number[]): Promise<Map<number, LogicalType>> {
  const profiles = new Map(disputed.map((index) => [index, new Profile()]));
  for (const { rows, places } of members) {
    if (!places.some((index) => profiles.has(index))) continue;
    for await (const batch of rows.read()) {
      for (let field = new WireScanner(batch.bytes), at = 0; field.next(); at = field.endsRow ? 0 : at + 1) {
        const index = places[at] as number;
        if (!field.isNull && profiles.get(index)?.accept(field.bytes, field.start, field.end) === false)
          profiles.delete(index);
      }
    }
  }
  return new Map(disputed.map((index) => [index, profiles.get(index)?.type ?? TEXT]));
}

async function* arranged({ name, rows, places }: Placed, width: number, namesFile: boolean): AsyncGenerator<RowBatch> {
  if (!namesFile && places.length === width && places.every((index, at) => index === at)) {
    yield* rows.read();
    return;
  }
  const [starts, ends] = [new Int32Array(width), new Int32Array(width)];
  const writer = new WireWriter();
  for await (const { bytes } of rows.read()) {
    for (let field = new WireScanner(bytes), at = 0, start = 0; field.next(); at = field.endsRow ? 0 : at + 1) {
      starts[places[at] as number] = start;
      ends[places[at] as number] = field.position - 1;
      start = field.position;
      if (!field.endsRow) continue;
      for (let index = 0; index < width; index++)
        writer.verbatim(bytes, starts[index] as number, ends[index] as number);
      if (namesFile) writer.text(name);
      writer.endRow();
    }
    yield writer.take();
  }
}

/** @param fileColumn A last column, for the name of each row's file. */
export async function unite(label: string, members: Member[], fileColumn: string | undefined): Promise<Rows> {
  const { placed, versions } = place(members);
  const isDisputed = ([first, ...others]: Column[]) => others.some(({ type }) => !isDeepStrictEqual(type, first?.type));
  const settled = await settle(
    placed,
    versions.flatMap((version, index) => (isDisputed(version) ? index : [])),
  );
  for (const member of placed) {
    const becomesText = ({ type }: Column, at: number) =>
      type.kind !== 'text' && settled.get(member.places[at] as number)?.kind === 'text';
    const respelt = member.rows.columns.filter(becomesText).map(({ name }) => name);
    if (respelt.length > 0) member.rows = await member.withText(respelt);
  }
  const columns = versions.map(([first], index): Column => {
    const { name, type } = first as Column;
    return { name, type: settled.get(index) ?? type, nullable: true };
  });
  if (fileColumn !== undefined && columns.some(({ name }) => foldCase(name) === foldCase(fileColumn))) {
    throw new Failure(`The files of "${label}" have a column "${fileColumn}" already.`, 'Change "filename_column".');
  }
  return {
    label,
    columns: fileColumn === undefined ? columns : [...columns, { name: fileColumn, type: TEXT, nullable: true }],
    key: [],
    estimatedCount: placed.reduce((sum, { rows }) => sum + (rows.estimatedCount ?? 0), 0),
    async *read() {
      for (const member of placed) yield* arranged(member, columns.length, fileColumn !== undefined);
    },
    async locate(row) {
      let left = row;
      for (const { name, rows } of placed) {
        const { estimatedCount: count = 0 } = rows;
        if (left <= count) return rows.locate?.(left) ?? `row ${left} of ${name}`;
        left -= count;
      }
      return `row ${row}`;
    },
  };
}
