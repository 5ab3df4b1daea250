// The SQL that reads a table's rows from a mark on. Columns are compared as one tuple, so no row falls between them.
import type { Cell, Rows } from '../../connectors/database.ts';
import { nameIn, orderIn, pageIn } from '../../connectors/loading/spelling.ts';
import type { SqlDialect } from '../../language/sql/dialect.ts';
import { renderSql } from '../../language/sql/render.ts';
import { findColumn } from '../../replicate/shape.ts';
import type { Changes } from '../attributes.ts';
import type { Item } from '../item.ts';
import { commaList, type TableOptions } from './options.ts';
import type { Table } from './pool.ts';
import { bindSql, sqlValue, statementFor } from './statement.ts';

/** The greatest values read so far, of the first of the columns or of all. */
export type Mark = NonNullable<Cell>[];

type Options = Pick<
  TableOptions,
  | 'table_name'
  | 'columns_to_return'
  | 'maximum_value_columns'
  | 'additional_where_clause'
  | 'properties'
  | 'custom_query'
>;

export function markOf(cells: Cell[]): Mark {
  return (cells.includes(null) ? cells.slice(0, cells.indexOf(null)) : cells) as Mark;
}

export class Selection {
  readonly cursors: string[];
  readonly columns: string;
  private readonly from: string;
  private readonly filter: string | undefined;

  constructor(
    private readonly options: Options,
    private readonly item: Item | undefined,
    private readonly dialect: SqlDialect,
  ) {
    const { custom_query: query, table_name: table, additional_where_clause: where } = options;
    this.cursors = commaList(options.maximum_value_columns);
    this.columns = options.columns_to_return?.trim() || '*';
    this.from = query
      ? `FROM (${statementFor(query, item, dialect).replace(/[\s;]+$/, '')}\n) selected`
      : bindSql(['FROM ', ...table.parts(item)], undefined, dialect);
    this.filter = where?.text.trim() && `(${bindSql(where.parts(item), undefined, dialect)}\n)`;
  }

  /** What the mark is kept under. Another table or other columns start afresh. */
  get key(): string {
    return `${this.options.table_name.evaluate(this.item)}: ${this.cursors}`.toLowerCase();
  }

  /** Undefined where a query is read in its place. */
  get table(): string | undefined {
    return this.options.custom_query ? undefined : this.options.table_name.evaluate(this.item);
  }

  coversKey(table: Rows | undefined): boolean {
    const names = this.cursors.map((cursor) => table && findColumn(table, plain(cursor))?.name);
    return !!table?.key.length && table.key.every((name) => names.includes(name));
  }

  mayBeNull(table: Rows | undefined): boolean {
    const column = table && findColumn(table, plain(this.cursors[0] ?? ''));
    return !column || (column.nullable && !table.key.includes(column.name));
  }

  get initialMark(): Mark {
    const given = new Map(Object.entries(this.options.properties).map(([name, value]) => [name.toLowerCase(), value]));
    return markOf(
      this.cursors.map((cursor) => {
        const text = given.get(`initial.maxvalue.${plain(cursor).toLowerCase()}`)?.evaluate(this.item);
        return text === undefined ? null : { kind: /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text) ? 'decimal' : 'text', text };
      }),
    );
  }

  compare(operator: '>' | '>=' | '<' | '<=', mark: Mark, columns = this.cursors): string | undefined {
    if (mark.length === 0) return undefined;
    const against = (sign: string, index: number) => {
      const { kind, text } = mark[index] as Mark[number];
      const parts = [{ source: 'The maximum value', value: sqlValue(text, kind) }];
      return `${columns[index]} ${sign} ${renderSql({ $syntax: 'sql', parts }, this.dialect)}`;
    };
    // Not every database compares tuples.
    let condition = against(operator, mark.length - 1);
    for (let index = mark.length - 2; index >= 0; index--)
      condition = `(${against(operator.charAt(0), index)} OR ${against('=', index)} AND ${condition})`;
    return condition;
  }

  select(what: string, conditions: (string | undefined)[], rest = ''): string {
    const where = [this.filter, ...conditions].filter(Boolean).join(' AND ');
    return [`SELECT ${what}`, this.from, where && `WHERE ${where}`, rest].filter(Boolean).join(' ');
  }

  get order(): string {
    return orderIn(this.dialect, this.cursors, 'ASC');
  }

  /** The table's key, if it is never null and compares as it sorts. */
  rangeKey({ key, columns }: Table): string[] | undefined {
    const kinds = this.dialect === 'postgres' ? ['integer', 'uuid', 'text'] : ['integer'];
    const fits = (name: string) => kinds.includes(columns.find((column) => column.name === name)?.type.kind ?? '');
    return key.length > 0 && key.every(fits) ? key.map((name) => nameIn(this.dialect, name)) : undefined;
  }

  /** A query for the key of the last of the first `size` rows. */
  pageEnd(key: string[], conditions: (string | undefined)[], size: number): string {
    return this.select(key.join(', '), conditions, `ORDER BY ${key.join(', ')} ${pageIn(this.dialect, 1, size - 1)}`);
  }

  /** Pages that are read apart agree only under an order that has no ties. */
  page({ key, columns }: Table, size: number, offset: number): string {
    const sortable = columns.filter(({ type }) => type.kind !== 'json').map(({ name }) => name);
    const cursors = this.cursors.map((name) => plain(name).toLowerCase());
    const others = (key.length > 0 ? key : sortable).filter((name) => !cursors.includes(name.toLowerCase()));
    const names = [...this.cursors, ...others.map((name) => nameIn(this.dialect, name))];
    return `ORDER BY ${names.join(', ')} ${pageIn(this.dialect, size, offset)}`;
  }

  /** A query for the greatest values that the table has now. */
  greatest(...conditions: (string | undefined)[]): string {
    return this.select(
      this.cursors.join(', '),
      conditions,
      `${orderIn(this.dialect, this.cursors, 'DESC')} ${pageIn(this.dialect, 1, 0)}`,
    );
  }

  attributes(mark: Mark): Changes {
    return Object.fromEntries(
      mark.map(({ text }, index) => [`maxvalue.${plain(this.cursors[index] ?? '').toLowerCase()}`, text]),
    );
  }
}

export const plain = (name: string): string => name.replace(/^["[`]|["\]`]$/g, '');
