// A table as a lookup, asked for many keys in one query.
import { Failure } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { converterFor } from '../../connectors/loading/conversion.ts';
import { digitsOf, spell } from '../../connectors/loading/numbers.ts';
import { nameIn, tableIn } from '../../connectors/loading/spelling.ts';
import { withScratch } from '../../connectors/scratch.ts';
import { runScript } from '../../connectors/script.ts';
import type { Column } from '../../connectors/types.ts';
import { type Json, textOfJson } from '../../language/nifi/json/value.ts';
import { renderSql } from '../../language/sql/render.ts';
import type { Template } from '../../language/template.ts';
import type { ServiceContext } from '../processor.ts';
import { isMoment, nanosOf } from '../records/dates.ts';
import { isNumeric, objectsOf } from '../records/objects.ts';
import type { Lookup } from '../records/records.ts';
import type { TableLookupOptions } from '../services/database-lookup-services.ts';
import { Pool, type Table } from './pool.ts';
import { Result } from './result.ts';
import { sqlValue } from './statement.ts';

const KEY = 'millrace key';

function columnNamed(name: string, { columns, entry }: Table): Column {
  const names = columns.map((column) => column.name);
  const column = columns[names.indexOf(name)] ?? columns.find((one) => one.name.toLowerCase() === name.toLowerCase());
  if (column) return column;
  throw new Failure(`"${entry.name}" has no column "${name}".`, suggest(name, names));
}

/** One spelling for the keys that the database holds equal, such as 1.5 and 1.50. */
function canonical(key: string, { type: { kind } }: Column): string {
  const digits = isNumeric(kind) && digitsOf(key);
  if (digits) return spell(digits);
  return kind === 'uuid' ? key.toLowerCase() : String((isMoment(kind) ? nanosOf(key, kind) : undefined) ?? key);
}

/** @param wanted One column, whose value is the result, or the columns of a record. An empty list is all of them. */
export function tableLookup(options: TableLookupOptions, wanted: string | string[], context: ServiceContext): Lookup {
  const pool = new Pool(options.database_connection_pooling_service, 'read', context);
  const find = (keys: Set<string>) =>
    pool.use(async (connection) => {
      const table = await connection.table(options.table_name);
      const key = columnNamed(options.lookup_key_column, table);
      const names = [wanted].flat().map((name) => columnNamed(name, table).name);
      // A key that the column cannot hold is not in it, and would fail the query.
      const fitted = converterFor({ kind: 'text' }, key) ?? String;
      const asked = [...keys].filter((text) => fitted(text) !== undefined && !text.includes('\0'));
      if (asked.length === 0) return new Map<string, Json>();
      const { dialect } = connection.sql;
      const quoted = (name: string) => nameIn(dialect, name);
      const fields = names.length > 0 ? names : table.columns.map(({ name }) => name);
      const literal = (text: string) => ({ source: 'A key', value: sqlValue(text, key.type.kind) });

      /** The first row for each value of `label`, among those with these keys. */
      async function rowsBy(label: Template['parts'], texts: string[]): Promise<Map<string, Json>> {
        const parts = [
          `SELECT ${fields.map(quoted).join(', ')}, `,
          ...label,
          ` AS ${quoted(KEY)} FROM ${tableIn(dialect, table.entry)} WHERE ${quoted(key.name)} IN (`,
          ...texts.flatMap((text) => [', ', literal(text)]).slice(1),
          ')',
        ];
        const rows = new Map<string, Json>();
        await withScratch(async (scratch) => {
          const result = new Result(scratch);
          await runScript(connection.sql, renderSql({ $syntax: 'sql', parts }, dialect), result.receive);
          for await (const batch of objectsOf(result.records(context.signal, true))) {
            for (const row of batch) {
              const found = canonical(textOfJson(row.get(KEY) ?? null) ?? '', key);
              row.delete(KEY);
              if (!rows.has(found)) rows.set(found, typeof wanted === 'string' ? ([...row.values()][0] ?? null) : row);
            }
          }
        });
        return rows;
      }

      let rows = await rowsBy([quoted(key.name)], asked);
      const known = asked.filter((text) => rows.has(canonical(text, key)));
      const found = new Map(known.map((text) => [text, rows.get(canonical(text, key)) as Json]));
      // A database may ignore letter case or padding, and only it can say which key such a row answers.
      while (key.type.kind === 'text' && rows.size > 0 && found.size < asked.length) {
        const left = asked.filter((text) => !found.has(text));
        const cases = left.flatMap((text, index) => [` WHEN ${quoted(key.name)} = `, literal(text), ` THEN ${index}`]);
        rows = await rowsBy(['CASE', ...cases, ' END'], left);
        for (const [index, row] of rows) found.set(left[Number(index)] as string, row);
      }
      return found;
    });
  return { find, close: pool.close };
}
