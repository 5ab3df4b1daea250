// The work of convert_json_to_sql.
import { Failure } from '../../common/failure.ts';
import { excerpt } from '../../connectors/formats/text-file.ts';
import { converterFor } from '../../connectors/loading/conversion.ts';
import { nameIn, tableIn } from '../../connectors/loading/spelling.ts';
import { type Column, describeType } from '../../connectors/types.ts';
import { type Json, type JsonObject, textOfJson } from '../../language/nifi/json/value.ts';
import { Content } from '../content.ts';
import type { ProcessorContext, Worker } from '../processor.ts';
import type { JsonToSqlOptions } from '../processors/convert-json-to-sql.ts';
import { isMoment } from '../records/dates.ts';
import { readJson } from '../records/json.ts';
import { objectsOf } from '../records/objects.ts';
import { Pool, type Table } from './pool.ts';
import { JDBC_TYPES } from './statement.ts';
import { requireKey, Targets } from './target.ts';

type Argument = [column: Column, value: Json];

/** A database would round or cut a value that does not fit, so it is refused here. */
function argumentText([{ name, type }, value]: Argument): string | null {
  const text = textOfJson(value);
  if (text === null || (isMoment(type.kind) && /^-?\d+$/.test(text))) return text;
  const convert = converterFor({ kind: 'text' }, { type });
  const fitted = convert ? convert(text) : text;
  if (fitted !== undefined) return type.kind === 'binary' ? fitted.slice(2) : fitted;
  throw new Failure(`${excerpt(text)} does not fit the column "${name}", which is ${describeType(type)}.`);
}

function statementOf(type: JsonToSqlOptions['statement_type'], table: Table, given: Argument[]): [string, Argument[]] {
  const { entry, key, dialect } = table;
  const target = tableIn(dialect, entry.inDefaultSchema ? { name: entry.name } : entry);
  const names = (list: Argument[]) => list.map(([{ name }]) => nameIn(dialect, name));
  const equal = (list: Argument[]) => names(list).map((name) => `${name} = ?`);
  if (type === 'INSERT')
    return [`INSERT INTO ${target} (${names(given).join(', ')}) VALUES (${given.map(() => '?').join(', ')})`, given];
  if (type === 'DELETE') {
    const known = given.filter(([, value]) => value !== null);
    const nulls = names(given.filter(([, value]) => value === null)).map((name) => `${name} IS NULL`);
    return [`DELETE FROM ${target} WHERE ${[...equal(known), ...nulls].join(' AND ')}`, known];
  }
  requireKey(
    table,
    given.map(([column]) => column),
  );
  const keys = given.filter(([{ name }]) => key.includes(name));
  const others = given.filter((argument) => !keys.includes(argument));
  if (others.length === 0) throw new Failure('The object has only the key, and nothing to update.');
  return [`UPDATE ${target} SET ${equal(others).join(', ')} WHERE ${equal(keys).join(' AND ')}`, [...others, ...keys]];
}

export function jsonToSql(options: JsonToSqlOptions, context: ProcessorContext): Worker {
  const pool = new Pool(options.jdbc_connection_pool, 'read', context);
  const targets = new Targets(options, context);

  function convert(object: JsonObject, table: Table, earlier: string[]): [Content, Record<string, string | null>] {
    const values = [...object.values()];
    const columns = targets.match([...object.keys()], table, options.statement_type === 'INSERT');
    const given = columns.flatMap((column, index): Argument[] => (column ? [[column, values[index] as Json]] : []));
    const [sql, list] = statementOf(options.statement_type, table, given);
    const attributes: Record<string, string | null> = Object.fromEntries(earlier.map((name) => [name, null]));
    for (const [index, argument] of list.entries()) {
      const { kind } = argument[0].type;
      attributes[`sql.args.${index + 1}.type`] = String(JDBC_TYPES[kind]?.[0] ?? 12);
      attributes[`sql.args.${index + 1}.value`] = argumentText(argument);
      if (kind === 'binary') attributes[`sql.args.${index + 1}.format`] = 'hex';
    }
    return [Content.of(sql), Object.assign(attributes, { 'sql.table': table.entry.name, 'mime.type': 'text/plain' })];
  }

  return {
    async each(item, step) {
      const table = await pool.use((connection) => targets.tableFor(item, connection));
      const earlier = [...item.attributes().keys()].filter((name) => name.startsWith('sql.args.'));
      const statements = step.split(item, 'sql', 0);
      for await (const batch of objectsOf(await readJson(item)))
        for (const object of batch) statements.add(...convert(object, table, earlier));
      step.send(item, 'original');
    },
    close: pool.close,
  };
}
