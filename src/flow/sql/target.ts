// Pairs the fields of records with the columns of the table that they go to.
import { Failure } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { displayName } from '../../connectors/database.ts';
import type { Column } from '../../connectors/types.ts';
import type { Changes } from '../attributes.ts';
import { InDoubt } from '../commit-notes.ts';
import type { Item } from '../item.ts';
import { Postponed, type ServiceContext, type Step } from '../processor.ts';
import { Pile } from '../store/pile.ts';
import { commaList, type TargetOptions } from './options.ts';
import { type Connection, isTransient, type Table } from './pool.ts';

const REST_MS = 1000;

const translated = (name: string): string => name.toLowerCase().replaceAll('_', '');

export class Targets {
  private readonly logged = new Set<string>();

  constructor(
    private readonly options: TargetOptions,
    private readonly context: ServiceContext,
  ) {}

  /** Its key is `update_keys`, if those are given. */
  async tableFor(item: Item, connection: Connection): Promise<Table> {
    const { table_name, schema_name, database_name, update_keys } = this.options;
    const catalog = connection.sql.dialect.startsWith('mysql') ? database_name?.evaluate(item) : undefined;
    const schema = schema_name?.evaluate(item) || catalog || undefined;
    const table = await connection.table(displayName({ schema, name: table_name.evaluate(item) }));
    const key = commaList(update_keys?.evaluate(item)).map((name) => {
      const column = this.find(name, table);
      if (column) return column.name;
      const names = table.columns.map((known) => known.name);
      throw new Failure(`The key "${name}" is no column of "${table.entry.name}".`, suggest(name, names));
    });
    return key.length > 0 ? { ...table, key } : table;
  }

  /** For each field its column, or undefined for one that is ignored. */
  match(fields: string[], table: Table, inserts: boolean): (Column | undefined)[] {
    const { name } = table.entry;
    const names = table.columns.map((column) => column.name);
    const columns = fields.map((field) => this.find(field, table));
    if (!columns.some(Boolean))
      throw new Failure(`No field matches a column of "${name}".`, `Its columns are ${names.join(', ')}.`);
    for (const [index, field] of fields.entries()) {
      const first = columns.indexOf(columns[index]);
      if (columns[index] && first < index)
        throw new Failure(`The fields "${fields[first]}" and "${field}" match one column of "${name}".`, 'Rename one.');
      const problem = `The field "${field}" has no column in "${name}".`;
      if (columns[index]) continue;
      if (this.options.unmatched_field_behavior === 'Fail on Unmatched Fields')
        throw new Failure(problem, suggest(field, names));
      this.logOnce(`${problem} It is not stored.`);
    }
    if (inserts) this.checkRequired(columns, table);
    return columns;
  }

  private checkRequired(given: (Column | undefined)[], { entry, required }: Table): void {
    const behavior = this.options.unmatched_column_behavior;
    for (const name of behavior === 'Ignore Unmatched Columns' ? [] : required) {
      if (given.some((column) => column?.name === name)) continue;
      const problem = `The column "${name}" of "${entry.name}" needs a value, and no field matches it.`;
      if (behavior === 'Fail on Unmatched Columns')
        throw new Failure(problem, 'Add the field. If a trigger fills it, set "unmatched_column_behavior".');
      this.logOnce(problem);
    }
  }

  private logOnce(line: string): void {
    if (this.logged.has(line)) return;
    if (this.logged.size < 1000) this.logged.add(line);
    this.context.log(line);
  }

  private find(field: string, { columns }: Table): Column | undefined {
    const exact = columns.find(({ name }) => name === field);
    if (exact || !this.options.translate_field_names) return exact;
    return columns.find(({ name }) => translated(name) === translated(field));
  }
}

export function requireKey({ entry, key }: Table, columns: (Column | undefined)[]): void {
  if (key.length === 0) throw new Failure(`"${entry.name}" has no primary key.`, 'Set "update_keys".');
  const lacking = key.find((name) => !columns.some((column) => column?.name === name));
  if (lacking) throw new Failure(`No field holds the key "${lacking}".`, 'Add it, or set "update_keys".');
}

/** Routes items whose transaction failed: back to their queue, to `retry` if it may yet succeed, or to `failure`. */
export function refuser(staysQueued: boolean, context: ServiceContext, explain?: (message: string) => Changes) {
  return (items: Item[] | Pile, error: unknown, step: Step): void => {
    if (!(error instanceof Failure) || error instanceof Postponed || context.signal.aborted) throw error;
    if (staysQueued && !(error instanceof InDoubt)) {
      context.log(`${error.message} It stays in its queue.`);
      if (items instanceof Pile) step.putBackPile(items, REST_MS);
      else for (const item of items) step.putBack(item, REST_MS);
      return;
    }
    for (const item of items instanceof Pile ? step.unpile(items) : items)
      step.fail(item.with(explain?.(error.message)), error.message, isTransient(error) ? 'retry' : 'failure');
  };
}
