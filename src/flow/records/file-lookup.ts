// A CSV file as a lookup. It is read again when it changes.

import { statSync } from 'node:fs';
import { Failure } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { inspectCsv } from '../../connectors/formats/csv/read.ts';
import { dataPath } from '../../connectors/local/project-path.ts';
import type { Json } from '../../language/nifi/json/value.ts';
import type { ServiceContext } from '../processor.ts';
import type { CsvLookupOptions } from '../services/csv-lookup-services.ts';
import { objectsOf } from './objects.ts';
import type { Lookup } from './records.ts';

export function fileLookup(
  options: CsvLookupOptions,
  valueColumn: string | undefined,
  context: ServiceContext,
): Lookup {
  const { csv_file: name, lookup_key_column: keyColumn } = options;
  const path = dataPath(context.root, name);
  let loaded: { version: string; values: Promise<Map<string, Json>> } | undefined;

  async function load(): Promise<Map<string, Json>> {
    const csv = {
      types: { kind: 'text' },
      delimiter: options.value_separator?.charCodeAt(0),
      encoding: options.character_set,
    } as const;
    const file = await inspectCsv(path, csv, context.signal);
    const names = file.columns.map((column) => column.name);
    const lacking = [keyColumn, valueColumn ?? keyColumn].find((column) => !names.includes(column));
    if (lacking) throw new Failure(`${name} has no column "${lacking}".`, suggest(lacking, names));
    const values = new Map<string, Json>();
    for await (const batch of objectsOf(file)) {
      for (const row of batch) {
        const key = row.get(keyColumn) as string | null;
        if (key === null) continue;
        if (values.has(key) && !options.ignore_duplicates)
          throw new Failure(`${name} has the key "${key}" twice.`, 'Remove one of the rows.');
        const value = valueColumn === undefined ? row : (row.get(valueColumn) ?? null);
        row.delete(keyColumn);
        values.set(key, value);
      }
    }
    return values;
  }

  return {
    find() {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) throw new Failure(`There is no file ${name}.`, 'Correct "csv_file".');
      const version = `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
      if (loaded?.version !== version) loaded = { version, values: load() };
      return loaded.values;
    },
  };
}
